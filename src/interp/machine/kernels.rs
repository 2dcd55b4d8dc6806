//! The common functions, a chunk of lanes at a time. Each gives what [`Function::apply`] gives.

use super::registers::{
    CHUNK, FLOAT_PLANES, Flags, Mask, Plane, Registers, blend, chunks, float_at, packed, put_float,
};
use crate::interp::program::Reg;
use crate::interp::value::{
    Comparison, Float, Function, Integer, Limits, Logic, Precision, Rounding, ones, signed,
};
use crate::spirv::Scalar;

/// Runs `kernel` compiled for AVX2, where the processor has that. The results are the same.
#[inline(always)]
fn vectorised<T>(kernel: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = fearless_simd::Level::new().as_avx2() {
        return fearless_simd::Simd::vectorize(avx2, kernel);
    }
    kernel()
}

/// Copies the lanes of `mask`.
pub fn copy(registers: &mut Registers, to: Reg, from: Reg, mask: Mask) {
    vectorised(
        #[inline(always)]
        || copy_any(registers, to, from, mask),
    );
}

#[inline(always)]
fn copy_any(registers: &mut Registers, to: Reg, from: Reg, mask: Mask) {
    let flags = registers.flags(from);
    registers.set_flags(to, flags, mask);
    match registers.scalar(to) {
        _ if mask & !flags.unusable() == 0 => {}
        Scalar::Bool => {}
        Scalar::Float(_) => copy_planes::<FLOAT_PLANES>(registers, to, from, mask),
        _ => copy_planes::<1>(registers, to, from, mask),
    }
}

#[inline(always)]
fn copy_planes<const N: usize>(registers: &mut Registers, to: Reg, from: Reg, mask: Mask) {
    for (chunk, part) in chunks(mask) {
        let planes = *registers.chunk::<N>(from, chunk);
        registers.put(to, chunk, part, &planes);
    }
}

/// Computes `function` in the lanes of `mask`, and returns those that are left to do one by one.
pub fn compute(
    registers: &mut Registers,
    function: Function,
    to: Reg,
    operands: [Reg; 4],
    mask: Mask,
) -> Mask {
    vectorised(
        #[inline(always)]
        || compute_any(registers, function, to, operands, mask),
    )
}

#[inline(always)]
fn compute_any(
    registers: &mut Registers,
    function: Function,
    to: Reg,
    operands: [Reg; 4],
    mask: Mask,
) -> Mask {
    let [a, b, c, _] = operands;
    let mut k = Kernel { registers, to, a, b, mask };
    macro_rules! floats {
        ($precision:expr, |$a:pat_param, $b:pat_param, $limits:pat_param| $result:expr) => {
            k.floats(
                $precision.limits(),
                #[inline(always)]
                |$a, $b, $limits| $result,
            )
        };
    }
    let unbounded = Precision::Double;
    match function {
        Function::Integer(op) => k.integer(op),
        Function::Index { length, stride } => k.integers(|[index, base], width| {
            let is_within = (signed(index, width) as u64) < length.into();
            is_within.then_some(base.wrapping_add(u64::from(index as u32) * u64::from(stride)))
        }),
        Function::Logic(op) => k.logic(op),
        Function::Select => k.select(c),
        Function::Add(p) => floats!(p, |a, b, limits| a.plus(b, limits)),
        Function::Sub(p) => floats!(p, |a, b, limits| a.plus(b.negated(), limits)),
        Function::Mul(p) => floats!(p, |a, b, limits| a.times(b, limits)),
        Function::Reciprocal(p) => floats!(p, |a, _, limits| a.reciprocal(limits)),
        Function::Negate => floats!(unbounded, |a, _, _| a.negated()),
        Function::Abs => floats!(unbounded, |a, _, _| a.abs()),
        Function::Min => floats!(unbounded, |a, b, _| a.min(b)),
        Function::Max => floats!(unbounded, |a, b, _| a.max(b)),
        Function::Settle => floats!(unbounded, |a, _, _| a.settled()),
        Function::Round(Rounding::Floor) => floats!(unbounded, |a, _, _| Rounding::Floor.apply(a)),
        Function::Compare(comparison, p) => match comparison {
            Comparison::Less => k.compare(Comparison::Less, p.limits()),
            Comparison::LessEqual => k.compare(Comparison::LessEqual, p.limits()),
            Comparison::Equal => k.compare(Comparison::Equal, p.limits()),
            Comparison::NotEqual => k.compare(Comparison::NotEqual, p.limits()),
        },
        _ => mask,
    }
}

/// One step. Each method returns the lanes that it leaves to do.
struct Kernel<'r> {
    registers: &'r mut Registers,
    to: Reg,
    a: Reg,
    b: Reg,
    mask: Mask,
}

