//! Operations on integers of any width, held extended with zeros.

use super::Value;
use crate::Cause;
use isoshade_spirv::{ones, signed};

/// An operation whose operands are all integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integer {
    Add,
    Sub,
    Mul,
    /// The high half of the whole product.
    UMulHigh,
    SMulHigh,
    UDiv,
    SDiv,
    UMod,
    /// `OpSRem` and `OpSMod`, which agree wherever Vulkan defines them.
    SMod,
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
    Equal,
    NotEqual,
    ULess,
    ULessEqual,
    SLess,
    SLessEqual,
    ZeroExtend,
    SignExtend,
    Reverse,
    Count,
    LowestBit,
    UHighestBit,
    SHighestBit,
    /// Takes the base, the offset, the count and the bits to insert.
    Insert,
    UExtract,
    SExtract,
}

impl Integer {
    /// Whether it divides, and so may be undefined behaviour.
    pub fn divides(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::UMod | Self::SMod)
    }

    /// The result for operands of which the first is `width` bits wide, not yet cut to size.
    /// `None` is an undefined value. A division must have passed [`Self::check_division`].
    #[inline(always)]
    pub fn apply(self, [a, b, c, d]: [u64; 4], width: u32) -> Option<u64> {
        let (sa, sb) = (signed(a, width), signed(b, width));
        let shift = (b < width.into()).then_some(b & 63);
        let field = || {
            let fits = b.saturating_add(c) <= width.into();
            fits.then(|| if c == 0 { (0, 0) } else { (b, ones(c as u32)) })
        };
        let highest = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
        Some(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
            Self::SMulHigh => ((i128::from(sa) * i128::from(sb)) >> width) as u64,
            Self::UDiv => a.checked_div(b)?,
            Self::SDiv => sa.checked_div(sb)? as u64,
            Self::UMod => a.checked_rem(b)?,
            Self::SMod => a.checked_rem(b).filter(|_| sa >= 0 && sb >= 0)?,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::ShiftLeft => a << shift?,
            Self::ShiftRight => a >> shift?,
            Self::ShiftRightArithmetic => (sa >> shift?) as u64,
            Self::UMin => a.min(b),
            Self::UMax => a.max(b),
            Self::SMin => sa.min(sb) as u64,
            Self::SMax => sa.max(sb) as u64,
            Self::Equal => (a == b).into(),
            Self::NotEqual => (a != b).into(),
            Self::ULess => (a < b).into(),
            Self::ULessEqual => (a <= b).into(),
            Self::SLess => (sa < sb).into(),
            Self::SLessEqual => (sa <= sb).into(),
            Self::ZeroExtend => a,
            Self::SignExtend => sa as u64,
            Self::Reverse => a.reverse_bits() >> (64 - width),
            Self::Count => a.count_ones().into(),
            Self::LowestBit => highest(a & a.wrapping_neg()),
            Self::UHighestBit => highest(a),
            Self::SHighestBit => highest((if sa < 0 { !sa } else { sa }) as u64),
            Self::Insert => field().map(|(at, mask)| a & !(mask << at) | (d & mask) << at)?,
            Self::UExtract => field().map(|(at, mask)| a >> at & mask)?,
            Self::SExtract => field().map(|(at, _)| match c {
                0 => 0,
                _ => signed(a >> at, c as u32) as u64,
            })?,
        })
    }

    /// Checks the operands of a division.
    pub fn check_division(self, a: Value, b: Value, width: u32) -> Result<(), Cause> {
        let is_signed = matches!(self, Self::SDiv | Self::SMod);
        let may_be_least = a == Value::Undefined || a == Value::Bits(1 << (width - 1));
        match b {
            Value::Undefined => Err(Cause::DivisionByUndefined),
            Value::Bits(0) => Err(Cause::DivisionByZero),
            Value::Bits(b) if is_signed && b == ones(width) && may_be_least => {
                Err(Cause::DivisionOverflow)
            }
            _ => Ok(()),
        }
    }

    /// Whether the true result of an addition, subtraction, product or left shift does not fit.
    pub fn wraps(self, a: u64, b: u64, width: u32, is_signed: bool) -> bool {
        let widen = |x: u64| if is_signed { i128::from(signed(x, width)) } else { x.into() };
        let whole = match self {
            Self::Add => Some(widen(a) + widen(b)),
            Self::Sub => Some(widen(a) - widen(b)),
            Self::Mul => widen(a).checked_mul(widen(b)),
            _ if b >= width.into() => return false,
            _ => widen(a).checked_mul(1 << b),
        };
        whole.is_none_or(|whole| whole != widen(whole as u64 & ones(width)))
    }
}
