//! Conversions: automatic ones, those that are written, and `bitcast`.

use super::float::Floats;
use super::{Accuracy, Evaluated, folded};
use crate::error::ensure;
use crate::program::Operation;
use crate::syntax::Handle;
use crate::types::{Scalar, Type};
use crate::value::{convertible_range, float_limits, wrapped};
use crate::{Result, Term, Value};

/// `term` as a `ty`, where no conversion is written.
pub fn convert(term: Term, ty: &Type) -> Result<Term> {
    ensure!(term.ty.converts_to(ty), term.handle, "expected {ty}, found {}", term.ty);
    Ok(cast(term.handle, term, ty))
}

pub fn in_place(term: &mut Term, ty: &Type) -> Result<()> {
    if term.ty != *ty {
        *term = convert(std::mem::replace(term, Term::run_time(Type::Void)), ty)?;
    }
    Ok(())
}

/// `term` where it cannot be abstract.
pub fn concretise(term: Term) -> Term {
    if term.ty.is_abstract() { cast(term.handle, term.clone(), &term.ty.concrete()) } else { term }
}

/// `term` with each scalar converted to those of `ty`, which has its shape.
pub fn cast(at: Handle, mut term: Term, ty: &Type) -> Term {
    if term.ty == *ty {
        return Term { handle: at, ..term };
    }
    let is_to_float = matches!(ty.scalar(), Some(Scalar::Float(_)));
    if is_to_float && term.ty.scalar() == Some(Scalar::AbstractInt) {
        // No concrete integer need hold it.
        term = cast(at, term.clone(), &term.ty.with_scalar(Scalar::AbstractFloat));
    }
    let from = term.ty.clone();
    let term = Term::new(at, ty.clone(), Operation::Convert, vec![term]);
    folded(term, |values, to, accuracy| converted(values[0], &from, to, accuracy))
}

fn converted(value: &Value, from: &Type, to: &Type, accuracy: &mut Accuracy) -> Evaluated {
    let (&Type::Scalar(from), &Type::Scalar(to)) = (from, to) else {
        let types = |at| from.part(at).zip(to.part(at)).unwrap_or((Type::Void, Type::Void));
        let part = |(at, it)| converted(it, &types(at).0, &types(at).1, accuracy);
        return value.parts().iter().enumerate().map(part).collect();
    };
    Ok(match to {
        Scalar::Bool => {
            accuracy.is_exact &= !is_denormal(value, from);
            Value::Bool(value.is_true())
        }
        _ if to.is_float() => {
            accuracy.is_exact &= !is_denormal(value, from) || from.is_abstract();
            Value::Float(Floats { scalar: to, accuracy }.rounded(value.float())?)
        }
        _ if from.is_float() => {
            let (least, most) = convertible_range(from, to);
            Value::Int(value.float().clamp(least, most) as i128)
        }
        _ => match wrapped(value.int(), to) {
            other if other != value.int() && from.is_abstract() => {
                return Err(format!("{} does not fit in {to}", value.int()));
            }
            result => Value::Int(result),
        },
    })
}

fn is_denormal(value: &Value, scalar: Scalar) -> bool {
    scalar.is_float() && value.is_true() && value.float().abs() < float_limits(scalar).1
}

/// `bitcast<ty>(term)`. `observe` sees the operand once it is converted.
pub fn bitcast(at: Handle, term: Term, ty: &Type, observe: &mut dyn FnMut(&Term)) -> Result<Term> {
    let unsigned = term.ty.with_scalar(Scalar::U32);
    let is_unsigned = term.ty.scalar() == Some(Scalar::AbstractInt) && *ty == unsigned;
    let term = if is_unsigned { convert(term, &unsigned)? } else { concretise(term) };
    observe(&term);
    let numbers = |it: &Type| it.lanes().filter(|it| it.0 != Scalar::Bool);
    let width = |(scalar, lanes): (Scalar, u8)| scalar.bits() * u32::from(lanes);
    let pair = numbers(&term.ty).zip(numbers(ty)).filter(|&(a, b)| width(a) == width(b));
    let Some(((from, _), (to, lanes))) = pair else {
        crate::error::refuse!(at, "`bitcast` cannot make {ty} of {}", term.ty);
    };
    if term.ty == *ty {
        return Ok(Term { handle: at, ..term });
    }
    Ok(folded(Term::new(at, ty.clone(), Operation::Bitcast, vec![term]), |values, _, accuracy| {
        let bytes =
            |it: &Value| it.bits(from).to_le_bytes().into_iter().take(from.bits() as usize / 8);
        let bytes = Vec::from_iter(values[0].parts().iter().flat_map(bytes));
        let bits = |it: &[u8]| it.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte));
        let all: Value =
            bytes.chunks(to.bits() as usize / 8).map(|it| Value::of_bits(bits(it), to)).collect();
        if all.any(&|it| !it.float().is_finite()) {
            return Err("`bitcast` gives an infinity or a NaN".to_owned());
        }
        // A denormal may be flushed, and the sign of a zero lost.
        let is_small = |it: &Value, scalar: Scalar| {
            scalar.is_float() && it.any(&|it| it.float().abs() < float_limits(scalar).1)
        };
        accuracy.is_exact &= !is_small(values[0], from) && !is_small(&all, to);
        Ok(if lanes == 1 { all.part(0).clone() } else { all })
    }))
}
