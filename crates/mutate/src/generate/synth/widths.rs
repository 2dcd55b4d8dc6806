//! Arithmetic on integers that are not of 32 bits. Its operands are converted from ordinary values, and
//! all the bits of its result are folded in.

use super::Synth;
use super::ty::UINT;
use isoshade_spirv::{Capability, Id, Op, Scalar, ids};

impl Synth<'_, '_> {
    pub(super) fn in_long_integers(&mut self) {
        self.in_width(64, Capability::Int64);
    }

    pub(super) fn in_short_integers(&mut self) {
        let (bits, capability) =
            self.choices.one_of([(16, Capability::Int16), (8, Capability::Int8)]);
        self.in_width(bits, capability);
    }

    fn in_width(&mut self, bits: u8, capability: Capability) {
        use Op::*;
        self.out.require(capability);
        let scalar = Scalar::Uint(bits);
        let ty = self.out.vector_type(scalar, 1);
        let mut value = self.converted(ty);
        for _ in 0..self.choices.between(1, 3) {
            let op = self.choices.one_of([
                IAdd,
                ISub,
                IMul,
                BitwiseXor,
                ShiftLeftLogical,
                ShiftRightLogical,
                UDiv,
                UMod,
            ]);
            let other = self.converted(ty);
            let bound = match op {
                ShiftLeftLogical | ShiftRightLogical => Some((BitwiseAnd, bits - 1)),
                UDiv | UMod => Some((BitwiseOr, 1)),
                _ => None,
            };
            let Some((bounding, mask)) = bound else {
                value = self.out.value(op, ty, ids(&[value, other]));
                continue;
            };
            let mask = self.out.splat(scalar, 1, mask.into());
            let bounded = self.out.value(bounding, ty, ids(&[other, mask]));
            let result = self.out.value(op, ty, ids(&[value, bounded]));
            // These operations lose bits of their operands, which must show all the same.
            let operands = self.out.value(BitwiseXor, ty, ids(&[value, other]));
            value = self.out.value(IAdd, ty, ids(&[result, operands]));
        }
        let high = (bits == 64).then(|| {
            let half = self.out.splat(scalar, 1, 32);
            self.out.value(ShiftRightLogical, ty, ids(&[value, half]))
        });
        for part in [value].into_iter().chain(high) {
            let word = self.out.op(UConvert, UINT, &[part]);
            self.fold(&UINT.into(), word);
        }
    }

    fn converted(&mut self, ty: Id) -> Id {
        let value = self.expression(UINT, 1);
        self.out.value(Op::UConvert, ty, ids(&[value]))
    }
}
