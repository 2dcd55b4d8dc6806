//! What the judge knows of one scalar, and what each operation makes of that.

mod controls;
mod elementary;
mod float;
mod function;
mod integer;
mod powers;

use half::f16;

pub use controls::{Controlled, Denormals, Operation};
pub use elementary::{Bounds, Elementary};
pub use float::{Float, Limits, Precision};
pub use function::{Comparison, Function, Logic, Rounding};
pub use integer::Integer;

use isoshade_spirv::{Scalar, ones};

/// One scalar of one invocation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// The specifications give it no value. It spreads, and some uses of it are undefined behaviour.
    Undefined,
    /// It may be anything: the judge cannot tell.
    Unknown,
    /// An integer, extended with zeros, or a boolean.
    Bits(u64),
    /// A finite float within a range.
    Float(Float),
}

impl Value {
    /// A boolean, if it is decided.
    pub fn truth(truth: Option<bool>) -> Self {
        truth.map_or(Self::Unknown, |truth| Self::Bits(truth.into()))
    }

    /// A computed float, unless it may overflow: drivers may assume that nothing does.
    pub fn finite(float: Float, precision: Precision) -> Self {
        if float.size <= precision.limits().largest { Self::Float(float) } else { Self::Unknown }
    }

    /// The value that has these bits.
    pub fn from_bits(bits: u64, scalar: Scalar) -> Self {
        let number = match scalar {
            Scalar::Float(16) => f16::from_bits(bits as u16).to_f64(),
            Scalar::Float(32) => f32::from_bits(bits as u32).into(),
            Scalar::Float(_) => f64::from_bits(bits),
            Scalar::Bool => return Self::Bits((bits != 0).into()),
            _ => return Self::Bits(bits & ones(scalar.bits())),
        };
        if number.is_finite() {
            Self::Float(Float::moved(number, Precision::of(scalar)))
        } else {
            Self::Unknown
        }
    }

    /// Whether this is a denormal that nothing may have flushed yet.
    pub fn is_moved_denormal(self) -> bool {
        matches!(self, Self::Float(x) if x.is_moved_denormal())
    }

    /// This value once it has passed something that may flush a denormal.
    pub fn flushable(self) -> Self {
        match self {
            Self::Float(x) if x.is_moved_denormal() => Self::Float(x.settled()),
            _ => self,
        }
    }

    /// The bits, if they are certain. A computed zero may have either sign.
    pub fn bits(self, scalar: Scalar) -> Option<u64> {
        match self {
            Self::Bits(bits) => Some(bits),
            Self::Float(x) => {
                let number = x.certain().filter(|&number| number != 0.0 || x.terms == 0.0)?;
                Some(match scalar.bits() {
                    16 => f16::from_f64(number).to_bits().into(),
                    32 => (number as f32).to_bits().into(),
                    _ => number.to_bits(),
                })
            }
            _ => None,
        }
    }

    /// What is known of a value that is one of these two.
    pub fn either(self, other: Self) -> Self {
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => Self::Float(a.hull(b)),
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }

    /// What an operation gives that needs all of `operands`, and cannot use one of them.
    pub fn spread(operands: &[Self]) -> Self {
        if operands.contains(&Self::Undefined) { Self::Undefined } else { Self::Unknown }
    }
}
