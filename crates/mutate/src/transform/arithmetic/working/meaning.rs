//! What an operation yields. It shares no code with the judge, which checks it.

use std::cmp::Ordering;

use super::number::{Number, Real};
use crate::transform::kit::Operation::{self, Core, Extended};
use isoshade_spirv::{GlslStd450Op::*, Op::*, Scalar, signed};

/// The result of type `ty`, unless the instruction is not valid, or devices may differ on it.
pub fn work(op: Operation, ty: Scalar, operands: &[Number]) -> Option<Number> {
    let result = match (op, operands) {
        (Core(Select), &[Number::Bool(is_first), a, b]) if a.ty() == b.ty() => {
            Some(if is_first { a } else { b })
        }
        (_, [Number::Bool(_), ..]) => logic(op, operands).map(Number::Bool),
        (_, [Number::Integer(..), ..]) => on_integers(op, ty, operands),
        (_, [Number::Real(..), ..]) => on_reals(op, ty, operands),
        (_, []) => None,
    };
    result.filter(|it| it.ty() == ty)
}

fn logic(op: Operation, operands: &[Number]) -> Option<bool> {
    use Number::Bool;
    Some(match (op, operands) {
        (Core(LogicalNot), &[Bool(a)]) => !a,
        (Core(LogicalAnd), &[Bool(a), Bool(b)]) => a && b,
        (Core(LogicalOr), &[Bool(a), Bool(b)]) => a || b,
        (Core(LogicalEqual), &[Bool(a), Bool(b)]) => a == b,
        (Core(LogicalNotEqual), &[Bool(a), Bool(b)]) => a != b,
        _ => return None,
    })
}

fn on_integers(op: Operation, ty: Scalar, operands: &[Number]) -> Option<Number> {
    let (mut unsigned, mut with_sign) = (Vec::new(), Vec::new());
    for operand in operands {
        let &Number::Integer(ty, bits) = operand else { return None };
        unsigned.push(i128::from(bits));
        with_sign.push(i128::from(signed(bits, ty.bits())));
    }
    let first = operands[0].ty();
    let (width, is_unsigned) = (i128::from(first.bits()), matches!(ty, Scalar::Uint(_)));
    let is_one_type = operands.iter().all(|it| it.ty() == ty);
    let value = match (op, &unsigned[..], &with_sign[..]) {
        (Core(ConvertUToF), &[a], _) | (Core(ConvertSToF), _, &[a]) => {
            return Number::real(ty, Real::exact(a as f64, 1.0));
        }
        (Core(UConvert), &[a], _) if is_unsigned && ty.bits() != first.bits() => a,
        (Core(SConvert), _, &[a]) if ty.bits() != first.bits() => a,
        _ if ty != Scalar::Bool && ty.bits() != first.bits() => return None,
        (Core(ShiftLeftLogical), &[a, by], _) if by < width => a << by,
        (Core(ShiftRightLogical), &[a, by], _)
        | (Core(ShiftRightArithmetic), &[_, by], &[a, _])
            if by < width =>
        {
            a >> by
        }
        _ if operands.iter().any(|it| it.ty().bits() != first.bits()) => return None,
        (Core(IEqual), &[a, b], _) => return Some(Number::Bool(a == b)),
        (Core(INotEqual), &[a, b], _) => return Some(Number::Bool(a != b)),
        (Core(ULessThan | ULessThanEqual | UGreaterThan | UGreaterThanEqual), &[a, b], _)
        | (Core(SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual), _, &[a, b]) => {
            return compared(op, a.cmp(&b));
        }
        (Core(Bitcast), &[a], _) if ty != first => a,
        (Core(IAdd), &[a, b], _) => a + b,
        (Core(ISub), &[a, b], _) => a - b,
        (Core(IMul), &[a, b], _) => a.wrapping_mul(b),
        (Core(SNegate), &[a], _) => -a,
        (Core(UDiv), &[a, b], _) if is_unsigned && is_one_type => a.checked_div(b)?,
        (Core(UMod), &[a, b], _) if is_unsigned && is_one_type => a.checked_rem(b)?,
        (Core(SDiv), _, &[a, b]) => a.checked_div(b).filter(|&it| it < 1 << (width - 1))?,
        (Core(SRem | SMod), _, &[a, b]) if a >= 0 && b > 0 => a % b,
        (Core(Not), &[a], _) => !a,
        (Core(BitwiseAnd), &[a, b], _) => a & b,
        (Core(BitwiseOr), &[a, b], _) => a | b,
        (Core(BitwiseXor), &[a, b], _) => a ^ b,
        (Extended(SAbs), _, &[a]) => a.abs(),
        (Extended(SSign), _, &[a]) => a.signum(),
        (Extended(UMin), &[a, b], _) | (Extended(SMin), _, &[a, b]) => a.min(b),
        (Extended(UMax), &[a, b], _) | (Extended(SMax), _, &[a, b]) => a.max(b),
        (Extended(UClamp), &[a, low, high], _) | (Extended(SClamp), _, &[a, low, high])
            if low <= high =>
        {
            a.clamp(low, high)
        }
        // Vulkan has the rest for 32 bits only.
        _ if width != 32 => return None,
        (Core(BitCount), &[a], _) => a.count_ones().into(),
        (Core(BitReverse), &[a], _) if is_one_type => (a as u32).reverse_bits().into(),
        (Extended(FindILsb), &[a], _) => highest_bit(a & -a),
        (Extended(FindUMsb), &[a], _) => highest_bit(a),
        (Extended(FindSMsb), _, &[a]) => highest_bit(a.max(!a)),
        _ => return None,
    };
    Number::integer(ty, value)
}

fn highest_bit(number: i128) -> i128 {
    number.checked_ilog2().map_or(-1, i128::from)
}

