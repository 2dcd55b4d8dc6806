//! What a function reads and writes, and the rule against aliased pointers.

use std::collections::BTreeSet;

use super::Checker;
use crate::error::ensure;
use crate::program::Operation;
use crate::syntax::{Handle, Name};
use crate::types::Type;
use crate::{Result, Stage, Term};

/// The variable or the parameter through which memory is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    Global(usize),
    Local(usize),
}

/// What a function does, with all that it calls.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    pub reads: BTreeSet<Root>,
    pub writes: BTreeSet<Root>,
    /// The first use of something that a stage lacks, with its name, by stage.
    pub lacks: [Option<(Handle, Name)>; 3],
    /// Whether it discards, writes a texture or needs other invocations.
    pub has_others: bool,
    pub is_must_use: bool,
    pub is_entry_point: bool,
}

impl Effects {
    /// Notes a use of `what`, which only some `stages` have.
    pub fn confine(&mut self, stages: &[Stage], at: Handle, what: &str) {
        for stage in [Stage::Vertex, Stage::Fragment, Stage::Compute]
            .iter()
            .filter(|it| !stages.contains(it))
        {
            self.lacks[*stage as usize].get_or_insert_with(|| (at, what.into()));
        }
    }
}

impl Checker<'_> {
    /// The root of a reference or a pointer.
    pub(super) fn root(&self, mut term: &Term) -> Option<Root> {
        loop {
            term = match term.operation {
                Operation::Global(at) => return Some(Root::Global(at)),
                Operation::Local(at) => return Some(self.frame.roots[at]),
                _ => term.operands.first()?,
            };
        }
    }

    pub(super) fn note_read(&mut self, place: &Term) {
        self.frame.effects.reads.extend(self.root(place));
    }

    pub(super) fn note_write(&mut self, place: &Term) {
        self.frame.effects.writes.extend(self.root(place));
    }

    /// Checks a call for aliases, and takes on what its callee does.
    pub(super) fn note_call(
        &mut self,
        callee: usize,
        arguments: &[Term],
        at: Handle,
    ) -> Result<()> {
        let is_pointer = |it: &(usize, &Term)| matches!(it.1.ty, Type::Pointer(_));
        let pointers = arguments.iter().enumerate().filter(is_pointer);
        let pointers = Vec::from_iter(
            pointers.filter_map(|(place, it)| Some((Root::Local(place), self.root(it)?))),
        );
        let (Effects { reads, writes, lacks, has_others, .. }, own) =
            (&self.effects[callee], &mut self.frame.effects);
        for &(parameter, root) in &pointers {
            let (is_read, is_written) = (reads.contains(&parameter), writes.contains(&parameter));
            let has_twin = pointers.iter().any(|&it| it.0 != parameter && it.1 == root);
            ensure!(
                !(is_written && has_twin),
                at,
                "two arguments point to one variable, and one is written"
            );
            let clashes = matches!(root, Root::Global(_))
                && (is_written && reads.contains(&root)
                    || (is_read || is_written) && writes.contains(&root));
            ensure!(
                !clashes,
                at,
                "an argument points to a variable that the callee uses too, and one is written"
            );
            own.reads.extend(is_read.then_some(root));
            own.writes.extend(is_written.then_some(root));
        }
        own.reads.extend(reads.range(..Root::Local(0)));
        own.writes.extend(writes.range(..Root::Local(0)));
        own.has_others |= has_others;
        own.lacks.iter_mut().zip(lacks).for_each(|(own, its)| *own = own.take().or(its.clone()));
        let globals = &self.program.functions[callee].globals;
        self.frame.globals.extend(globals);
        self.spend((globals.len() + pointers.len().pow(2)) as u64, at)
    }
}
