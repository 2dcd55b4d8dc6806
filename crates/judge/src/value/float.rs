//! Ranges of floats that hold under every rounding, contraction and reordering that Vulkan allows.
//!
//! The arithmetic here has no branches that a compiler cannot turn into selections, so that a loop
//! over lanes vectorises.

use isoshade_spirv::Scalar;

/// How precisely an operation is carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// 32 bits with `RelaxedPrecision`.
    Relaxed,
    /// 16 bits.
    Half,
    /// 32 bits.
    Single,
    /// 64 bits.
    Double,
}

/// The figures of a [`Precision`].
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The number of bits after the point.
    pub fraction: u32,
    /// At least one unit in the last place, relative to the value.
    pub ulp: f64,
    /// Every whole number up to this one is held exactly.
    whole: f64,
    /// The smallest number that is not flushed to zero.
    pub tiny: f64,
    /// The largest number that does not overflow.
    pub largest: f64,
}

/// Two to the power of `exponent`, which is that of a normal double.
pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Precision {
    /// The precision of a type that is not relaxed.
    pub fn of(scalar: Scalar) -> Self {
        match scalar.bits() {
            16 => Self::Half,
            64 => Self::Double,
            _ => Self::Single,
        }
    }

    /// Its figures.
    #[inline(always)]
    pub fn limits(self) -> &'static Limits {
        const fn limits(fraction: u32, trusted: i32, tiny: f64, largest: f64) -> Limits {
            let (ulp, whole) = (power_of_two(-trusted), power_of_two(trusted + 1));
            Limits { fraction, ulp, whole, tiny, largest }
        }
        match self {
            Self::Relaxed => &const { limits(10, 10, power_of_two(-14), 16384.0) },
            Self::Half => &const { limits(10, 10, power_of_two(-14), 65504.0) },
            Self::Single => &const { limits(23, 23, power_of_two(-126), f32::MAX as f64) },
            // Two bits are given up to the rounding of the judge's own doubles.
            Self::Double => &const { limits(52, 50, f64::MIN_POSITIVE, f64::MAX) },
        }
    }

    /// The largest number of this precision that is at most `x`, and is not a denormal.
    #[inline(always)]
    pub fn below(self, x: f64) -> f64 {
        let limits = self.limits();
        if x.abs() < limits.tiny {
            return if x < 0.0 { -limits.tiny } else { 0.0 };
        }
        let dropped = (1 << (52 - limits.fraction)) - 1;
        f64::from_bits(x.to_bits().wrapping_add(if x < 0.0 { dropped } else { 0 }) & !dropped)
    }

    /// The smallest number of this precision that is at least `x`, and is not a denormal.
    #[inline(always)]
    pub fn above(self, x: f64) -> f64 {
        0.0 - self.below(-x)
    }
}

/// A float, seen as a sum of terms that a compiler may regroup with whatever is added next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Float {
    /// The least value allowed.
    pub lo: f64,
    /// The greatest value allowed.
    pub hi: f64,
    /// At least the sum of the terms' magnitudes.
    pub size: f64,
    /// A power of two that divides every term; 0 if the value is not exact.
    pub grain: f64,
    /// The number of terms; 0 for a value that was only moved, whose bits are known. The range of
    /// a denormal that was only moved reaches zero, since arithmetic may flush it.
    pub terms: f64,
}

/// The grain of zero, which everything divides.
const COARSEST: f64 = power_of_two(500);

/// The most terms that a product is taken to be distributed over.
const DISTRIBUTED_TERMS: f64 = 3.0;

