//! Statements. What nothing can reach is left out, but in a `continuing` block.

use isoshade_spirv::{Capability, Id, Op, Operand, ids, ids_and_words};

use super::Lowerer;
use super::function::Local;
use crate::program::Step;
use crate::{Result, Term, Value};

/// A block that branches may lead to.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    label: Id,
    is_reached: bool,
}

/// Where the jumps out of a construct lead.
#[derive(Clone, Copy, Debug)]
pub struct Jumps {
    merge: Target,
    /// A loop's continue target.
    next: Option<Target>,
}

impl Lowerer<'_> {
    pub(super) fn start_block(&mut self, label: Id) {
        self.out.label(label);
        self.frame.block = Some(label);
        self.frame.computed.clear();
    }

    /// Ends the block that is being written, if there is one.
    pub(super) fn end_block(&mut self, op: Op, operands: impl Iterator<Item = Operand>) {
        if self.frame.block.take().is_some() {
            self.out.effect(op, operands);
        }
    }

    fn target(&mut self) -> Target {
        Target { label: self.out.fresh_id(), is_reached: false }
    }

    fn branch(&mut self, target: &mut Target) {
        target.is_reached |= self.frame.block.is_some();
        self.end_block(Op::Branch, ids(&[target.label]));
    }

    fn start_merge(&mut self, merge: Target) {
        self.start_block(merge.label);
        // No path may end within a continue construct, not even one that nothing takes.
        if !merge.is_reached && !self.frame.is_continuing {
            self.end_block(Op::Unreachable, ids(&[]));
        }
    }

    /// Writes a selection. `arm` writes the first or the second arm, if that `is_there`.
    pub(super) fn selection(
        &mut self,
        condition: Id,
        is_there: [bool; 2],
        mut arm: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        let mut merge = Target { is_reached: is_there != [true; 2], ..self.target() };
        let labels = is_there.map(|it| if it { self.out.fresh_id() } else { merge.label });
        self.out.effect(Op::SelectionMerge, ids_and_words(&[merge.label], &[0]));
        self.end_block(Op::BranchConditional, ids(&[condition, labels[0], labels[1]]));
        for at in (0..2).filter(|&at| is_there[at]) {
            self.start_block(labels[at]);
            arm(self, at)?;
            self.branch(&mut merge);
        }
        self.start_merge(merge);
        Ok(())
    }

    pub(super) fn steps(&mut self, steps: &[Step]) -> Result<()> {
        steps
            .iter()
            .try_for_each(|step| if self.frame.block.is_some() { self.step(step) } else { Ok(()) })
    }

    fn local(&mut self, term: &Term) -> Result<Local> {
        match term.ty.view().is_some() || term.ty.is_handle() {
            true => self.whole_place(term).map(Local::Place),
            false => self.value(term).map(Local::Value),
        }
    }

    fn whole_place(&mut self, term: &Term) -> Result<super::place::Place> {
        term.error.as_deref().map_or_else(|| self.place(term), |it| Err(it.clone().into()))
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Let(local, term) => self.frame.locals[*local] = self.local(term)?,
            Step::Var(local, ty, value) => {
                let value = match value {
                    Some(term) => self.value(term)?,
                    None if ty.lanes().is_some() => self.constant(ty, &Value::Int(0)),
                    None => {
                        let ty = self.ty(ty);
                        self.null(ty)
                    }
                };
                let place = self.local_variable(ty);
                self.store(&place, ty, value);
                self.frame.locals[*local] = Local::Place(place);
            }
            Step::Store { place, value: term } => {
                let (place, value) = (self.whole_place(place)?, self.value(term)?);
                self.store(&place, &term.ty, value);
                self.check_size(term.handle)?;
            }
            Step::Evaluate(term) => _ = self.local(term)?,
            Step::If { condition, arms } => {
                let condition = self.value(condition)?;
                // An empty `if` is a branch too, which is undefined if its condition is.
                let is_there = [!arms[0].is_empty() || arms[1].is_empty(), !arms[1].is_empty()];
                self.selection(condition, is_there, |this, at| this.steps(&arms[at]))?;
            }
            Step::Switch { selector, cases } => self.switch(selector, cases)?,
            Step::Loop { body, continuing, break_if } => {
                self.looping(body, continuing, break_if.as_ref())?
            }
            Step::Break | Step::Continue => {
                let mut jumps = std::mem::take(&mut self.frame.jumps);
                let mut targets = jumps.iter_mut().rev().filter_map(|it| match step {
                    Step::Break => Some(&mut it.merge),
                    _ => it.next.as_mut(),
                });
                targets.next().into_iter().for_each(|it| self.branch(it));
                self.frame.jumps = jumps;
            }
            Step::Discard if self.program.discard_ends && !self.frame.is_continuing => {
                self.end_block(Op::Kill, ids(&[]))
            }
            Step::Discard => {
                self.capabilities.insert(Capability::DemoteToHelperInvocation);
                self.out.effect(Op::DemoteToHelperInvocation, []);
            }
            Step::Return(None) => self.end_block(Op::Return, ids(&[])),
            Step::Return(Some(term)) => {
                let value = self.value(term)?;
                self.end_block(Op::ReturnValue, ids(&[value]));
            }
        }
        Ok(())
    }

    /// Writes `body` within `jumps`, which it may change.
    fn within(&mut self, jumps: &mut Jumps, body: &[Step]) -> Result<()> {
        self.frame.jumps.push(*jumps);
        self.steps(body)?;
        *jumps = self.frame.jumps.pop().unwrap_or(*jumps);
        Ok(())
    }

    fn switch(&mut self, selector: &Term, cases: &[(Vec<Option<i128>>, Vec<Step>)]) -> Result<()> {
        let (selector, mut jumps) =
            (self.value(selector)?, Jumps { merge: self.target(), next: None });
        let labels = Vec::from_iter(cases.iter().map(|_| self.out.fresh_id()));
        let mut operands = vec![Operand::Id(selector), Operand::Id(jumps.merge.label)];
        for ((values, _), &label) in cases.iter().zip(&labels) {
            // A value beside `default` needs no mention.
            match values.contains(&None) {
                true => operands[1] = label.into(),
                false => operands.extend(
                    values
                        .iter()
                        .flatten()
                        .flat_map(|&it| [Operand::Word(it as u32), label.into()]),
                ),
            }
        }
        self.out.effect(Op::SelectionMerge, ids_and_words(&[jumps.merge.label], &[0]));
        self.end_block(Op::Switch, operands.into_iter());
        for ((_, body), label) in cases.iter().zip(labels) {
            self.start_block(label);
            self.within(&mut jumps, body)?;
            self.branch(&mut jumps.merge);
        }
        self.start_merge(jumps.merge);
        Ok(())
    }

    fn looping(
        &mut self,
        body: &[Step],
        continuing: &[Step],
        break_if: Option<&Term>,
    ) -> Result<()> {
        let [mut header, mut first, next, merge] = [(); 4].map(|()| self.target());
        self.branch(&mut header);
        self.start_block(header.label);
        self.out.effect(Op::LoopMerge, ids_and_words(&[merge.label, next.label], &[0]));
        self.branch(&mut first);
        self.start_block(first.label);
        let mut jumps = Jumps { merge, next: Some(next) };
        self.within(&mut jumps, body)?;
        let mut next = jumps.next.unwrap_or(next);
        self.branch(&mut next);
        self.start_block(next.label);
        if next.is_reached {
            let outer = std::mem::replace(&mut self.frame.is_continuing, true);
            self.steps(continuing)?;
            self.frame.is_continuing = outer;
            if let Some(condition) = break_if.map(|it| self.value(it)).transpose()? {
                jumps.merge.is_reached = true;
                self.end_block(Op::BranchConditional, ids(&[condition, merge.label, header.label]));
            }
        }
        self.branch(&mut header);
        self.start_merge(jumps.merge);
        Ok(())
    }
}
