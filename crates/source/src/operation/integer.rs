//! The values of operations on constant integers and booleans.

use super::{Builtin, Callee, Evaluated, compared, componentwise};
use crate::Value;
use crate::syntax::{Binary, Unary};
use crate::types::{Scalar, Type};
use crate::value::{range, wrapped};

/// The result, of the type `ty`, of `callee` on `values` of `scalar`.
pub fn evaluate(callee: Callee, scalar: Scalar, values: &[&Value], ty: &Type) -> Evaluated {
    let parts = |at: usize| values[at].parts().iter().map(Value::int);
    let bytes = |at: usize, byte| (0..4).map(move |it| wrapped(values[at].int() >> (8 * it), byte));
    let packed = |(least, most): (i128, i128)| {
        Value::Int(
            parts(0).zip(0..).map(|(it, at)| (it.clamp(least, most) & 0xff) << (8 * at)).sum(),
        )
    };
    let (signed, unsigned) = (Scalar::Int(8), Scalar::Uint(8));
    let dot = |byte| Value::Int(bytes(0, byte).zip(bytes(1, byte)).map(|(a, b)| a * b).sum());
    Ok(match callee {
        Callee::Builtin(Builtin::All) => Value::Bool(parts(0).all(|it| it != 0)),
        Callee::Builtin(Builtin::Any) => Value::Bool(parts(0).any(|it| it != 0)),
        Callee::Builtin(Builtin::Dot) => {
            let add = |sum: i128, (a, b): (i128, i128)| {
                fitted(sum + fitted(a.wrapping_mul(b), scalar)?, scalar)
            };
            Value::Int(parts(0).zip(parts(1)).try_fold(0, add)?)
        }
        Callee::Builtin(Builtin::Dot4U8Packed) => dot(unsigned),
        Callee::Builtin(Builtin::Dot4I8Packed) => dot(signed),
        Callee::Builtin(Builtin::Pack4xI8 | Builtin::Pack4xU8) => packed((i128::MIN, i128::MAX)),
        Callee::Builtin(Builtin::Pack4xI8Clamp) => packed(range(signed)),
        Callee::Builtin(Builtin::Pack4xU8Clamp) => packed(range(unsigned)),
        Callee::Builtin(Builtin::Unpack4xI8) => bytes(0, signed).map(Value::Int).collect(),
        Callee::Builtin(Builtin::Unpack4xU8) => bytes(0, unsigned).map(Value::Int).collect(),
        _ => return componentwise(values, ty, &mut |values| component(callee, scalar, values)),
    })
}

/// A concrete integer wraps around, and an abstract one must fit.
fn fitted(value: i128, scalar: Scalar) -> Result<i128, String> {
    match wrapped(value, scalar) {
        other if other != value && scalar.is_abstract() => Err(overflow(scalar)),
        fitted => Ok(fitted),
    }
}

fn overflow(scalar: Scalar) -> String {
    format!("the result does not fit in {scalar}")
}

fn component(callee: Callee, scalar: Scalar, values: &[&Value]) -> Evaluated {
    let [a, b, c, d] = std::array::from_fn(|at| values.get(at).map_or(0, |it| it.int()));
    let result = match callee {
        Callee::Binary(it) if let Some(result) = compared(it, a, b) => return Ok(result),
        Callee::Binary(operator) => binary(operator, scalar, a, b)?,
        Callee::Unary(Unary::Negate) => -a,
        Callee::Unary(Unary::Not) => a ^ 1,
        Callee::Unary(_) => !a,
        Callee::Builtin(function) => builtin(function, scalar, [a, b, c, d]),
    };
    Ok(if scalar == Scalar::Bool {
        Value::Bool(result != 0)
    } else {
        Value::Int(fitted(result, scalar)?)
    })
}

/// A zero divisor and a wide shift of a concrete type have been refused already.
fn binary(operator: Binary, scalar: Scalar, a: i128, b: i128) -> Result<i128, String> {
    let whole = |it: i128| if wrapped(it, scalar) == it { Ok(it) } else { Err(overflow(scalar)) };
    Ok(match operator {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a.wrapping_mul(b),
        Binary::Divide => whole(a / b)?,
        Binary::Remainder => whole(a / b).map(|_| a % b)?,
        Binary::ShiftLeft => whole(a << b.min(64))?,
        Binary::ShiftRight => a >> b.min(127),
        Binary::BitAnd | Binary::And => a & b,
        Binary::BitOr | Binary::Or => a | b,
        _ => a ^ b,
    })
}

fn builtin(function: Builtin, scalar: Scalar, [a, b, c, d]: [i128; 4]) -> i128 {
    let width = scalar.bits();
    let bits = |it: i128| wrapped(it, Scalar::Uint(width as u8)) as u128;
    let length = |it: i128| i128::from(128 - bits(it).leading_zeros());
    match function {
        Builtin::Select => {
            if c != 0 {
                b
            } else {
                a
            }
        }
        Builtin::Abs => wrapped(a.abs(), scalar),
        Builtin::Clamp => a.max(b).min(c),
        Builtin::Max => a.max(b),
        Builtin::Min => a.min(b),
        Builtin::Sign => a.signum(),
        Builtin::CountLeadingZeros => i128::from(width) - length(a),
        Builtin::CountOneBits => bits(a).count_ones().into(),
        Builtin::CountTrailingZeros => bits(a).trailing_zeros().min(width).into(),
        Builtin::FirstLeadingBit => length(if a < 0 { !a } else { a }) - 1,
        Builtin::FirstTrailingBit => {
            if a == 0 {
                -1
            } else {
                a.trailing_zeros().into()
            }
        }
        Builtin::ReverseBits => (bits(a).reverse_bits() >> (128 - width)) as i128,
        Builtin::ExtractBits if c == 0 => 0,
        Builtin::ExtractBits if scalar.is_signed() => wrapped(a >> b, Scalar::Int(c as u8)),
        Builtin::ExtractBits => wrapped(a >> b, Scalar::Uint(c as u8)),
        Builtin::InsertBits => {
            let mask = ((1 << d) - 1) << c;
            a & !mask | b << c & mask
        }
        _ => unreachable!("`{}` has no overload for each integer", function.name()),
    }
}
