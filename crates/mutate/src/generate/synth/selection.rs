//! Selections and switches.

use super::Synth;
use super::paths::Target;
use super::statement::{Ending, Flow, Nest};
use super::style::Motif;
use super::ty::{BOOL, UINT};
use isoshade_spirv::{Id, Lane, Op, Operand, ids};

impl Synth<'_, '_> {
    /// A condition to branch on. Many come from the hash, so that both sides run.
    pub(super) fn condition(&mut self) -> Id {
        match self.choices.one_of([1, 2, 3, 0, 0, 0, 0]) {
            0 => self.expression(BOOL, self.style.height),
            quarters => self.hash_below(quarters << 30),
        }
    }

    pub(super) fn hash_below(&mut self, bound: u32) -> Id {
        let hash = self.hash();
        let scrambled = self.out.op_constant(Op::IMul, UINT, hash, 0x9e37_79b1);
        let bound = self.out.constant(UINT, bound);
        self.out.op(Op::ULessThan, BOOL, &[scrambled, bound])
    }

    pub(super) fn if_else(&mut self, nest: Nest, ending: Ending) -> Flow {
        let condition = self.condition();
        let merge = self.target();
        let arms: Vec<_> = (0..self.choices.between(1, 2)).map(|_| self.target()).collect();
        let mut targets = [arms[0], arms.get(1).copied().unwrap_or(merge)];
        self.choices.shuffle(&mut targets);
        self.head_selection(merge);
        self.fork(condition, targets);
        for (at, &arm) in arms.iter().enumerate() {
            self.enter(arm);
            let ending = self.arm_ending(at + 1 == arms.len(), merge, nest, ending);
            if self.block(nest.deeper(), ending) == Flow::Arrives {
                self.jump(merge);
            }
        }
        self.merge_at(merge)
    }

    pub(super) fn switch(&mut self, nest: Nest, ending: Ending) -> Flow {
        let (selector, mut literals) = self.selector();
        let merge = self.target();
        let cases: Vec<_> = (0..self.choices.between(1, 4)).map(|_| self.target()).collect();
        let default = cases.get(self.choices.below(cases.len() + 1)).copied();

        // A case that falls through must be listed just before the one that it falls into.
        let mut operands: Vec<_> =
            ids(&[selector, self.label_of(default.unwrap_or(merge))]).collect();
        for &case in &cases {
            let label = self.edge(case);
            let count = if Some(case) == default { 0 } else { self.choices.one_of([1, 1, 2]) };
            for literal in literals.drain(..count) {
                operands.extend([Operand::Word(literal), label.into()]);
            }
        }
        if default.is_none() {
            self.edge(merge);
        }
        self.head_selection(merge);
        self.out.effect(Op::Switch, operands);

        let nest = Nest { switch_merge: Some(merge), ..nest.deeper() };
        for (at, &case) in cases.iter().enumerate() {
            self.enter(case);
            let next = cases.get(at + 1).copied();
            let ending = self.arm_ending(next.is_none(), merge, nest, ending);
            if self.block(nest, ending) == Flow::Arrives {
                let next = next.filter(|_| self.sometimes(Motif::FallThrough, 1, 2));
                self.jump(next.unwrap_or(merge));
            }
        }
        self.merge_at(merge)
    }

    /// A selector, and eight different literals, the likeliest first.
    fn selector(&mut self) -> (Id, Vec<u32>) {
        let ty = self.integer_kind().times(1);
        let bits = self.choices.between(2, 3) as u32;
        let mut selector = if self.choices.chance(1, 2) {
            let value = self.expression(ty, self.style.height);
            self.out.op_constant(Op::BitwiseAnd, ty, value, (1 << bits) - 1)
        } else {
            let hash = self.hash();
            let middle = self.out.op_constant(Op::ShiftRightLogical, UINT, hash, 3);
            let low = self.out.op_constant(Op::BitwiseAnd, UINT, middle, (1 << bits) - 1);
            if ty.lane == Lane::Int { self.out.op(Op::Bitcast, ty, &[low]) } else { low }
        };
        let least = self.choices.one_of([0, 0, 0, -2, i32::MAX - 1]).cast_unsigned();
        if least != 0 {
            selector = self.out.op_constant(Op::IAdd, ty, selector, least);
        }
        let mut literals: Vec<_> = (0..8).map(|n| least.wrapping_add(n)).collect();
        self.choices.shuffle(&mut literals[..1 << bits]);
        (selector, literals)
    }

    /// The last arm must reach the merge block if no other has and something must.
    fn arm_ending(&self, is_last: bool, merge: Target, nest: Nest, whole: Ending) -> Ending {
        match is_last && !self.is_reached(merge) {
            // Even an unreachable block would be a second way out of a continue construct.
            true if self.style.has(Motif::DeadEnds) && !nest.is_continuing => whole,
            true => Ending::MustArrive,
            false => Ending::MayLeave,
        }
    }

    fn merge_at(&mut self, merge: Target) -> Flow {
        self.enter(merge);
        if self.is_reached(merge) {
            return Flow::Arrives;
        }
        self.out.effect(Op::Unreachable, []);
        Flow::Left
    }
}
