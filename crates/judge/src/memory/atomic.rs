//! Atomic updates, and which of them give the same final value in any order.

use crate::value::{Function, Integer, Value};
use isoshade_spirv::Scalar;

/// What an atomic instruction does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// Combines the old value with the operand.
    Combine(Integer),
    /// The same for floats. A sum's range holds for any order.
    CombineFloats(Function),
    /// Replaces it.
    Exchange,
    /// Replaces it if it equals the comparator.
    CompareExchange,
}

impl Update {
    /// The new value.
    pub fn apply(self, old: Value, [operand, comparator]: [Value; 2], scalar: Scalar) -> Value {
        match (self, old, comparator) {
            (Self::Combine(op), ..) => Function::Integer(op)
                .apply([old, operand, old, old], scalar, scalar)
                .unwrap_or(Value::Unknown),
            (Self::CombineFloats(function), ..) => function
                .apply([old.flushable(), operand.flushable(), old, old], scalar, scalar)
                .unwrap_or(Value::Unknown),
            (Self::Exchange, ..) => operand,
            (_, Value::Bits(a), Value::Bits(b)) if a == b => operand,
            (_, Value::Bits(_), Value::Bits(_)) => old,
            _ => Value::spread(&[old, comparator]),
        }
    }

    /// The updates that this one commutes with.
    pub fn family(self, operands: [Value; 2]) -> Family {
        match (self, operands) {
            (Self::Combine(Integer::Sub), _) => Family::Combine(Integer::Add),
            (Self::Combine(op), _) => Family::Combine(op),
            (Self::CombineFloats(function), _) => Family::CombineFloats(function),
            (Self::Exchange, [Value::Bits(value), _]) => Family::Replace(value, None),
            (Self::CompareExchange, [Value::Bits(value), Value::Bits(comparator)]) => {
                Family::Replace(value, Some(comparator))
            }
            _ => Family::Mixed,
        }
    }
}

/// A set of updates to one place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Family {
    /// No updates.
    #[default]
    Empty,
    /// One commutative operation.
    Combine(Integer),
    /// One that commutes but for rounding.
    CombineFloats(Function),
    /// The same value and comparator each time.
    Replace(u64, Option<u64>),
    /// The order matters.
    Mixed,
}

impl Family {
    /// The union.
    pub fn with(self, other: Self) -> Self {
        if self == Self::Empty || self == other { other } else { Self::Mixed }
    }

    /// Whether making one of the updates again changes nothing.
    pub fn is_idempotent(self) -> bool {
        !matches!(
            self,
            Self::Mixed
                | Self::Combine(Integer::Add | Integer::Xor)
                | Self::CombineFloats(Function::Add(_))
        )
    }
}
