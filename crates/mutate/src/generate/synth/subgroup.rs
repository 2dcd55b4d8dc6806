//! Operations across a subgroup. Each names only invocations of the same quad, which every size of
//! subgroup has, and which the workgroup fills.

use ::spirv::{GroupOperation, Scope};

use super::Synth;
use super::ty::UINT;
use isoshade_spirv::{Capability, Id, Lane, Op, Operand, Shape, Version};

impl Synth<'_, '_> {
    /// Folds in the result of one. Every invocation must come here.
    pub(super) fn across_subgroup(&mut self) {
        use Op::*;
        use isoshade_spirv::Capability as C;
        if self.out.version < Version::V1_3 {
            return;
        }
        let ty = self.integer_kind().times(1);
        let (value, lane) = (self.expression(ty, self.style.height), self.choices.below(4) as u32);
        let result = match self.choices.below(7) {
            0..=2 => {
                let [min, max] = match ty.lane {
                    Lane::Int => [GroupNonUniformSMin, GroupNonUniformSMax],
                    _ => [GroupNonUniformUMin, GroupNonUniformUMax],
                };
                let op = self.choices.one_of([
                    GroupNonUniformIAdd,
                    GroupNonUniformIMul,
                    GroupNonUniformBitwiseAnd,
                    GroupNonUniformBitwiseOr,
                    GroupNonUniformBitwiseXor,
                    min,
                    max,
                ]);
                let extent = self.choices.one_of([
                    GroupOperation::Reduce,
                    GroupOperation::InclusiveScan,
                    GroupOperation::ExclusiveScan,
                ]);
                let operands = [Operand::Word(extent as u32), value.into()];
                self.across((op, C::GroupNonUniformArithmetic), ty, &operands)
            }
            3 | 4 => {
                let (op, capability, lane) = self.choices.one_of([
                    (GroupNonUniformShuffle, C::GroupNonUniformShuffle, lane),
                    (GroupNonUniformShuffleXor, C::GroupNonUniformShuffle, lane),
                    (GroupNonUniformBroadcast, C::GroupNonUniformBallot, lane),
                    (GroupNonUniformQuadBroadcast, C::GroupNonUniformQuad, lane),
                    (GroupNonUniformQuadSwap, C::GroupNonUniformQuad, lane % 3),
                ]);
                let operands = [value.into(), self.out.constant(UINT, lane).into()];
                self.across((op, capability), ty, &operands)
            }
            5 => {
                let (ballot, vote) = (Lane::Uint.times(4), self.condition().into());
                let all =
                    self.across((GroupNonUniformBallot, C::GroupNonUniformBallot), ballot, &[vote]);
                let first = self.out.extract(UINT, all, &[0]);
                return self.fold(&UINT.into(), first);
            }
            _ => {
                let op = self.choices.one_of([GroupNonUniformAll, GroupNonUniformAny]);
                let vote = self.condition().into();
                let result =
                    self.across((op, C::GroupNonUniformVote), Lane::Bool.times(1), &[vote]);
                let other = self.expression(ty, 0);
                self.out.op(Select, ty, &[result, value, other])
            }
        };
        self.fold(&ty.into(), result);
    }

    fn across(
        &mut self,
        (op, capability): (Op, Capability),
        ty: Shape,
        operands: &[Operand],
    ) -> Id {
        self.out.require(Capability::GroupNonUniform);
        self.out.require(capability);
        let (ty, scope) = (self.out.ty(ty), self.out.constant(UINT, Scope::Subgroup as u32));
        self.out.value(op, ty, [scope.into()].into_iter().chain(operands.iter().copied()))
    }
}
