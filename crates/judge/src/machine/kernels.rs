//! The common functions, a chunk of lanes at a time. Each gives what [`Function::apply`] gives.

use super::registers::{
    CHUNK, FLOAT_PLANES, Flags, Mask, Plane, Registers, Shelf, blend, chunks, float_at, packed,
    put_float,
};
use crate::program::Reg;
use crate::value::{
    Bounds, Comparison, Elementary, Float, Function, Integer, Limits, Logic, Precision, Rounding,
    Value,
};
use isoshade_spirv::{Scalar, ones, signed};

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

    /// Leaves the lanes whose integer a single may not hold.
    #[inline(always)]
    fn small_to_float(&mut self, is_signed: bool) -> Mask {
        let (width, flags) = (self.registers.scalar(self.a).bits(), self.spread());
        if self.registers.scalar(self.to) != Scalar::F32 {
            return self.mask;
        }
        let mut left = 0;
        for (chunk, part) in chunks(self.mask) {
            let [a] = self.registers.chunk::<1>(self.shelves.a, chunk);
            let (mut planes, mut fits) = ([[0; CHUNK]; FLOAT_PLANES], [false; CHUNK]);
            for (lane, fits) in fits.iter_mut().enumerate() {
                let whole = signed(a[lane], width);
                let x = f64::from(whole as i32);
                put_float(&mut planes, lane, Float::between(x, x));
                *fits = (whole <= 1 << 24) & (whole >= if is_signed { -1 << 24 } else { 0 });
            }
            left |= Mask::from(!packed(fits)) << (chunk * CHUNK);
            self.registers.put(self.shelves.to, chunk, part, &planes);
        }
        self.registers.set_flags(self.to, flags, self.mask);
        left & self.mask
    }

    /// Leaves the lanes whose float may not be one whole number that fits in 31 bits.
    #[inline(always)]
    fn small_to_integer(&mut self, is_signed: bool) -> Mask {
        if !matches!(self.registers.scalar(self.to), Scalar::I32 | Scalar::U32) {
            return self.mask;
        }
        let (mut left, flags) = (0, self.spread());
        let least = if is_signed { i32::MIN.into() } else { 0.0 };
        for (chunk, part) in chunks(self.mask) {
            let a = self.registers.chunk(self.shelves.a, chunk);
            let (mut plane, mut fits) = ([0; CHUNK], [false; CHUNK]);
            for lane in 0..CHUNK {
                let Float { lo, hi, .. } = Rounding::Trunc.apply(float_at(a, lane));
                plane[lane] = u64::from(lo as i32 as u32);
                fits[lane] = (lo == hi) & (lo >= least) & (hi <= i32::MAX.into());
            }
            left |= Mask::from(!packed(fits)) << (chunk * CHUNK);
            self.registers.put(self.shelves.to, chunk, part, &[plane]);
        }
        self.registers.set_flags(self.to, flags, self.mask);
        left & self.mask
    }

    /// Leaves the lanes whose result is too large.
    #[inline(always)]
    fn floats(&mut self, limits: &Limits, each: impl Fn(Float, Float, &Limits) -> Float) -> Mask {
        let (flags, limits, mut left) = (self.spread(), *limits, 0);
        for (chunk, part) in chunks(self.mask & !flags.unusable()) {
            let (a, b) = (
                self.registers.chunk(self.shelves.a, chunk),
                self.registers.chunk(self.shelves.b, chunk),
            );
            let (mut planes, mut fits) = ([[0; CHUNK]; FLOAT_PLANES], [false; CHUNK]);
            for (lane, fits) in fits.iter_mut().enumerate() {
                let result = each(float_at(a, lane), float_at(b, lane), &limits);
                put_float(&mut planes, lane, result);
                *fits = result.size <= limits.largest;
            }
            left |= Mask::from(part & !packed(fits)) << (chunk * CHUNK);
            self.registers.put(self.shelves.to, chunk, part, &planes);
        }
        self.registers.set_flags(self.to, flags, self.mask);
        left
    }

    #[inline(always)]
    fn compare(&mut self, comparison: Comparison, limits: &Limits) -> Mask {
        let (mut flags, limits) = (self.spread(), *limits);
        for (chunk, _) in chunks(self.mask) {
            let (a, b) = (
                self.registers.chunk(self.shelves.a, chunk),
                self.registers.chunk(self.shelves.b, chunk),
            );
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::registers::{LANES, lanes};
    use super::*;
    use crate::meter::Meter;
    use crate::program::{Home, Program};
    use isoshade_scene::ShaderId;
    use isoshade_spirv::{Module, Version};

    /// Each function that has a kernel, with the types of its result and operands.
    fn functions() -> Vec<(Function, Vec<Scalar>)> {
        use Integer::*;
        use Scalar::Bool;
        let (word, float) = (Scalar::U32, Scalar::F32);
        let mut all = vec![
            (Function::Index { length: 5, stride: 12 }, vec![Scalar::Uint(64), word, word]),
            (Function::Select, vec![float, Bool, float, float]),
            (Function::Select, vec![word, Bool, word, word]),
            (Function::Select, vec![Bool; 4]),
            (Function::DefinedIf, vec![float, float, Bool]),
            (Function::KnownIf, vec![word, word, Bool]),
        ];
        let mut add = |functions: &[Function], types: &[Scalar]| {
            all.extend(functions.iter().map(|&function| (function, types.to_vec())))
        };
        for int in [Scalar::Uint(16), word, Scalar::Uint(64)] {
            let ops = [
                Add,
                Sub,
                Mul,
                And,
                Or,
                Xor,
                ShiftLeft,
                ShiftRight,
                ShiftRightArithmetic,
                UMin,
                UMax,
                SMin,
                SMax,
                SDiv,
                SMod,
                UDiv,
                UMod,
            ];
            add(&ops.map(Function::Integer), &[int; 3]);
            add(
                &[Equal, NotEqual, ULess, ULessEqual, SLess, SLessEqual].map(Function::Integer),
                &[Bool, int, int],
            );
            add(&[false, true].map(|is_signed| Function::FromInteger { is_signed }), &[float, int]);
            add(&[false, true].map(|is_signed| Function::ToInteger { is_signed }), &[int, float]);
        }
        for p in [Precision::Single, Precision::Relaxed] {
            let comparisons =
                [Comparison::Equal, Comparison::NotEqual, Comparison::Less, Comparison::LessEqual];
            add(&[Function::Add(p), Function::Sub(p), Function::Mul(p)], &[float; 3]);
            add(
                &[Elementary::Pow, Elementary::Log].map(|f| Function::Elementary(f, p)),
                &[float; 3],
            );
            add(&[Function::Reciprocal(p), Function::Narrow(p)], &[float; 2]);
            add(
                &[Elementary::Sqrt, Elementary::InverseSqrt].map(|f| Function::Elementary(f, p)),
                &[float; 2],
            );
            add(
                &comparisons.map(|comparison| Function::Compare(comparison, p)),
                &[Bool, float, float],
            );
        }
        add(&[false, true].map(|is_signed| Function::RelaxInteger { is_signed }), &[word; 2]);
        add(&[Logic::And, Logic::Or, Logic::Xor].map(Function::Logic), &[Bool; 3]);
        add(&[Function::Min, Function::Max, Function::Either], &[float; 3]);
        add(&[Function::Negate, Function::Abs, Function::Settle], &[float; 2]);
        add(&[Rounding::Floor, Rounding::Trunc].map(Function::Round), &[float; 2]);
        all
    }

    fn value(seed: u64, scalar: Scalar) -> Value {
        let small = (seed >> 8) as i64 % 40 - 20;
        match (seed % 16, scalar) {
            (0, _) => Value::Undefined,
            (1, _) => Value::Unknown,
            (_, Scalar::Bool) => Value::Bits(seed >> 8 & 1),
            (2..=6, _) => Value::from_bits(seed >> 8, scalar),
            (7..=9, Scalar::Float(_)) => {
                Value::Float(Float::around(small as f64, small as f64, 0.0, 1e-3))
            }
            (_, Scalar::Float(_)) => Value::Float(Float::verbatim(small as f64 / 4.0)),
            (7..=9, _) => {
                Value::from_bits(((1u64 << (seed >> 58)) + (seed >> 8) % 3).wrapping_sub(1), scalar)
            }
            _ => Value::from_bits(small as u64, scalar),
        }
    }

    proptest! {
        #![proptest_config(isoshade_testing::seeded(40))]

        #[test]
        fn kernels_agree_with_their_functions(seeds in prop::collection::vec(any::<u64>(), 4 * LANES), mask: Mask) {
            let module = Module::new(Version::V1_0);
            for (function, types) in functions() {
                let homes = vec![Home::Own; types.len()];
                let program = Program { registers: types.clone(), homes, ..Program::empty(ShaderId(0), &module) };
                let (mut registers, _) = Registers::new(&program, LANES, 1, &Meter::start(None)).unwrap();
                let given = |reg: Reg, lane| value(seeds[reg.index() * LANES + lane], types[reg.index()]);
                for (reg, lane) in (0..types.len() as u32).flat_map(|reg| (0..LANES).map(move |lane| (Reg(reg), lane))) {
                    registers.set(reg, lane, given(reg, lane));
                }
                let operands = [1, 2, 3, 4].map(|at| Reg(if at < types.len() { at as u32 } else { 1 }));
                let left = compute(&mut registers, function, Reg(0), operands, mask);
                for lane in lanes(mask & !left) {
                    let expected = function.apply(operands.map(|reg| given(reg, lane)), types[1], types[0]);
                    prop_assert_eq!(Ok(registers.get(Reg(0), lane)), expected, "{:?} on {:?}", function, types);
                }
                for lane in lanes(!mask) {
                    prop_assert_eq!(registers.get(Reg(0), lane), given(Reg(0), lane));
                }
            }
        }
    }
}
