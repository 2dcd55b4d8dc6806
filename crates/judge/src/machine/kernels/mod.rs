//! The common functions, a chunk of lanes at a time. Each gives what [`Function::apply`] gives.

mod floats;
mod integers;
#[cfg(test)]
mod tests;

use super::registers::{CHUNK, FLOAT_PLANES, Flags, Mask, Registers, Shelf, blend, chunks};
use crate::program::Reg;
use crate::value::{Bounds, Comparison, Elementary, Function, Logic, Precision, Rounding, Value};
use isoshade_spirv::{Scalar, signed};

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
    let (to, from) = (registers.shelf(to), registers.shelf(from));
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
    let shelves = Shelves { to: registers.shelf(to), a: registers.shelf(a), b: registers.shelf(b) };
    let mut k = Kernel { registers, shelves, to, a, b, mask };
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
        Function::Integer(op) => k.integer(op, operands),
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
        Function::LooseMin(p) => floats!(p, |a, b, limits| a.loose_min(b, limits)),
        Function::LooseMax(p) => floats!(p, |a, b, limits| a.loose_max(b, limits)),
        Function::KnownIfNormal(p) => {
            floats!(p, |a, b, limits| a.bounded_if(!b.may_be_small(limits)))
        }
        Function::Round(Rounding::Ceil) => floats!(unbounded, |a, _, _| Rounding::Ceil.apply(a)),
        Function::Bitcast => k.bitcast(),
        Function::Settle => floats!(unbounded, |a, _, _| a.settled()),
        Function::Round(Rounding::Floor) => floats!(unbounded, |a, _, _| Rounding::Floor.apply(a)),
        Function::Round(Rounding::Trunc) => floats!(unbounded, |a, _, _| Rounding::Trunc.apply(a)),
        Function::Either if matches!(k.registers.scalar(to), Scalar::Float(_)) => {
            floats!(unbounded, |a, b, _| a.hull(b)) | (k.spread().unusable() & mask)
        }
        Function::Narrow(p) => floats!(p, |a, _, _| a.narrowed(p)),
        Function::Elementary(Elementary::Sqrt, p) => floats!(p, |a, _, _| Bounds::of(p).sqrt(a)),
        Function::Elementary(Elementary::InverseSqrt, p) => {
            floats!(p, |a, _, _| Bounds::of(p).inverse_sqrt(a))
        }
        Function::Elementary(Elementary::Pow, p) => {
            let bounds = Bounds::of(p);
            floats!(p, |a, b, _| bounds.pow(a, b))
        }
        Function::Elementary(function, p) => floats!(p, |a, b, _| match function.apply(a, b, p) {
            Value::Float(result) => result,
            _ => a.bounded_if(false),
        }),
        Function::DefinedIf | Function::KnownIf => {
            let condition = k.registers.flags(b);
            copy_any(k.registers, to, a, mask);
            mask & (condition.unusable() | !condition.truth)
        }
        Function::RelaxInteger { is_signed } => k.integers(|[a, _], width| {
            let least = if is_signed { i16::MIN.into() } else { 0 };
            (signed(a, width).wrapping_sub(least) as u64 <= u16::MAX.into()).then_some(a)
        }),
        Function::FromInteger { is_signed } => k.small_to_float(is_signed),
        Function::ToInteger { is_signed } => k.small_to_integer(is_signed),
        Function::Compare(comparison, p) => match comparison {
            Comparison::Less => k.compare(Comparison::Less, p.limits()),
            Comparison::LessEqual => k.compare(Comparison::LessEqual, p.limits()),
            Comparison::Equal => k.compare(Comparison::Equal, p.limits()),
            Comparison::NotEqual => k.compare(Comparison::NotEqual, p.limits()),
        },
        _ => mask,
    }
}

/// Where the planes of a step's result and first two operands are.
struct Shelves {
    to: Shelf,
    a: Shelf,
    b: Shelf,
}

/// One step. Each method returns the lanes that it leaves to do.
struct Kernel<'r> {
    registers: &'r mut Registers,
    shelves: Shelves,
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
            let (yes, no) = (
                self.registers.chunk::<N>(self.shelves.b, chunk),
                self.registers.chunk(self.registers.shelf(otherwise), chunk),
            );
            let planes = blend((truth >> (chunk * CHUNK)) as u8, yes, no);
            self.registers.put(self.shelves.to, chunk, part, &planes);
        }
    }
}
