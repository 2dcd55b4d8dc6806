//! The scalar functions that every instruction without a side effect is lowered to.

use super::float::power_of_two;
use super::{Controlled, Elementary, Float, Integer, Limits, Precision, Value};
use crate::Cause;
use isoshade_spirv::{Scalar, ones, signed};

/// A function of up to four scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Integer(Integer),
    /// A division that gives an undefined value where SPIR-V's would be undefined behaviour.
    LooseDivision(Integer),
    /// As `Integer`, where wrapping is undefined behaviour.
    NoWrap {
        op: Integer,
        is_signed: bool,
    },
    /// An integer that may be cut to 16 bits.
    RelaxInteger {
        is_signed: bool,
    },
    /// `b + a * stride`, where `a` must be an index below `length`.
    Index {
        length: u32,
        stride: u32,
    },
    Logic(Logic),
    /// `b` if `a`, or else `c`.
    Select,
    /// `a` or `b`, as the driver likes.
    Either,
    /// `a` if `b`, or else an undefined value.
    DefinedIf,
    /// `a` if `b`, or else anything.
    KnownIf,
    /// The float `a` if the float `b` is neither zero nor a denormal, or else anything.
    KnownIfNormal(Precision),
    /// The bits of a float as an integer, or the reverse.
    Bitcast,
    Add(Precision),
    Sub(Precision),
    Mul(Precision),
    /// What float controls leave of `c`, which is the operation on `a` and `b` without them.
    Controlled(Controlled),
    Reciprocal(Precision),
    Negate,
    Abs,
    Min,
    Max,
    /// `Min`, which may give either of two denormals.
    LooseMin(Precision),
    /// `Max`, which may too.
    LooseMax(Precision),
    Sign,
    Round(Rounding),
    Compare(Comparison, Precision),
    Elementary(Elementary, Precision),
    /// A float that cannot be regrouped with its neighbours.
    Settle,
    /// A float rounded to a precision.
    Narrow(Precision),
    /// False, for a float that is known to be finite.
    IsSpecial,
    ToInteger {
        is_signed: bool,
    },
    FromInteger {
        is_signed: bool,
    },
    /// Two to the power of an integer.
    PowerOfTwo,
    /// The exponent that `frexp` gives.
    Exponent,
    /// The significand that `frexp` gives.
    Significand,
}

/// An operation on two booleans.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
    Xor,
}

/// A way to a whole number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Floor,
    Ceil,
    Trunc,
    /// To the nearest; a half goes either way.
    Nearest,
    Even,
}

/// A comparison of two floats. Ordered and unordered ones agree, since no NaN is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
}

impl Comparison {
    /// Whether it surely holds, and whether it surely does not.
    #[inline(always)]
    pub fn decide(self, a: Float, b: Float, limits: &Limits) -> (bool, bool) {
        let (lo, hi) = a.gap(b, limits);
        let (same, apart) = ((lo == 0.0) & (hi == 0.0), (lo > 0.0) | (hi < 0.0));
        match self {
            Self::Equal => (same, apart),
            Self::NotEqual => (apart, same),
            Self::Less => (hi < 0.0, lo >= 0.0),
            Self::LessEqual => (hi <= 0.0, lo > 0.0),
        }
    }
}

impl Rounding {
    /// The whole numbers that `x` may become.
    #[inline(always)]
    pub fn apply(self, x: Float) -> Float {
        let nearest = |x: f64, half_way: f64| {
            if (x - x.trunc()).abs() == 0.5 { half_way } else { x.round_ties_even() }
        };
        let (lo, hi) = match self {
            Self::Floor => (x.lo.floor(), x.hi.floor()),
            Self::Ceil => (x.lo.ceil(), x.hi.ceil()),
            Self::Trunc => (x.lo.trunc(), x.hi.trunc()),
            Self::Nearest => (nearest(x.lo, x.lo - 0.5), nearest(x.hi, x.hi + 0.5)),
            Self::Even => (x.lo.round_ties_even(), x.hi.round_ties_even()),
        };
        Float::between(lo, hi)
    }
}

impl Function {
    /// How many of its first operands a compiler may turn into conditions.
    pub fn conditions(self) -> usize {
        match self {
            Self::Select => 1,
            // A guard against overflow picks the divisor by the dividend.
            Self::Integer(Integer::SDiv | Integer::SMod) => 1,
            Self::Logic(Logic::And | Logic::Or) | Self::LooseMin(_) | Self::LooseMax(_) => 2,
            _ => 0,
        }
    }

