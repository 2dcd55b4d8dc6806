//! Scalar types, and the scalars and vectors that every device has.

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::{Capability, Op};

/// The literals of a scalar's type or constant.
type Words = SmallVec<[u32; 2]>;

/// A scalar type. Widths are in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scalar {
    /// `OpTypeBool`.
    Bool,
    /// `OpTypeInt` with signedness 1.
    Int(u8),
    /// `OpTypeInt` with signedness 0.
    Uint(u8),
    /// An IEEE 754 `OpTypeFloat`.
    Float(u8),
}

impl Scalar {
    /// A 32-bit signed integer.
    pub const I32: Self = Self::Int(32);
    /// A 32-bit unsigned integer.
    pub const U32: Self = Self::Uint(32);
    /// A 32-bit float.
    pub const F32: Self = Self::Float(32);

    /// The width in bits. A boolean counts as 32, as Vulkan's interfaces have it.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 32,
            Self::Int(bits) | Self::Uint(bits) | Self::Float(bits) => bits.into(),
        }
    }

    /// The size in memory.
    pub fn bytes(self) -> usize {
        self.bits() as usize / 8
    }

    /// The opcode and the literals of the instruction that declares the type.
    pub fn declaration(self) -> (Op, Words) {
        match self {
            Self::Bool => (Op::TypeBool, Words::new()),
            Self::Int(_) => (Op::TypeInt, smallvec![self.bits(), 1]),
            Self::Uint(_) => (Op::TypeInt, smallvec![self.bits(), 0]),
            Self::Float(_) => (Op::TypeFloat, smallvec![self.bits()]),
        }
    }

    /// The capability that a module needs to compute with the type.
    pub fn capability(self) -> Option<Capability> {
        match self {
            Self::Int(8) | Self::Uint(8) => Some(Capability::Int8),
            Self::Int(16) | Self::Uint(16) => Some(Capability::Int16),
            Self::Int(64) | Self::Uint(64) => Some(Capability::Int64),
            Self::Float(16) => Some(Capability::Float16),
            Self::Float(64) => Some(Capability::Float64),
            _ => None,
        }
    }

    /// The opcode and the literals of the constant of this type that has `bits`.
    pub fn constant(self, bits: u64) -> (Op, Words) {
        let bits = match self {
            Self::Bool if bits == 0 => return (Op::ConstantFalse, Words::new()),
            Self::Bool => return (Op::ConstantTrue, Words::new()),
            Self::Int(width) => signed(bits, width.into()) as u64,
            _ => bits,
        };
        (Op::Constant, (0..self.bits().div_ceil(32)).map(|at| (bits >> (32 * at)) as u32).collect())
    }
}

/// The mask of the low `width` bits, from 1 to 64.
#[inline(always)]
pub fn ones(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// The low `width` bits as a signed number.
#[inline(always)]
pub fn signed(bits: u64, width: u32) -> i64 {
    (bits as i64) << (64 - width) >> (64 - width)
}

/// A [`Scalar`] that every device has: a boolean or a 32-bit number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lane {
    /// A boolean.
    Bool,
    /// A signed integer.
    Int,
    /// An unsigned integer.
    Uint,
    /// A float.
    Float,
}

impl Lane {
    /// A scalar or a vector of this type.
    pub const fn times(self, lanes: u8) -> Shape {
        Shape { lane: self, lanes }
    }
}

impl From<Lane> for Scalar {
    fn from(lane: Lane) -> Self {
        match lane {
            Lane::Bool => Self::Bool,
            Lane::Int => Self::I32,
            Lane::Uint => Self::U32,
            Lane::Float => Self::F32,
        }
    }
}

/// A [`Lane`], or a vector of up to four.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The type of each component.
    pub lane: Lane,
    /// From 1, for a scalar, to 4.
    pub lanes: u8,
}

impl Shape {
    /// One boolean.
    pub const BOOL: Self = Self::scalar(Lane::Bool);
    /// One signed integer.
    pub const INT: Self = Self::scalar(Lane::Int);
    /// One unsigned integer.
    pub const UINT: Self = Self::scalar(Lane::Uint);

    /// One `lane`.
    pub const fn scalar(lane: Lane) -> Self {
        Self { lane, lanes: 1 }
    }

    /// The type of one component.
    pub fn component(self) -> Self {
        Self::scalar(self.lane)
    }

    /// As many components, of another type.
    pub fn of(self, lane: Lane) -> Self {
        Self { lane, ..self }
    }

    /// Whether it is not a vector.
    pub fn is_scalar(self) -> bool {
        self.lanes == 1
    }

    /// Whether its components are integers.
    pub fn is_integer(self) -> bool {
        matches!(self.lane, Lane::Int | Lane::Uint)
    }
}