#[inline(always)]
fn min(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn max(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl Float {
    /// A constant or an input.
    #[inline(always)]
    pub fn verbatim(x: f64) -> Self {
        let size = x.abs();
        let bits = size.to_bits();
        let is_power = bits << 12 == 0;
        let lowest =
            if is_power { size } else { size - f64::from_bits(bits & bits.wrapping_sub(1)) };
        Self { lo: x, hi: x, size, grain: if x == 0.0 { COARSEST } else { lowest }, terms: 0.0 }
    }

    /// A constant or an input of `precision`, which may be a denormal.
    pub fn moved(x: f64, precision: Precision) -> Self {
        if x != 0.0 && x.abs() < precision.limits().tiny {
            Self { terms: 0.0, ..Self::between(x.min(0.0), x.max(0.0)) }
        } else {
            Self::verbatim(x)
        }
    }

    /// Whether this is a denormal that nothing may have flushed yet.
    #[inline(always)]
    pub fn is_moved_denormal(self) -> bool {
        (self.terms == 0.0) & (self.lo != self.hi)
    }

    /// The number that this is, if only one is allowed.
    #[inline(always)]
    pub fn certain(self) -> Option<f64> {
        if self.is_moved_denormal() {
            Some(self.lo + self.hi)
        } else {
            (self.lo == self.hi).then_some(self.lo)
        }
    }

    /// A single computed term.
    #[inline(always)]
    pub fn between(lo: f64, hi: f64) -> Self {
        let grain = if lo == hi { Self::verbatim(lo).grain } else { 0.0 };
        Self { lo, hi, size: max(lo.abs(), hi.abs()), grain, terms: 1.0 }
    }

    /// A single term that is off from the range by up to a `relative` and an `absolute` error.
    #[inline(always)]
    pub fn around(lo: f64, hi: f64, relative: f64, absolute: f64) -> Self {
        let lo = lo - (lo.abs() * relative + absolute);
        let hi = hi + (hi.abs() * relative + absolute);
        Self { lo, hi, size: max(lo.abs(), hi.abs()), grain: 0.0, terms: 1.0 }
    }

    /// The greatest magnitude allowed.
    #[inline(always)]
    pub fn magnitude(self) -> f64 {
        max(-self.lo, self.hi)
    }

    /// The same range as one term, which cannot be regrouped.
    #[inline(always)]
    pub fn settled(self) -> Self {
        Self::between(self.lo, self.hi)
    }

    /// The range that holds both.
    #[inline(always)]
    pub fn hull(self, other: Self) -> Self {
        self.merged(other, min(self.lo, other.lo), max(self.hi, other.hi))
    }

    #[inline(always)]
    fn merged(self, other: Self, lo: f64, hi: f64) -> Self {
        let grain = if lo == hi { min(self.grain, other.grain) } else { 0.0 };
        let terms = max(max(self.terms, other.terms), 1.0);
        Self { lo, hi, size: max(self.size, other.size), grain, terms }
    }

    /// `a` if `first`, or else `b`.
    #[inline(always)]
    pub fn pick(first: bool, a: Self, b: Self) -> Self {
        let pick = |a, b| if first { a } else { b };
        Self {
            lo: pick(a.lo, b.lo),
            hi: pick(a.hi, b.hi),
            size: pick(a.size, b.size),
            grain: pick(a.grain, b.grain),
            terms: pick(a.terms, b.terms),
        }
    }

    /// `-self`.
    #[inline(always)]
    pub fn negated(self) -> Self {
        Self { lo: -self.hi, hi: -self.lo, terms: max(self.terms, 1.0), ..self }
    }

    /// `|self|`.
    #[inline(always)]
    pub fn abs(self) -> Self {
        let lo = max(max(self.lo, -self.hi), 0.0);
        Self { lo, hi: self.magnitude(), terms: max(self.terms, 1.0), ..self }
    }

    /// The lesser.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        let a = Self::pick(other.hi < self.lo, other, self);
        let b = Self::pick(self.hi < other.lo, self, other);
        a.merged(b, min(a.lo, b.lo), min(a.hi, b.hi))
    }

    /// The greater.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.negated().min(other.negated()).negated()
    }

    /// Whether it may be zero or a denormal.
    #[inline(always)]
    pub fn may_be_small(self, limits: &Limits) -> bool {
        (self.lo < limits.tiny) & (self.hi > -limits.tiny)
    }

    /// The lesser; but either, if both may be denormals.
    #[inline(always)]
    pub fn loose_min(self, other: Self, limits: &Limits) -> Self {
        let are_small = self.may_be_small(limits) & other.may_be_small(limits);
        let a = Self::pick((other.hi < self.lo) & !are_small, other, self);
        let b = Self::pick((self.hi < other.lo) & !are_small, self, other);
        a.merged(b, min(a.lo, b.lo), if are_small { max(a.hi, b.hi) } else { min(a.hi, b.hi) })
    }

    /// The greater, in the same way.
    #[inline(always)]
    pub fn loose_max(self, other: Self, limits: &Limits) -> Self {
        self.negated().loose_min(other.negated(), limits).negated()
    }

    /// The sum. It is exact if every partial sum of the terms is, in any order.
    ///
    /// Otherwise it is rounded once at the size of the largest partial sum, and each addition
    /// within one operand may instead be rounded with the other operand's terms already in.
    #[inline(always)]
    pub fn plus(self, other: Self, limits: &Limits) -> Self {
        let (lo, hi, size) = (self.lo + other.lo, self.hi + other.hi, self.size + other.size);
        let (mine, theirs) = (max(self.terms, 1.0), max(other.terms, 1.0));
        let grain = min(self.grain, other.grain);
        let largest_partial = (size + max(-lo, hi)) * 0.5;
        let is_exact = (largest_partial <= grain * limits.whole) & (grain >= limits.tiny);
        let rounded = largest_partial + (mine - 1.0) * other.size + (theirs - 1.0) * self.size;
        let error = if is_exact { 0.0 } else { rounded * limits.ulp + limits.tiny };
        let grain = if is_exact { grain } else { 0.0 };
        Self { lo: lo - error, hi: hi + error, size: size + error, grain, terms: mine + theirs }
    }

    /// The product, which a compiler may distribute over the terms of either factor.
    #[inline(always)]
    pub fn times(self, other: Self, limits: &Limits) -> Self {
        let (a, b) = (self.lo * other.lo, self.lo * other.hi);
        let (c, d) = (self.hi * other.lo, self.hi * other.hi);
        let (lo, hi) = (min(min(a, b), min(c, d)), max(max(a, b), max(c, d)));
        let size = max(self.size * other.magnitude(), self.magnitude() * other.size);
        let terms = min(max(max(self.terms, other.terms), 1.0), DISTRIBUTED_TERMS);
        let grain = if size == 0.0 { COARSEST } else { self.grain * other.grain };
        let is_exact = (size <= grain * limits.whole) & (grain >= limits.tiny);
        let error = if is_exact { 0.0 } else { size * terms * limits.ulp + limits.tiny };
        let grain = if is_exact { grain } else { 0.0 };
        Self { lo: lo - error, hi: hi + error, size: size + error, grain, terms }
    }

    /// `1 / self` to 2.5 units in the last place; infinite where Vulkan gives no bound.
    #[inline(always)]
    pub fn reciprocal(self, limits: &Limits) -> Self {
        let ulp = max(limits.ulp, f32::EPSILON.into());
        let result = Self::around(1.0 / self.hi, 1.0 / self.lo, 2.5 * ulp, 0.0);
        let is_bounded = (self.abs().lo >= limits.tiny) & (self.magnitude() * limits.tiny <= 1.0);
        result.bounded_if(is_bounded)
    }

    /// The same if `is_bounded`, or else with a size that no precision holds.
    #[inline(always)]
    pub fn bounded_if(self, is_bounded: bool) -> Self {
        Self { size: if is_bounded { self.size } else { f64::INFINITY }, ..self }
    }

    /// The least and greatest that `self - other` may be where the two are compared.
    ///
    /// A compiler may move a term from one side to the other, which rounds.
    #[inline(always)]
    pub fn gap(self, other: Self, limits: &Limits) -> (f64, f64) {
        let (lo, hi, size) = (self.lo - other.hi, self.hi - other.lo, self.size + other.size);
        let is_exact = (size + max(-lo, hi)) * 0.5 <= min(self.grain, other.grain) * limits.whole;
        let is_rigid = (max(self.terms, other.terms) <= 1.0) | (min(self.size, other.size) == 0.0);
        let error = if is_exact | is_rigid { 0.0 } else { size * limits.ulp };
        (lo - error, hi + error)
    }

    /// The value rounded either way to `precision`, or left as it is. A denormal may be flushed.
    #[inline(always)]
    pub fn narrowed(self, precision: Precision) -> Self {
        let (lo, hi) = (precision.below(self.lo), precision.above(self.hi));
        let size = max(self.size, max(-lo, hi));
        let rounded = Self { lo, hi, size, grain: 0.0, terms: max(self.terms, 1.0) };
        Self::pick((lo == self.lo) & (hi == self.hi) & !self.is_moved_denormal(), self, rounded)
    }
}
