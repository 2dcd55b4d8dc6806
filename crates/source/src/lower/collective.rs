//! Atomics, barriers, the length of a buffer, and the operations of subgroups.

use isoshade_spirv::{Id, Op, Operand, ids, ids_and_words};
use spirv::{GroupOperation, MemorySemantics, Scope};

use super::Lowerer;
use super::arithmetic::by_class;
use super::place::Link;
use crate::operation::Builtin::{self, *};
use crate::syntax::Binary;
use crate::types::{Space, Type};
use crate::{Result, Term};

impl Lowerer<'_> {
    /// Waits for the workgroup, and orders its accesses to `memory`.
    pub(super) fn barrier(&mut self, memory: MemorySemantics) -> Id {
        let scope = self.uint(Scope::Workgroup as u32);
        let semantics = self.uint((memory | MemorySemantics::ACQUIRE_RELEASE).bits());
        self.out.effect(Op::ControlBarrier, ids(&[scope, scope, semantics]));
        scope
    }

    /// A call of a barrier, or of a function that takes a pointer. One with no result gives any id.
    pub(super) fn memory_call(
        &mut self,
        function: Builtin,
        Term { ty, operands, .. }: &Term,
    ) -> Result<Id> {
        let Some((pointer, rest)) = operands.split_first() else {
            return Ok(self.barrier(match function {
                StorageBarrier => MemorySemantics::UNIFORM_MEMORY,
                TextureBarrier => MemorySemantics::IMAGE_MEMORY,
                _ => MemorySemantics::WORKGROUP_MEMORY,
            }));
        };
        let (place, mut values) = (self.place(pointer)?, self.values(rest)?);
        let stored = match pointer.ty.view().map(|it| &it.store) {
            Some(&Type::Atomic(scalar)) if function.is_atomic() => Type::Scalar(scalar),
            Some(array)
                if let Some(window) = place.window().filter(|_| function == ArrayLength) =>
            {
                return Ok(self.length_in_buffer(array, window));
            }
            _ if let (ArrayLength, [Link::Member(member)]) = (function, &place.path[..]) => {
                let ty = self.ty(ty);
                return Ok(self.out.value(
                    Op::ArrayLength,
                    ty,
                    ids_and_words(&[place.variable], &[*member]),
                ));
            }
            _ => {
                self.barrier(MemorySemantics::WORKGROUP_MEMORY);
                let value = self.load(&place, ty);
                self.barrier(MemorySemantics::WORKGROUP_MEMORY);
                return Ok(value);
            }
        };
        let scope = if place.space == Space::Workgroup { Scope::Workgroup } else { Scope::Device };
        let head = [
            self.pointer(&place, &stored),
            self.uint(scope as u32),
            self.uint(MemorySemantics::RELAXED.bits()),
        ];
        let op = match function {
            AtomicLoad => Op::AtomicLoad,
            AtomicAdd | AtomicSub if stored == Type::F32 => {
                self.capabilities.insert(isoshade_spirv::Capability::AtomicFloat32AddEXT);
                if function == AtomicSub {
                    values[0] = self.op(Op::FNegate, &stored, &values);
                }
                Op::AtomicFAddEXT
            }
            AtomicAdd => Op::AtomicIAdd,
            AtomicSub => Op::AtomicISub,
            AtomicMax => by_class(&stored, [Op::Nop, Op::AtomicSMax, Op::AtomicUMax]),
            AtomicMin => by_class(&stored, [Op::Nop, Op::AtomicSMin, Op::AtomicUMin]),
            AtomicAnd => Op::AtomicAnd,
            AtomicOr => Op::AtomicOr,
            AtomicXor => Op::AtomicXor,
            AtomicExchange => Op::AtomicExchange,
            AtomicStore => {
                return Ok((
                    self.out.effect(Op::AtomicStore, ids(&head).chain(ids(&values))),
                    head[0],
                )
                    .1);
            }
            _ => {
                let operands = [&head[..], &[head[2], values[1], values[0]]].concat();
                let old = self.op(Op::AtomicCompareExchange, &stored, &operands);
                let is_exchanged = self.plain(Binary::Equal, &stored, old, values[0]);
                return Ok(self.op(Op::CompositeConstruct, ty, &[old, is_exchanged]));
            }
        };
        Ok(self.op(op, ty, &[&head[..], &values].concat()))
    }

    pub(super) fn subgroup_call(&mut self, function: Builtin, term: &Term, values: &[Id]) -> Id {
        use isoshade_spirv::{Capability as Needs, Op::*};
        let (ty, mut values) = (&term.ty, values.to_vec());
        let (op, capability) = match function {
            SubgroupElect => (GroupNonUniformElect, Needs::GroupNonUniform),
            SubgroupAll => (GroupNonUniformAll, Needs::GroupNonUniformVote),
            SubgroupAny => (GroupNonUniformAny, Needs::GroupNonUniformVote),
            SubgroupBallot => (GroupNonUniformBallot, Needs::GroupNonUniformBallot),
            SubgroupBroadcast => (GroupNonUniformBroadcast, Needs::GroupNonUniformBallot),
            SubgroupBroadcastFirst => (GroupNonUniformBroadcastFirst, Needs::GroupNonUniformBallot),
            SubgroupShuffle => (GroupNonUniformShuffle, Needs::GroupNonUniformShuffle),
            SubgroupShuffleXor => (GroupNonUniformShuffleXor, Needs::GroupNonUniformShuffle),
            SubgroupShuffleUp => (GroupNonUniformShuffleUp, Needs::GroupNonUniformShuffleRelative),
            SubgroupShuffleDown => {
                (GroupNonUniformShuffleDown, Needs::GroupNonUniformShuffleRelative)
            }
            QuadBroadcast => (GroupNonUniformQuadBroadcast, Needs::GroupNonUniformQuad),
            QuadSwapX | QuadSwapY | QuadSwapDiagonal => {
                values.push(self.uint(function as u32 - QuadSwapX as u32));
                (GroupNonUniformQuadSwap, Needs::GroupNonUniformQuad)
            }
            _ => (by_class(ty, reduction(function)), Needs::GroupNonUniformArithmetic),
        };
        if let Some(lane) = term.operands.get(1) {
            values[1] = match lane.value.as_ref() {
                Some(lane) => self.uint(lane.int() as u32),
                None => self.convert(values[1], &lane.ty, &Type::U32),
            };
        }
        self.capabilities.insert(capability);
        let scan = (capability == Needs::GroupNonUniformArithmetic).then_some(match function {
            SubgroupExclusiveAdd | SubgroupExclusiveMul => GroupOperation::ExclusiveScan,
            SubgroupInclusiveAdd | SubgroupInclusiveMul => GroupOperation::InclusiveScan,
            _ => GroupOperation::Reduce,
        });
        let head = [
            Some(self.uint(Scope::Subgroup as u32).into()),
            scan.map(|it| Operand::Word(it as u32)),
        ];
        let ty = self.ty(ty);
        self.out.value(op, ty, head.into_iter().flatten().chain(ids(&values)))
    }
}

/// The instructions of a subgroup's arithmetic, for floats, signed and unsigned integers.
fn reduction(function: Builtin) -> [Op; 3] {
    use Op::*;
    match function {
        SubgroupAnd => [GroupNonUniformBitwiseAnd; 3],
        SubgroupOr => [GroupNonUniformBitwiseOr; 3],
        SubgroupXor => [GroupNonUniformBitwiseXor; 3],
        SubgroupMax => [GroupNonUniformFMax, GroupNonUniformSMax, GroupNonUniformUMax],
        SubgroupMin => [GroupNonUniformFMin, GroupNonUniformSMin, GroupNonUniformUMin],
        SubgroupAdd | SubgroupExclusiveAdd | SubgroupInclusiveAdd => {
            [GroupNonUniformFAdd, GroupNonUniformIAdd, GroupNonUniformIAdd]
        }
        _ => [GroupNonUniformFMul, GroupNonUniformIMul, GroupNonUniformIMul],
    }
}
