//! The one result that float controls leave to an operation which nothing is regrouped with.

use super::float::power_of_two;
use super::{Float, Precision, Rounding, Value};

/// What becomes of denormals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Denormals {
    /// They may be flushed or kept.
    #[default]
    Either,
    /// `DenormPreserve`.
    Kept,
    /// `DenormFlushToZero`: a result is flushed, and an operand may be.
    Flushed,
}

/// A correctly rounded operation. A negation or a conversion is a product with ±1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    Sub,
    Mul,
}

/// An operation with a result of 16 or 32 bits, under the controls of its entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Controlled {
    /// What is computed.
    pub operation: Operation,
    /// The precision of the result.
    pub precision: Precision,
    /// The rounding mode, if one is declared.
    pub rounding: Option<Rounding>,
    /// Whether a denormal operand is kept.
    pub keeps_operands: bool,
    /// What becomes of a denormal result.
    pub denormals: Denormals,
    /// Whether `NoContraction` keeps the operation apart from those that computed its operands.
    pub is_precise: bool,
}

impl Controlled {
    /// The result for `a` and `b` if only one is allowed; or else `loose`, which ignores the controls.
    pub fn apply(self, a: Float, b: Float, loose: Value) -> Value {
        match (loose, self.only_result(a, b)) {
            (Value::Float(x), Some(0.0)) if x.lo < x.hi => Value::Float(Float::between(0.0, 0.0)),
            (Value::Float(x), Some(result)) if x.lo < x.hi => {
                Value::Float(Float::moved(result, self.precision))
            }
            _ => loose,
        }
    }

    fn only_result(self, a: Float, b: Float) -> Option<f64> {
        let forms = |x: Float| {
            let number = x.certain().filter(|_| self.is_precise || x.terms == 0.0)?;
            Some([number, if x.is_moved_denormal() && !self.keeps_operands { 0.0 } else { number }])
        };
        let (a, b) = (forms(a)?, forms(b)?);
        let mut results = a.into_iter().flat_map(|a| b.map(|b| self.results(a, b))).flatten();
        let first = results.next()?;
        results.all(|other| other == first).then_some(first)
    }

    /// The results that are allowed for two numbers, with repeats.
    fn results(self, a: f64, b: f64) -> [f64; 4] {
        // A product of singles is exact as a double.
        let exact = match self.operation {
            Operation::Add => sticky_sum(a, b),
            Operation::Sub => sticky_sum(a, -b),
            Operation::Mul => a * b,
        };
        let limits = self.precision.limits();
        let (_, exponent) = libm::frexp(exact.abs().max(limits.tiny));
        let unit = power_of_two(exponent - 1 - limits.fraction as i32);
        let roundings = self.rounding.map_or([Rounding::Floor, Rounding::Ceil], |it| [it; 2]);
        let [lo, hi] = roundings.map(|it| it.apply(Float::verbatim(exact / unit)).lo * unit);
        // A driver may tell a denormal before it rounds, or after.
        let flushed = |x: f64| if x.abs() < limits.tiny { 0.0 } else { x };
        let early = if exact.abs() < limits.tiny { 0.0 } else { lo };
        match self.denormals {
            Denormals::Kept => [lo, hi, lo, hi],
            Denormals::Flushed => [flushed(lo), flushed(hi), early, early],
            Denormals::Either => [lo, hi, early, early],
        }
    }
}

/// `a + b`, with its last bit set if it is not exact. Rounding that again gives what rounding the
/// true sum would.
fn sticky_sum(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let from_b = sum - a;
    let lost = (a - (sum - from_b)) + (b - from_b);
    match lost {
        _ if lost == 0.0 || sum.to_bits() & 1 == 1 => sum,
        ..0.0 => sum.next_down(),
        _ => sum.next_up(),
    }
}
