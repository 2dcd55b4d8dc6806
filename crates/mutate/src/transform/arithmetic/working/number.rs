//! Numbers of every width, and their declarations.

use crate::transform::kit::*;
use isoshade_spirv::{Scalar, ones};

/// No float is larger than this, nor the terms of any together.
const LARGEST: f64 = 1024.0;

/// A float is exact in any order of operations if it is fewer grains than this.
const MOST_GRAINS: f64 = (1 << 20) as f64;

/// One component.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Bool(bool),
    /// Its bits, with zeros above its width.
    Integer(Scalar, u64),
    Real(Scalar, Real),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Real {
    pub value: f64,
    /// The total size of the terms that make it, which a compiler may regroup.
    pub size: f64,
    /// A power of two that divides them all; or zero, if it may have been rounded.
    pub grain: f64,
}

impl Real {
    pub fn exact(value: f64, grain: f64) -> Self {
        Self { value, size: value.abs().max(grain), grain }
    }

    /// Its value, if no device has another.
    pub fn exactly(self) -> Option<f64> {
        (self.size < self.grain * MOST_GRAINS).then_some(self.value)
    }
}

impl Number {
    /// `value` as a `ty`. That of a float counts quarters.
    pub fn new(ty: Scalar, value: i64) -> Option<Self> {
        match ty {
            Scalar::Bool => Some(Self::Bool(value != 0)),
            Scalar::Float(_) => Self::real(ty, Real::exact(value as f64 / 4.0, 0.25)),
            _ => Self::integer(ty, value.into()),
        }
    }

    /// The low bits of `value`, if `ty` is an integer type.
    pub fn integer(ty: Scalar, value: i128) -> Option<Self> {
        let (Scalar::Int(8 | 16 | 32 | 64) | Scalar::Uint(8 | 16 | 32 | 64)) = ty else {
            return None;
        };
        Some(Self::Integer(ty, value as u64 & ones(ty.bits())))
    }

    /// `real`, if `ty` is a float type and rounding cannot have moved it far.
    pub fn real(ty: Scalar, real: Real) -> Option<Self> {
        (matches!(ty, Scalar::Float(32 | 64)) && real.size <= LARGEST)
            .then_some(Self::Real(ty, real))
    }

    pub fn ty(self) -> Scalar {
        match self {
            Self::Bool(_) => Scalar::Bool,
            Self::Integer(ty, _) | Self::Real(ty, _) => ty,
        }
    }

    /// Its bits, as an integer of its width.
    pub fn bits(self) -> Self {
        match self {
            Self::Bool(truth) => Self::Integer(Scalar::U32, truth.into()),
            Self::Integer(..) => self,
            Self::Real(Scalar::F32, it) => {
                Self::Integer(Scalar::U32, (it.value as f32).to_bits().into())
            }
            Self::Real(_, it) => Self::Integer(Scalar::Uint(64), it.value.to_bits()),
        }
    }

    fn words(self) -> Args {
        let Self::Integer(ty, bits) = self else { return self.bits().words() };
        ty.constant(bits).1.into_iter().map(Arg::from).collect()
    }
}

/// How a value is declared.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    Constant,
    Null,
    Special,
}

/// The constant `value`, which has from one to four components.
pub fn declare(draft: &mut Draft, value: &[Number], spelling: Spelling) -> Node {
    let ty = Some(draft.vector_type(value[0].ty(), value.len() as u32));
    let (plain, special, args) = match value {
        _ if spelling == Spelling::Null => return draft.declare(Op::ConstantNull, ty, &[]),
        [Number::Bool(true)] => (Op::ConstantTrue, Op::SpecConstantTrue, Args::new()),
        [Number::Bool(false)] => (Op::ConstantFalse, Op::SpecConstantFalse, Args::new()),
        [number] => (Op::Constant, Op::SpecConstant, number.words()),
        _ => {
            let parts = value.iter().map(|&it| declare(draft, &[it], spelling).into());
            (Op::ConstantComposite, Op::SpecConstantComposite, parts.collect())
        }
    };
    match spelling {
        Spelling::Special => draft.add_global(special, ty, &args),
        _ => draft.declare(plain, ty, &args),
    }
}
