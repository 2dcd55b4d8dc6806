//! What the invocations of a compute shader do together, with results that no order can change.

use std::rc::Rc;

use ::spirv::{MemorySemantics, Scope};

use super::Synth;
use super::stage::LANES;
use super::style::Motif;
use super::ty::{Ty, UINT};
use isoshade_spirv::{Capability, Id, Lane, Op, Shape, StorageClass, ids};

/// The variables that invocations share, each declared when it is first used.
#[derive(Default)]
pub struct Shared {
    /// A buffer with a counter for each invocation, then one for each commutative operation, and
    /// the type of those counters.
    counters: Option<(Id, Shape)>,
    /// The same for floats.
    float_counters: Option<Id>,
    /// An array in workgroup memory with a place for each invocation.
    mailboxes: Option<Id>,
}

/// The operations that commute with themselves, on counters of the kind `kind`.
fn commutative(kind: Lane) -> [Op; 6] {
    use Op::*;
    let [min, max] =
        if kind == Lane::Int { [AtomicSMin, AtomicSMax] } else { [AtomicUMin, AtomicUMax] };
    [AtomicIAdd, AtomicISub, AtomicXor, AtomicOr, min, max]
}

impl Synth<'_, '_> {
    /// Any atomic operation on the invocation's own counter, or a contended one whose result is
    /// not used.
    pub(super) fn atomic(&mut self) {
        let (buffer, ty) = self.shared.counters.unwrap_or_else(|| {
            let ty = self.integer_kind().times(1);
            let length = LANES + commutative(ty.lane).len() as u32;
            (self.ports.buffer(&mut self.out, ty, &[length]), ty)
        });
        self.shared.counters = Some((buffer, ty));
        let ops = commutative(ty.lane);
        let at = self.choices.below(ops.len());
        let is_own = self.choices.chance(2, 3);
        let (op, index) = if is_own {
            let others = [Op::AtomicAnd, Op::AtomicExchange, Op::AtomicCompareExchange];
            let other = self.choices.one_of(others);
            (self.choices.one_of([ops[at], ops[at], other]), self.lane())
        } else {
            (ops[at], self.out.constant(UINT, LANES + at as u32))
        };
        let [zero, device] = [0, Scope::Device as u32].map(|bits| self.out.constant(UINT, bits));
        let value = self.expression(ty, self.style.height);
        let pointer = self.out.chain(self.ports.storage, ty, buffer, &[zero, index]);
        let operands = match op {
            Op::AtomicCompareExchange => {
                vec![pointer, device, zero, zero, value, self.expression(ty, 0)]
            }
            _ => vec![pointer, device, zero, value],
        };
        let old = self.out.op(op, ty, &operands);
        if is_own {
            self.fold(&ty.into(), old);
        }
    }

    /// The same on floats. Each operand is a multiple of 1/4 of at most 64, so a sum of up to 2^16 of
    /// them is exact in any order.
    pub(super) fn float_atomic(&mut self) {
        const COMMUTATIVE: [(Op, Capability); 3] = [
            (Op::AtomicFAddEXT, Capability::AtomicFloat32AddEXT),
            (Op::AtomicFMinEXT, Capability::AtomicFloat32MinMaxEXT),
            (Op::AtomicFMaxEXT, Capability::AtomicFloat32MinMaxEXT),
        ];
        let ty = Lane::Float.times(1);
        let buffer = *self.shared.float_counters.get_or_insert_with(|| {
            self.ports.buffer(&mut self.out, ty, &[LANES + COMMUTATIVE.len() as u32])
        });
        let at = if self.style.has(Motif::FloatAtomicBounds) { self.choices.below(3) } else { 0 };
        let ((op, capability), is_own) = (COMMUTATIVE[at], self.choices.chance(2, 3));
        self.out.require(capability);
        let (op, index) = if is_own {
            (self.choices.one_of([op, op, op, Op::AtomicExchange]), self.lane())
        } else {
            (op, self.out.constant(UINT, LANES + at as u32))
        };
        let [zero, device] = [0, Scope::Device as u32].map(|bits| self.out.constant(UINT, bits));
        let value = self.expression(ty, self.style.height);
        let pointer = self.out.chain(self.ports.storage, ty, buffer, &[zero, index]);
        let old = self.out.op(op, ty, &[pointer, device, zero, value]);
        if is_own {
            self.fold(&ty.into(), old);
        }
    }

    /// Folds in another invocation's hash. Every invocation must come here.
    pub(super) fn exchange(&mut self) {
        let class = StorageClass::Workgroup;
        let mailboxes = *self.shared.mailboxes.get_or_insert_with(|| {
            let ty = self.out.ty(Ty::Array(Rc::new(UINT.into()), LANES));
            self.out.variable(class, ty, None)
        });
        let (hash, lane) = (self.hash(), self.lane());
        let own = self.out.chain(class, UINT, mailboxes, &[lane]);
        self.out.effect(Op::Store, ids(&[own, hash]));
        self.barrier();
        let sender = self.index(LANES);
        let other = self.out.chain(class, UINT, mailboxes, &[sender]);
        let received = self.out.op(Op::Load, UINT, &[other]);
        self.barrier();
        self.fold(&UINT.into(), received);
    }

    fn barrier(&mut self) {
        let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        let words = [Scope::Workgroup as u32, Scope::Workgroup as u32, semantics.bits()];
        let operands = words.map(|bits| self.out.constant(UINT, bits));
        self.out.effect(Op::ControlBarrier, ids(&operands));
    }
}