fn compared(op: Operation, order: Ordering) -> Option<Number> {
    let Core(op) = op else { return None };
    Some(Number::Bool(match op {
        FOrdEqual | FUnordEqual => order.is_eq(),
        FOrdNotEqual | FUnordNotEqual => order.is_ne(),
        ULessThan | SLessThan | FOrdLessThan | FUnordLessThan => order.is_lt(),
        UGreaterThan | SGreaterThan | FOrdGreaterThan | FUnordGreaterThan => order.is_gt(),
        ULessThanEqual | SLessThanEqual | FOrdLessThanEqual | FUnordLessThanEqual => order.is_le(),
        UGreaterThanEqual | SGreaterThanEqual | FOrdGreaterThanEqual | FUnordGreaterThanEqual => {
            order.is_ge()
        }
        _ => return None,
    }))
}

fn on_reals(op: Operation, ty: Scalar, operands: &[Number]) -> Option<Number> {
    let first = operands[0].ty();
    let real = |it: &Number| match *it {
        Number::Real(ty, real) if ty == first => Some(real),
        _ => None,
    };
    let reals = operands.iter().map(real).collect::<Option<Vec<_>>>()?;
    let negated = |a: Real| Real { value: -a.value, ..a };
    let rounded = |a| Real { grain: 0.0, ..a };
    let result = match (op, &reals[..]) {
        (Core(FConvert), &[a]) if ty != first => a,
        (Core(ConvertFToS), &[a]) if ty.bits() > 8 => {
            return Number::integer(ty, a.exactly()? as i128);
        }
        (Core(ConvertFToU), &[a]) if matches!(ty, Scalar::Uint(16..)) && a.value >= 0.0 => {
            return Number::integer(ty, a.exactly()? as i128);
        }
        (_, &[a, b]) if ty == Scalar::Bool => {
            sum(a, b).exactly()?;
            return compared(op, a.value.partial_cmp(&b.value)?);
        }
        _ if ty != first => return None,
        (Core(FNegate), &[a]) => negated(a),
        (Core(FAdd), &[a, b]) => sum(a, b),
        (Core(FSub), &[a, b]) => sum(a, negated(b)),
        (Core(FMul), &[a, b]) => product(a, b),
        (Core(FDiv), &[a, b]) if b.exactly()?.abs() >= 0.25 => {
            rounded(product(a, Real::exact(b.value.recip(), 0.0)))
        }
        (Extended(Fma), &[a, b, c]) => rounded(sum(product(a, b), c)),
        (Extended(FMix), &[a, b, t]) => rounded(sum(a, product(sum(b, negated(a)), t))),
        _ => stepwise(op, &reals)?,
    };
    Number::real(ty, result)
}

fn sum(a: Real, b: Real) -> Real {
    Real { value: a.value + b.value, size: a.size + b.size, grain: a.grain.min(b.grain) }
}

fn product(a: Real, b: Real) -> Real {
    Real { value: a.value * b.value, size: a.size * b.size, grain: a.grain * b.grain }
}

/// An operation that chooses or rounds, and so takes only what is exact.
fn stepwise(op: Operation, operands: &[Real]) -> Option<Real> {
    let all = operands.iter().copied().fold(Real::exact(1.0, 1.0), sum);
    all.exactly()?;
    let value = match (op, &Vec::from_iter(operands.iter().map(|it| it.value))[..]) {
        (Extended(FAbs), &[a]) => a.abs(),
        (Extended(FSign), &[a]) => f64::from(i8::from(a > 0.0) - i8::from(a < 0.0)),
        (Extended(Floor), &[a]) => a.floor(),
        (Extended(Ceil), &[a]) => a.ceil(),
        (Extended(Trunc), &[a]) => a.trunc(),
        (Extended(RoundEven), &[a]) => a.round_ties_even(),
        (Extended(Fract), &[a]) => a - a.floor(),
        (Extended(FMin), &[a, b]) => a.min(b),
        (Extended(FMax), &[a, b]) => a.max(b),
        (Extended(FClamp), &[a, low, high]) if low <= high => a.clamp(low, high),
        (Extended(Step), &[edge, a]) => f64::from(u8::from(a >= edge)),
        _ => return None,
    };
    Some(Real { value, ..all })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(op: Operation, ty: Scalar, values: &[i64]) -> Option<Number> {
        work(op, ty, &Vec::from_iter(values.iter().map(|&it| Number::new(ty, it).unwrap())))
    }

    #[test]
    fn the_operation_says_how_bits_are_read_and_the_type_does_not() {
        let byte = Scalar::Uint(8);
        assert_eq!(of(Core(SDiv), byte, &[250, 2]), Number::new(byte, 253));
        assert_eq!(of(Core(UDiv), byte, &[250, 2]), Number::new(byte, 125));
        assert_eq!(
            of(Core(ShiftRightLogical), Scalar::I32, &[-1, 31]),
            Number::new(Scalar::I32, 1)
        );
    }

    #[test]
    fn what_vulkan_leaves_open_has_no_result() {
        let short = Scalar::Int(16);
        assert_eq!(of(Core(SDiv), short, &[-32768, -1]), None);
        assert_eq!(of(Core(SDiv), short, &[1, 0]), None);
        assert_eq!(of(Core(SRem), short, &[-7, 2]), None);
        assert_eq!(of(Core(ShiftLeftLogical), short, &[1, 16]), None);
        assert_eq!(of(Extended(SClamp), short, &[0, 1, -1]), None);
        let quotient = of(Core(FDiv), Scalar::F32, &[16, 8]).unwrap();
        assert_eq!(work(Extended(Floor), Scalar::F32, &[quotient]), None);
    }
}
