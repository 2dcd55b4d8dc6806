//! The kernels whose operands are integers.

use super::Kernel;
use crate::machine::registers::{CHUNK, Flags, Mask, Plane, chunks, packed};
use crate::program::Reg;
use crate::value::Integer;
use isoshade_spirv::{Scalar, ones};

impl Kernel<'_> {
    #[inline(always)]
    pub(super) fn integer(&mut self, op: Integer, operands: [Reg; 4]) -> Mask {
        macro_rules! one_loop_each {
            ($($op:ident)*; $($division:ident)*) => {
                match op {
                    $(Integer::$op => self.integers(#[inline(always)] |[a, b], width| {
                        Integer::$op.apply([a, b, a, a], width)
                    }),)*
                    // A divisor of -1 may overflow.
                    $(Integer::$division => self.integers(#[inline(always)] |[a, b], width| {
                        Integer::$division.apply([a, b, a, a], width).filter(|_| b != ones(width))
                    }),)*
                    _ => self.rare_integer(op, operands),
                }
            };
        }
        one_loop_each!(
            Add Sub Mul And Or Xor ShiftLeft ShiftRight ShiftRightArithmetic UMin UMax SMin SMax
            Equal NotEqual ULess ULessEqual SLess SLessEqual ZeroExtend;
            SDiv SMod UDiv UMod
        )
    }

    /// Leaves the lanes where an operand is unusable or `each` gives nothing.
    #[inline(always)]
    pub(super) fn integers(&mut self, each: impl Fn([u64; 2], u32) -> Option<u64>) -> Mask {
        let (width, to) = (self.registers.scalar(self.a).bits(), self.registers.scalar(self.to));
        let kept = ones(to.bits());
        let (mut left, mut truth) = (self.spread().unusable(), 0);
        for (chunk, part) in chunks(self.mask) {
            let ([a], [b]) = (
                self.registers.chunk::<1>(self.shelves.a, chunk),
                self.registers.chunk::<1>(self.shelves.b, chunk),
            );
            let (mut plane, mut fails, mut holds): (Plane, _, _) =
                ([0; CHUNK], [false; CHUNK], [false; CHUNK]);
            for lane in 0..CHUNK {
                let result = each([a[lane], b[lane]], width);
                (plane[lane], fails[lane]) = (result.unwrap_or(0) & kept, result.is_none());
                holds[lane] = result == Some(1);
            }
            left |= Mask::from(packed(fails)) << (chunk * CHUNK);
            if to == Scalar::Bool {
                truth |= Mask::from(packed(holds)) << (chunk * CHUNK);
            } else {
                self.registers.put(self.shelves.to, chunk, part, &[plane]);
            }
        }
        self.registers.set_flags(self.to, Flags { truth, ..Flags::default() }, self.mask);
        left & self.mask
    }

    /// One loop for all the operations on bits, which do not vectorise.
    fn rare_integer(&mut self, op: Integer, operands: [Reg; 4]) -> Mask {
        let (width, to) = (self.registers.scalar(self.a).bits(), self.registers.scalar(self.to));
        let mut left =
            operands.iter().fold(0, |all, &it| all | self.registers.flags(it).unusable());
        let (shelves, kept) = (operands.map(|it| self.registers.shelf(it)), ones(to.bits()));
        for (chunk, part) in chunks(self.mask) {
            let [[a], [b], [c], [d]] = shelves.map(|it| self.registers.chunk::<1>(it, chunk));
            let plane = std::array::from_fn(|lane| {
                let result = op.apply([a[lane], b[lane], c[lane], d[lane]], width);
                left |= Mask::from(result.is_none()) << (chunk * CHUNK + lane);
                result.unwrap_or(0) & kept
            });
            self.registers.put(self.shelves.to, chunk, part, &[plane]);
        }
        self.registers.set_flags(self.to, Flags::default(), self.mask);
        left & self.mask
    }
}
