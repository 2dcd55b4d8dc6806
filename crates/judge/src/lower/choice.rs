//! Descriptors that are chosen at run time. An instruction that uses one is lowered once for each.

use std::rc::Rc;

use super::builder::{OFFSET, Regs};
use super::pointer::Root;
use super::{Invalid, Item, Lowered, Lowerer, id_at};
use crate::Cause;
use crate::program::{Action, Edge, Exit, Reg};
use isoshade_spirv::{Decoration, Id, Instruction, Opcode, Type};

/// A pointer or an image that is the one of `among` whose index `selector` has.
#[derive(Debug)]
pub struct Choice {
    selector: Reg,
    among: Vec<Item>,
}

impl Lowerer<'_, '_> {
    /// Continues the program with what `each` makes for the one of `cases` that `selector` has. It is given the
    /// index of that.
    pub(super) fn by_case(
        &mut self,
        selector: Reg,
        cases: &[u64],
        mut each: impl FnMut(&mut Self, usize) -> Lowered<Item>,
    ) -> Lowered<Item> {
        if let Some(at) = cases.iter().position(|&it| self.code.bits(selector) == Some(it)) {
            return each(self, at);
        }
        let (label, after) = (self.code.label, self.code.target());
        let starts = Vec::from_iter((0..=cases.len()).map(|_| self.code.target()));
        let edges = starts.iter().map(|it| Edge { target: it.0, copies: Vec::new() }).collect();
        let mut numbered = Vec::from_iter(cases.iter().copied().zip(1..));
        numbered.sort_unstable();
        self.code.merge = Some(after);
        self.code.end_block(Exit::Switch { selector, cases: numbered, edges });
        self.code.start_block(starts[0], label);
        self.code.end_block(Exit::Fault(Cause::StrayPointer));
        let (mut result, mut among) = (None::<Regs>, Vec::new());
        for (at, &start) in starts[1..].iter().enumerate() {
            self.code.start_block(start, label);
            let mut copies = Vec::new();
            match each(self, at)? {
                Item::Value(regs) => {
                    let like = |&it: &Reg| self.code.register(self.code.type_of(it));
                    let result = result.get_or_insert_with(|| regs.iter().map(like).collect());
                    copies.extend(result.iter().copied().zip(regs));
                }
                other => among.push(other),
            }
            self.code.spend(copies.len())?;
            self.code.end_block(Exit::Jump(Edge { target: after.0, copies }));
        }
        self.code.start_block(after, label);
        Ok(result.map_or_else(|| Item::Choice(Rc::new(Choice { selector, among })), Item::Value))
    }

    /// What `inst` makes, if it chooses a descriptor or uses one that was chosen. One with no result makes no registers.
    pub(super) fn chosen(&mut self, inst: &Instruction) -> Lowered<Option<Item>> {
        if inst.op.is_access_chain()
            && let Some((id, choice)) = self.index_into_descriptors(inst)?
        {
            self.has_choices = true;
            return self.for_each(inst, id, choice.selector, &choice).map(Some);
        }
        let choice = |id| {
            if let Item::Choice(it) = self.items.get(&id)? {
                Some((id, Rc::clone(it)))
            } else {
                None
            }
        };
        let Some((id, choice)) =
            self.has_choices.then(|| inst.operand_ids().find_map(choice)).flatten()
        else {
            return Ok(None);
        };
        let is_passed_on = |ty| {
            matches!(
                self.definitions.ty(ty),
                Some(
                    Type::Pointer { .. }
                        | Type::Image(_)
                        | Type::Sampler
                        | Type::SampledImage { .. }
                )
            )
        };
        let mut selector = choice.selector;
        if !inst.ty.is_some_and(is_passed_on) && !self.definitions.has(id, Decoration::NonUniform) {
            let (to, site) = (self.code.register(OFFSET), self.code.program.uniform_sites);
            self.code.program.uniform_sites += 1;
            self.code.push(Action::Uniform {
                to,
                from: std::mem::replace(&mut selector, to),
                site,
            });
        }
        // The cases are ours, and do not make control flow divergent.
        let outer = self.convergence;
        if outer.is_none() && inst.op.has_implicit_level() {
            self.convergence = Some(self.converged(false)?);
        }
        let item = self.for_each(inst, id, selector, &choice);
        self.convergence = outer;
        item.map(Some)
    }

    /// The first index of an access chain and each value that it may have, if that chooses a descriptor.
    fn index_into_descriptors(&mut self, inst: &Instruction) -> Lowered<Option<(Id, Choice)>> {
        let Item::Pointer(array) = self.item(inst, 0)? else { return Ok(None) };
        let (Root::Descriptors(slot, _), 2..) = (array.root, inst.operands.len()) else {
            return Ok(None);
        };
        let declared = match self.definitions.ty(array.part.ty).ok_or(Invalid)? {
            &Type::Array { length, .. } => self.definitions.length(length),
            _ => None,
        };
        let count =
            (self.setting.pipeline.bound_at(slot).count() as u64).min(declared.unwrap_or(u64::MAX));
        let index = self.scalar(inst, 1)?;
        if self.code.bits(index).is_some_and(|it| it < count) || count == 0 {
            return Ok(None);
        }
        let (selector, scalar) =
            (self.code.index(index, count as u32, 1, None), self.code.type_of(index));
        let among = (0..count)
            .map(|at| Item::Value(Regs::from_elem(self.code.number(at, scalar), 1)))
            .collect();
        Ok(Some((id_at(inst, 1)?, Choice { selector, among })))
    }

    /// Lowers `inst` with each of `choice` in the place of `id`.
    fn for_each(
        &mut self,
        inst: &Instruction,
        id: Id,
        selector: Reg,
        choice: &Choice,
    ) -> Lowered<Item> {
        let own = self.item_of(id)?.clone();
        let cases = Vec::from_iter(0..choice.among.len() as u64);
        let item = self.by_case(selector, &cases, |this, at| {
            this.items.insert(id, choice.among[at].clone());
            Ok(this.made_by(inst)?.unwrap_or(Item::Value(Regs::new())))
        });
        self.items.insert(id, own);
        item
    }
}
