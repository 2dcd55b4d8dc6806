//! The values of constant expressions.

use std::sync::Arc;

use half::f16;

use crate::types::{Scalar, Type};

/// A value, whose type is known from elsewhere.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Int(i128),
    Float(f64),
    /// The components, columns, elements or members.
    Composite(Arc<[Value]>),
}

impl Value {
    /// The zero of a constructible type.
    pub fn zero(ty: &Type) -> Self {
        let count = ty.parts().unwrap_or(0) as usize;
        let part = |at| Self::zero(&ty.part(at).unwrap_or(Type::Void));
        match ty {
            Type::Scalar(scalar) => Self::of_bits(0, *scalar),
            Type::Struct(_) => (0..count).map(part).collect(),
            _ if count == 0 => Self::Composite([].into()),
            _ => std::iter::repeat_n(part(0), count).collect(),
        }
    }

    /// The scalar that has these bits in memory.
    pub fn of_bits(bits: u64, scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool => Self::Bool(bits != 0),
            Scalar::F16 => Self::Float(f16::from_bits(bits as u16).into()),
            Scalar::F32 => Self::Float(f32::from_bits(bits as u32).into()),
            Scalar::Float(_) | Scalar::AbstractFloat => Self::Float(f64::from_bits(bits)),
            _ => Self::Int(wrapped(bits.into(), scalar)),
        }
    }

    /// The bits of a scalar in memory. A float is rounded to the nearest.
    pub fn bits(&self, scalar: Scalar) -> u64 {
        match scalar {
            Scalar::F16 => f16::from_f64(self.float()).to_bits().into(),
            Scalar::F32 => (self.float() as f32).to_bits().into(),
            Scalar::Float(_) | Scalar::AbstractFloat => self.float().to_bits(),
            _ => self.int() as u64 & isoshade_spirv::ones(scalar.bits()),
        }
    }

    /// A scalar as an integer.
    pub fn int(&self) -> i128 {
        match *self {
            Self::Bool(it) => it.into(),
            Self::Int(it) => it,
            Self::Float(it) => it as i128,
            Self::Composite(_) => 0,
        }
    }

    /// A scalar as a float.
    pub fn float(&self) -> f64 {
        if let Self::Float(it) = *self { it } else { self.int() as f64 }
    }

    /// Whether a scalar is other than zero.
    pub fn is_true(&self) -> bool {
        self.float() != 0.0
    }

    /// The parts of a composite. A scalar is its own only part.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Composite(parts) => parts,
            scalar => std::slice::from_ref(scalar),
        }
    }

    /// Part `index` of a composite. A scalar stands for any part.
    pub fn part(&self, index: usize) -> &Self {
        if let Self::Composite(parts) = self { &parts[index] } else { self }
    }

    /// Whether `test` holds for one of its scalars.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        match self {
            Self::Composite(parts) => parts.iter().any(|it| it.any(test)),
            scalar => test(scalar),
        }
    }

    /// WGSL for this value of the type `ty`, in which no number is abstract unless `ty` is.
    pub fn spelt(&self, ty: &Type) -> String {
        match (self, ty) {
            (Self::Bool(it), _) => it.to_string(),
            (Self::Int(it), Type::Scalar(scalar)) if *it < -range(*scalar).1 => {
                // Without its sign the least integer is out of range.
                let one_more = Self::Int(it + 1).spelt(ty);
                match *scalar {
                    Scalar::I32 => format!("i32({it})"),
                    _ => format!("({one_more} - 1{})", scalar.suffix()),
                }
            }
            (Self::Int(it), Type::Scalar(scalar)) => format!("{it}{}", scalar.suffix()),
            (Self::Float(it), Type::Scalar(scalar)) => {
                let decimal = format!("{it:?}");
                // A decimal that is not short may lie between two floats, and be taken for either.
                let text = if is_short(*it) { decimal } else { hexadecimal(*it) };
                text + scalar.suffix()
            }
            _ => {
                let spelt = |(at, it): (usize, &Self)| it.spelt(&ty.part(at).unwrap_or(Type::Void));
                let parts = Vec::from_iter(self.parts().iter().enumerate().map(spelt)).join(", ");
                let name = ty.to_string();
                let stem = name.split('<').next().filter(|_| ty.is_abstract());
                format!("{}({parts})", stem.unwrap_or(&name))
            }
        }
    }
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self::Composite(parts.into_iter().collect())
    }
}

/// Whether a float's decimal digits are few, so that they are exact.
fn is_short(value: f64) -> bool {
    value.abs() < 1e10 && (value * 1024.0).fract() == 0.0 && value as f32 as f64 == value
}

/// A finite float as an exact literal with no suffix.
pub fn hexadecimal(value: f64) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    if value == 0.0 {
        return format!("{sign}0x0p0");
    }
    let (fraction, exponent) = libm::frexp(value.abs());
    let digits = format!("{:013x}", (fraction * 2.0).to_bits() & ((1 << 52) - 1));
    let digits = digits.trim_end_matches('0');
    format!("{sign}0x1{}{digits}p{}", if digits.is_empty() { "" } else { "." }, exponent - 1)
}

/// The least and the greatest value of an integer type.
pub fn range(scalar: Scalar) -> (i128, i128) {
    let count = 1i128 << scalar.bits();
    if scalar.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

/// The value of an integer type that has the low bits of `value`.
pub fn wrapped(value: i128, scalar: Scalar) -> i128 {
    let spare = 128 - scalar.bits();
    if scalar.is_signed() {
        value << spare >> spare
    } else {
        ((value << spare) as u128 >> spare) as i128
    }
}

/// The greatest finite value and the least normal one of a float type.
pub fn float_limits(scalar: Scalar) -> (f64, f64) {
    match scalar.bits() {
        16 => (f16::MAX.into(), f16::MIN_POSITIVE.into()),
        32 => (f32::MAX.into(), f32::MIN_POSITIVE.into()),
        _ => (f64::MAX, f64::MIN_POSITIVE),
    }
}

/// The least and the greatest value of the integer type `to` that the float type `from` holds.
pub fn convertible_range(from: Scalar, to: Scalar) -> (f64, f64) {
    let ((least, most), (greatest, _)) = (range(to), float_limits(from));
    let digits = match from.bits() {
        16 => f16::MANTISSA_DIGITS,
        32 => f32::MANTISSA_DIGITS,
        _ => f64::MANTISSA_DIGITS,
    };
    let dropped = (128 - most.leading_zeros()).saturating_sub(digits);
    ((least as f64).max(-greatest), ((most >> dropped << dropped) as f64).min(greatest))
}
