//! The functions for which Vulkan's precision table gives a bound of their own.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use super::float::power_of_two;
use super::{Float, Limits, Precision, Value, powers};

/// A function of one float; for `Pow` and `Atan2`, of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Elementary {
    Sqrt,
    InverseSqrt,
    Exp,
    Exp2,
    Log,
    Log2,
    Sin,
    Cos,
    Pow,
    Atan2,
}

impl Elementary {
    /// The allowed results. A function of one float ignores `y`.
    pub fn apply(self, x: Float, y: Float, precision: Precision) -> Value {
        let bounds = Bounds::of(precision);
        let is_outside = match self {
            Self::Sqrt => x.hi < 0.0,
            Self::InverseSqrt | Self::Log | Self::Log2 => x.hi <= 0.0,
            Self::Pow => x.hi < 0.0 || (x.hi <= 0.0 && y.hi <= 0.0),
            Self::Atan2 => x.magnitude() == 0.0 && y.magnitude() == 0.0,
            _ => false,
        };
        if is_outside {
            return Value::Undefined;
        }
        let result = match self {
            Self::Sqrt => Some(bounds.sqrt(x)),
            Self::InverseSqrt => Some(bounds.inverse_sqrt(x)),
            Self::Exp => Some(bounds.exp(x, libm::exp, 1.0)),
            Self::Exp2 => Some(bounds.exp(x, libm::exp2, LN_2)),
            Self::Log => (x.lo >= bounds.tiny).then(|| bounds.log(x, libm::log, 1.0)),
            Self::Log2 => (x.lo >= bounds.tiny).then(|| bounds.log(x, libm::log2, LOG2_E)),
            Self::Sin => bounds.wave(x, libm::sin, FRAC_PI_2),
            Self::Cos => bounds.wave(x, libm::cos, 0.0),
            Self::Pow => Some(bounds.pow(x, y)),
            Self::Atan2 => bounds.atan2(x, y),
        };
        result.map_or(Value::Unknown, |result| Value::finite(result, precision))
    }
}

/// The table's column for one precision. Doubles need be no better than singles.
pub struct Bounds {
    is_half: bool,
    ulp: f64,
    tiny: f64,
    /// Those of the product within `pow`.
    limits: Limits,
}

/// Over a range this narrow, a bound from the slope at one end is as good as a second evaluation.
const NARROW: f64 = 1e-3;

impl Bounds {
    /// The column for `precision`.
    #[inline(always)]
    pub fn of(precision: Precision) -> Self {
        let is_half = matches!(precision, Precision::Half | Precision::Relaxed);
        let limits = if is_half { Precision::Half } else { Precision::Single }.limits();
        Self { is_half, ulp: limits.ulp, tiny: limits.tiny, limits: *limits }
    }

    /// Inherited from `1 / inversesqrt(x)`. Infinite if `x` may be negative.
    #[inline(always)]
    pub fn sqrt(&self, x: Float) -> Float {
        let lo = if x.lo < self.tiny { 0.0 } else { x.lo };
        Float::around(lo.sqrt(), x.hi.sqrt(), 4.6 * self.ulp, 0.0).bounded_if(x.lo >= 0.0)
    }

    /// Infinite if `x` may not be positive.
    #[inline(always)]
    pub fn inverse_sqrt(&self, x: Float) -> Float {
        Float::around(1.0 / x.hi.sqrt(), 1.0 / x.lo.sqrt(), 2.0 * self.ulp, 0.0)
            .bounded_if(x.lo >= self.tiny)
    }

    /// An exponential, whose slope at 0 is `slope`.
    fn exp(&self, x: Float, function: fn(f64) -> f64, slope: f64) -> Float {
        let (lo, step) = (function(x.lo), (x.hi - x.lo) * slope);
        let hi = if step < NARROW { lo * (1.0 + step + step * step) } else { function(x.hi) };
        self.around_exp((lo, hi), x)
    }

    /// A logarithm, whose slope at 1 is `slope`.
    fn log(&self, x: Float, function: fn(f64) -> f64, slope: f64) -> Float {
        let (lo, step) = (function(x.lo), (x.hi - x.lo) / x.lo);
        let hi = if step < NARROW { lo + step * slope } else { function(x.hi) };
        self.around_log((lo, hi), (x.lo, x.hi))
    }

    /// A sine or a cosine, whose crest is at `crest`.
    fn wave(&self, x: Float, function: fn(f64) -> f64, crest: f64) -> Option<Float> {
        if x.magnitude() > PI {
            return None;
        }
        let (a, b) = (function(x.lo), function(x.hi));
        let holds = |angle| (x.lo..=x.hi).contains(&angle);
        let lo = if holds(crest - PI) || holds(crest + PI) { -1.0 } else { a.min(b) };
        let hi = if holds(crest) { 1.0 } else { a.max(b) };
        Some(Float::around(lo, hi, 0.0, power_of_two(if self.is_half { -7 } else { -11 })))
    }

    /// Inherited from `exp2(y * log2(x))`, where the logarithm of zero is at most that of `tiny`. Infinite if
    /// the operands may be outside its domain.
    #[inline(always)]
    pub fn pow(&self, x: Float, y: Float) -> Float {
        let (may_be_zero, normal) =
            (x.lo < self.tiny, |it: f64| if it > self.tiny { it } else { self.tiny });
        let (least, most) = (normal(x.lo), normal(x.hi));
        let log = self.around_log((powers::log2(least), powers::log2(most)), (least, most));
        let exponent = y.times(log, &self.limits);
        let result =
            self.around_exp((powers::exp2(exponent.lo), powers::exp2(exponent.hi)), exponent);
        let is_defined = (x.lo >= 0.0) & !(may_be_zero & (y.lo <= 0.0));
        Float { lo: if may_be_zero { 0.0 } else { result.lo }, ..result }.bounded_if(is_defined)
    }

    /// What an exponential of `x` may give, whose true values are from `lo` to `hi`.
    #[inline(always)]
    fn around_exp(&self, (lo, hi): (f64, f64), x: Float) -> Float {
        let ulps = if self.is_half { 1.0 } else { 3.0 } + 2.0 * x.magnitude();
        let result = Float::around(lo, hi, ulps * self.ulp, self.tiny);
        Float { lo: if result.lo > 0.0 { result.lo } else { 0.0 }, ..result }
    }

    /// The same for a logarithm of the numbers from `least` to `most`.
    #[inline(always)]
    fn around_log(&self, (lo, hi): (f64, f64), (least, most): (f64, f64)) -> Float {
        let near_one = power_of_two(if self.is_half { -7 } else { -21 });
        let is_near_one = (most >= 0.5) & (least <= 2.0);
        Float::around(lo, hi, 3.0 * self.ulp, if is_near_one { near_one } else { 0.0 })
    }

    fn atan2(&self, y: Float, x: Float) -> Option<Float> {
        let is_on_cut = x.lo < self.tiny && y.abs().lo < self.tiny;
        if is_on_cut || x.magnitude().max(y.magnitude()) * self.tiny > 1.0 {
            return None;
        }
        let corners = [(y.lo, x.lo), (y.lo, x.hi), (y.hi, x.lo), (y.hi, x.hi)];
        let angles = corners.map(|(y, x)| libm::atan2(y, x));
        let lo = angles.into_iter().fold(PI, f64::min);
        let hi = angles.into_iter().fold(-PI, f64::max);
        Some(Float::around(lo, hi, if self.is_half { 5.0 } else { 4096.0 } * self.ulp, self.tiny))
    }
}
