//! From a program to SPIR-V that states its meaning.
//!
//! What WGSL defines and SPIR-V does not is spelt out: division by zero, wide shifts, conversions out
//! of range, and the zeros in variables. What WGSL leaves open stays open: an index out of bounds is
//! not clamped, and a constant that a compiler may round either way is computed.

mod arithmetic;
mod buffer;
mod builtin;
mod collective;
mod declare;
mod entry;
mod expression;
mod function;
mod place;
mod statement;
mod texture;

use std::collections::BTreeSet;

use isoshade_spirv::{
    Builder, Capability, Id, Instruction, Module, Op, Operand, StorageClass, Version, ids,
};
use rustc_hash::FxHashMap;

use self::function::{Frame, Instance};
use crate::error::over_limit;
use crate::syntax::Handle;
use crate::types::Type;
use crate::{EntryPoint, Program, Result};

/// The most instructions in the functions of one module.
const MAX_INSTRUCTIONS: usize = 1 << 20;

/// The module of one entry point.
#[derive(Clone, Debug)]
pub struct Lowered {
    pub module: Module,
    /// The results that the expressions of the program have become. One may have several, or none.
    pub results: Vec<(Handle, Id)>,
}

/// The module of `entry`, which has the variables that it uses and no other. It fails if an expression
/// of overrides that `entry` uses has no value.
pub fn lower(program: &Program, entry: &EntryPoint) -> Result<Lowered> {
    let mut lowerer = Lowerer {
        program,
        out: Builder::new(Version::V1_3),
        types: FxHashMap::default(),
        constants: FxHashMap::default(),
        globals: FxHashMap::default(),
        instances: FxHashMap::default(),
        pending: Vec::new(),
        frame: Frame::default(),
        capabilities: BTreeSet::new(),
        non_uniform: BTreeSet::new(),
        names: Vec::new(),
        decorations: Vec::new(),
        results: Vec::new(),
    };
    lowerer.entry_point(entry).map(|module| Lowered { module, results: lowerer.results })
}

/// Takes the zeroing of workgroup memory out of a module that [`lower`] has made.
pub fn leave_workgroup_memory_unset(module: &mut Module) {
    let is_shared = |it: &&Instruction| it.word_at(0) == Some(StorageClass::Workgroup as u32);
    let variables =
        Vec::from_iter(module.all(Op::Variable).filter(is_shared).filter_map(|it| it.id));
    // The entry point is the last function, and stores nothing else there.
    let start = module.instructions.iter().rposition(|it| it.op == Op::Function).unwrap_or(0);
    let is_zeroing = |it: &mut Instruction| {
        it.op == Op::Store && it.id_at(0).is_some_and(|it| variables.contains(&it))
    };
    module.instructions.extract_if(start.., is_zeroing).for_each(drop);
}

/// A module being written. Each file of this module adds the methods for one part of it.
struct Lowerer<'p> {
    program: &'p Program,
    out: Builder,
    /// By the type, and whether it has an explicit layout.
    types: FxHashMap<(Type, bool), Id>,
    /// By the opcode, the type and the operands.
    constants: FxHashMap<(Op, Id, Vec<Operand>), Id>,
    globals: FxHashMap<usize, Id>,
    instances: FxHashMap<Instance, Id>,
    /// The instances that have been called, and are not yet written.
    pending: Vec<(Instance, Id)>,
    frame: Frame,
    capabilities: BTreeSet<Capability>,
    /// The handles, and the pointers to them, that may differ between invocations.
    non_uniform: BTreeSet<Id>,
    names: Vec<Instruction>,
    decorations: Vec<Instruction>,
    results: Vec<(Handle, Id)>,
}

impl Lowerer<'_> {
    /// Writes an instruction on `operands` that yields a `ty`.
    fn op(&mut self, op: Op, ty: &Type, operands: &[Id]) -> Id {
        let ty = self.ty(ty);
        self.out.value(op, ty, ids(operands))
    }

    fn check_size(&self, at: Handle) -> Result<()> {
        match self.out.written() > MAX_INSTRUCTIONS {
            true => {
                Err(over_limit(at, "the number of instructions that it comes to", MAX_INSTRUCTIONS))
            }
            false => Ok(()),
        }
    }
}