impl Kernel<'_> {
    #[inline(always)]
    fn spread(&self) -> Flags {
        self.registers.flags(self.a).spread(self.registers.flags(self.b))
    }

    #[inline(always)]
    fn integer(&mut self, op: Integer) -> Mask {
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
                    _ => self.mask,
                }
            };
        }
        one_loop_each!(
            Add Sub Mul And Or Xor ShiftLeft ShiftRight ShiftRightArithmetic UMin UMax SMin SMax
            Equal NotEqual ULess ULessEqual SLess SLessEqual;
            SDiv SMod UDiv UMod
        )
    }

    /// Leaves the lanes where an operand is unusable or `each` gives nothing.
    #[inline(always)]
    fn integers(&mut self, each: impl Fn([u64; 2], u32) -> Option<u64>) -> Mask {
        let (width, to) = (self.registers.scalar(self.a).bits(), self.registers.scalar(self.to));
        let kept = ones(to.bits());
        let (mut left, mut truth) = (self.spread().unusable(), 0);
        for (chunk, part) in chunks(self.mask) {
            let ([a], [b]) = (
                self.registers.chunk::<1>(self.a, chunk),
                self.registers.chunk::<1>(self.b, chunk),
            );
            let (mut plane, mut fails): (Plane, _) = ([0; CHUNK], [false; CHUNK]);
            for lane in 0..CHUNK {
                let result = each([a[lane], b[lane]], width);
                (plane[lane], fails[lane]) = (result.unwrap_or(0) & kept, result.is_none());
            }
            left |= Mask::from(packed(fails)) << (chunk * CHUNK);
            if to == Scalar::Bool {
                truth |= Mask::from(packed(std::array::from_fn(|lane| plane[lane] != 0)))
                    << (chunk * CHUNK);
            } else {
                self.registers.put(self.to, chunk, part, &[plane]);
            }
        }
        self.registers.set_flags(self.to, Flags { truth, ..Flags::default() }, self.mask);
        left & self.mask
    }

    #[inline(always)]
    fn logic(&mut self, op: Logic) -> Mask {
        let (a, b, spread) =
            (self.registers.flags(self.a).truth, self.registers.flags(self.b).truth, self.spread());
        let truth = match op {
            Logic::And => a & b,
            Logic::Or => a | b,
            Logic::Xor => a ^ b,
        };
        self.registers.set_flags(self.to, Flags { truth, ..spread }, self.mask);
        spread.unknown & self.mask
    }

    #[inline(always)]
    fn select(&mut self, otherwise: Reg) -> Mask {
        let condition = self.registers.flags(self.a);
        let flags =
            self.registers.flags(self.b).over(self.registers.flags(otherwise), condition.truth);
        match self.registers.scalar(self.to) {
            Scalar::Bool => {}
            Scalar::Float(_) => self.select_planes::<FLOAT_PLANES>(condition.truth, otherwise),
            _ => self.select_planes::<1>(condition.truth, otherwise),
        }
        self.registers.set_flags(self.to, flags, self.mask);
        condition.unusable() & self.mask
    }

    #[inline(always)]
    fn select_planes<const N: usize>(&mut self, truth: Mask, otherwise: Reg) {
        for (chunk, part) in chunks(self.mask) {
            let (yes, no) =
                (self.registers.chunk::<N>(self.b, chunk), self.registers.chunk(otherwise, chunk));
            let planes = blend((truth >> (chunk * CHUNK)) as u8, yes, no);
            self.registers.put(self.to, chunk, part, &planes);
        }
    }

    #[inline(always)]
    fn floats(&mut self, limits: &Limits, each: impl Fn(Float, Float, &Limits) -> Float) -> Mask {
        let (mut flags, limits) = (self.spread(), *limits);
        for (chunk, part) in chunks(self.mask & !flags.unusable()) {
            let (a, b) = (self.registers.chunk(self.a, chunk), self.registers.chunk(self.b, chunk));
            let (mut planes, mut fits) = ([[0; CHUNK]; FLOAT_PLANES], [false; CHUNK]);
            for (lane, fits) in fits.iter_mut().enumerate() {
                let result = each(float_at(a, lane), float_at(b, lane), &limits);
                put_float(&mut planes, lane, result);
                *fits = result.size <= limits.largest;
            }
            flags.unknown |= Mask::from(!packed(fits)) << (chunk * CHUNK);
            self.registers.put(self.to, chunk, part, &planes);
        }
        self.registers.set_flags(self.to, flags, self.mask);
        0
    }

    #[inline(always)]
    fn compare(&mut self, comparison: Comparison, limits: &Limits) -> Mask {
        let (mut flags, limits) = (self.spread(), *limits);
        for (chunk, _) in chunks(self.mask) {
            let (a, b) = (self.registers.chunk(self.a, chunk), self.registers.chunk(self.b, chunk));
            let (mut holds, mut fails) = ([false; CHUNK], [false; CHUNK]);
            for lane in 0..CHUNK {
                (holds[lane], fails[lane]) =
                    comparison.decide(float_at(a, lane), float_at(b, lane), &limits);
            }
            flags.truth |= Mask::from(packed(holds)) << (chunk * CHUNK);
            flags.unknown |= Mask::from(!(packed(holds) | packed(fails))) << (chunk * CHUNK);
        }
        self.registers.set_flags(self.to, flags, self.mask);
        0
    }
}