    /// The result, of type `to`, for operands of which the first has the type `from`.
    ///
    /// Operands that the function does not take repeat the first.
    pub fn apply(self, operands: [Value; 4], from: Scalar, to: Scalar) -> Result<Value, Cause> {
        use Value::{Bits, Undefined, Unknown};
        let [a, b, c, _] = operands;
        let width = from.bits();
        Ok(match (self, operands) {
            (Self::Integer(op), _) => {
                if op.divides() {
                    op.check_division(a, b, width)?;
                }
                let [Bits(a), Bits(b), Bits(c), Bits(d)] = operands else {
                    return Ok(Value::spread(&operands));
                };
                op.apply([a, b, c, d], width).map_or(Undefined, |x| Bits(x & ones(to.bits())))
            }
            (Self::LooseDivision(op), _) => {
                Self::Integer(op).apply(operands, from, to).unwrap_or(Undefined)
            }
            (Self::NoWrap { op, is_signed }, [Bits(a), Bits(b), ..]) => {
                if op.wraps(a, b, width, is_signed) {
                    return Err(Cause::Overflow);
                }
                return Self::Integer(op).apply(operands, from, to);
            }
            (Self::Index { .. }, [Undefined, ..]) => return Err(Cause::UndefinedIndex),
            (Self::Index { length, stride }, [Bits(index), ..]) => {
                let index = signed(index, width);
                if !(0..length.into()).contains(&index) {
                    return Err(Cause::OutOfBounds { index, length });
                }
                let Bits(base) = b else { return Ok(Unknown) };
                Bits(base.saturating_add(index as u64 * u64::from(stride)))
            }
            (Self::Logic(op), _) => match (op, a, b) {
                (_, Undefined, _) | (_, _, Undefined) => Undefined,
                (Logic::And, Bits(0), _) | (Logic::And, _, Bits(0)) => Bits(0),
                (Logic::Or, Bits(1), _) | (Logic::Or, _, Bits(1)) => Bits(1),
                (Logic::Xor, Bits(a), Bits(b)) => Bits(a ^ b),
                (_, Bits(_), Bits(_)) => a,
                _ => Unknown,
            },
            (Self::Select, _) => match a {
                Bits(0) => c,
                Bits(_) => b,
                Undefined => Undefined,
                _ => b.either(c),
            },
            (Self::Either, _) => a.either(b),
            (Self::DefinedIf | Self::KnownIf, [_, Bits(1), ..]) => a,
            (Self::DefinedIf, [_, Bits(0), ..]) => Undefined,
            (Self::Controlled(op), [Value::Float(a), Value::Float(b), ..]) => op.apply(a, b, c),
            (Self::Bitcast, _) => match a.bits(from) {
                Some(bits) => Value::from_bits(bits, to),
                None => Value::spread(&[a]),
            },
            (_, [Value::Float(a), Value::Float(b), ..]) => self.of_floats(a, b, to),
            (_, [Bits(a), Bits(_), ..]) => self.of_integer(a, width, to),
            _ => Value::spread(&operands),
        })
    }

    fn of_floats(self, a: Float, b: Float, to: Scalar) -> Value {
        let sign = |x: f64| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0));
        match self {
            Self::Add(precision) => Value::finite(a.plus(b, precision.limits()), precision),
            Self::Sub(precision) => {
                Value::finite(a.plus(b.negated(), precision.limits()), precision)
            }
            Self::Mul(precision) => Value::finite(a.times(b, precision.limits()), precision),
            Self::Reciprocal(precision) => {
                Value::finite(a.reciprocal(precision.limits()), precision)
            }
            Self::Negate => Value::Float(a.negated()),
            Self::Abs => Value::Float(a.abs()),
            Self::Min => Value::Float(a.min(b)),
            Self::Max => Value::Float(a.max(b)),
            Self::LooseMin(precision) => Value::Float(a.loose_min(b, precision.limits())),
            Self::LooseMax(precision) => Value::Float(a.loose_max(b, precision.limits())),
            Self::KnownIfNormal(precision) if !b.may_be_small(precision.limits()) => {
                Value::Float(a)
            }
            Self::Sign => Value::Float(Float::between(sign(a.lo), sign(a.hi))),
            Self::Round(rounding) => Value::Float(rounding.apply(a)),
            Self::Compare(comparison, precision) => {
                let (holds, fails) = comparison.decide(a, b, precision.limits());
                Value::truth((holds || fails).then_some(holds))
            }
            Self::Elementary(function, precision) => function.apply(a, b, precision),
            Self::Settle => Value::Float(a.settled()),
            Self::Narrow(precision) => Value::finite(a.narrowed(precision), precision),
            Self::IsSpecial => Value::Bits(0),
            Self::ToInteger { is_signed } => {
                let (lo, hi) = (a.lo.trunc(), a.hi.trunc());
                let end = power_of_two(to.bits() as i32 - i32::from(is_signed));
                if lo >= end || hi < if is_signed { -end } else { 0.0 } {
                    Value::Undefined
                } else if lo == hi {
                    Value::Bits(
                        if is_signed { lo as i64 as u64 } else { lo as u64 } & ones(to.bits()),
                    )
                } else {
                    Value::Unknown
                }
            }
            Self::Exponent | Self::Significand => {
                let [(lo, exponent), (hi, other)] = [a.lo, a.hi].map(libm::frexp);
                if exponent != other || sign(lo) != sign(hi) {
                    Value::Unknown
                } else if self == Self::Exponent {
                    Value::from_bits(exponent as u64, to)
                } else {
                    Value::Float(Float::between(lo, hi))
                }
            }
            _ => Value::Unknown,
        }
    }

    fn of_integer(self, a: u64, width: u32, to: Scalar) -> Value {
        let widen = |is_signed| if is_signed { i128::from(signed(a, width)) } else { a.into() };
        let precision = Precision::of(to);
        match self {
            Self::RelaxInteger { is_signed: true } if i16::try_from(widen(true)).is_ok() => {
                Value::Bits(a)
            }
            Self::RelaxInteger { is_signed: false } if a <= u16::MAX.into() => Value::Bits(a),
            Self::FromInteger { is_signed } => {
                let whole = widen(is_signed);
                let near = if is_signed { signed(a, width) as f64 } else { a as f64 };
                let lo = if width == 64 && near as i128 > whole { near.next_down() } else { near };
                let hi = if width == 64 && (near as i128) < whole { near.next_up() } else { near };
                Value::finite(Float::between(lo, hi).narrowed(precision), precision)
            }
            Self::PowerOfTwo => match signed(a, width) {
                exponent @ -1022..=1023
                    if power_of_two(exponent as i32) >= precision.limits().tiny =>
                {
                    let power = power_of_two(exponent as i32);
                    Value::finite(Float::between(power, power), precision)
                }
                _ => Value::Unknown,
            },
            _ => Value::Unknown,
        }
    }
}
