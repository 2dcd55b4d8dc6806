//! Operators, built-in functions and constructors: their types, and their values on constants.
//!
//! Each makes a [`Term`] of terms, and needs no program around it. Arguments that do not fit are an
//! `Err`. A constant that has no value is the term's [`error`](Term::error), since `&&` may skip it.

mod access;
mod construct;
mod convert;
mod float;
mod integer;
mod literal;
mod overload;
mod restriction;
mod table;
mod texture;

use std::fmt;

pub use access::{index, member};
pub use construct::{Constructor, construct};
pub use convert::{bitcast, concretise, convert};
pub(crate) use literal::is_just_too_large;
pub use literal::literal;
pub use overload::Overload;
pub use table::Builtin;
pub(crate) use texture::texture;
pub use texture::{Argument, TextureCall, TextureFunction};

use crate::program::Operation;
use crate::syntax::{Binary, Handle, Unary};
use crate::types::{Scalar, Type};
use crate::{Error, ErrorKind, Phase, Result, Term, Value};

/// An operator or a built-in function whose overloads are in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Unary(Unary),
    Binary(Binary),
    Builtin(Builtin),
}

impl fmt::Display for Callee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unary(it) => it.sign(),
            Self::Binary(it) => it.sign(),
            Self::Builtin(it) => it.name(),
        })
    }
}

/// A value, or why there is none.
type Evaluated = std::result::Result<Value, String>;

/// Whether all that went into a value was computed without rounding.
struct Accuracy {
    is_exact: bool,
}

/// The term that applies `callee` to `arguments`. `observe` sees each once it is converted.
pub fn apply(
    callee: Callee,
    at: Handle,
    mut arguments: Vec<Term>,
    observe: &mut dyn FnMut(&Term),
) -> Result<Term> {
    let (scalar, parameters, mut ty) = overload::resolve(callee, at, &arguments)?;
    for (argument, parameter) in arguments.iter_mut().zip(&parameters) {
        convert::in_place(argument, parameter)?;
        observe(argument);
    }
    let operation = match callee {
        Callee::Unary(it) => Operation::Unary(it),
        Callee::Binary(it) if it.is_short_circuit() && decides(it, &arguments[0]) => {
            let (left, right) = (&arguments[0], &arguments[1]);
            if right.phase < Phase::Run {
                let value = Value::Bool(it == Binary::Or);
                return Ok(Term::exact(at, ty, left.phase.max(right.phase), value));
            }
            arguments[1].error = None;
            Operation::Binary(it)
        }
        Callee::Binary(it) => Operation::Binary(it),
        Callee::Builtin(function) => {
            if matches!(function, Builtin::Frexp | Builtin::Modf) {
                ty = Type::split(function == Builtin::Frexp, &ty);
            }
            Operation::Builtin { function, must_be_uniform: false }
        }
    };
    let mut term = Term::new(at, ty, operation, arguments);
    if term.error.is_none() {
        let broken = restriction::broken(callee, scalar, &term.operands);
        term.error = broken.map(|(phase, why)| failure(at, phase, why));
    }
    if matches!(callee, Callee::Builtin(it) if !it.is_constant()) {
        return Ok(term);
    }
    Ok(folded(term, |values, ty, accuracy| match scalar.is_float() {
        true => float::evaluate(callee, scalar, values, ty, accuracy),
        false => integer::evaluate(callee, scalar, values, ty),
    }))
}

/// Whether the left operand of `&&` or `||` is known to be the result.
fn decides(operator: Binary, left: &Term) -> bool {
    left.is_exact() && left.value == Some(Value::Bool(operator == Binary::Or))
}

fn failure(at: Handle, phase: Phase, why: String) -> std::sync::Arc<Error> {
    let kind = if phase == Phase::Constant { ErrorKind::Constant } else { ErrorKind::Override };
    kind.at(at, why).into()
}

/// `term` with its phase and its value, if no operand waits for a run. Where that value is exact, the
/// term is nothing else.
fn folded(
    mut term: Term,
    evaluate: impl FnOnce(&[&Value], &Type, &mut Accuracy) -> Evaluated,
) -> Term {
    term.phase = term.operands.iter().map(|it| it.phase).max().unwrap_or(Phase::Constant);
    if term.phase == Phase::Run || term.error.is_some() {
        return term;
    }
    let values: Option<Vec<&Value>> = term.operands.iter().map(|it| it.value.as_ref()).collect();
    let Some(values) = values else { return term };
    let mut accuracy = Accuracy { is_exact: term.operands.iter().all(Term::is_exact) };
    match evaluate(&values, &term.ty, &mut accuracy) {
        Ok(value) if accuracy.is_exact || is_beyond_singles(&term, &value) => {
            let exact = Term::exact(term.handle, term.ty.clone(), term.phase, value);
            return match is_portable(&term) {
                true => Term { height: term.height, folded: Some(term.into()), ..exact },
                false => exact,
            };
        }
        Ok(value) => term.value = Some(value),
        Err(why) => term.error = Some(failure(term.handle, term.phase, why)),
    }
    term
}

/// Whether an operation whose value is exact is worth keeping, and is as exact in GLSL and HLSL.
fn is_portable(term: &Term) -> bool {
    const MAX_HEIGHT: u32 = 5;
    let types = || term.operands.iter().chain([term]).map(|it| &it.ty);
    let has_floats = types().any(|it| it.scalar().is_some_and(Scalar::is_float));
    let fits = match &term.operation {
        Operation::Construct => term.operands.iter().any(|it| it.folded.is_some()),
        Operation::Binary(Binary::Divide | Binary::Remainder) | Operation::Bitcast => !has_floats,
        Operation::Builtin { function, .. } => function.is_exact(),
        _ => true,
    };
    fits && term.height <= MAX_HEIGHT && !types().any(Type::is_abstract)
}

/// Abstract floats that are not exact are lowered as `f32`, whose precision is the least that they
/// may have. Where that cannot hold an operand or the `value`, 64-bit arithmetic stands as exact.
fn is_beyond_singles(term: &Term, value: &Value) -> bool {
    let is_beyond = |it: &Value| it.is_true() && !(it.float() as f32).is_normal();
    let is_abstract = |it: &Term| it.ty.scalar() == Some(Scalar::AbstractFloat);
    let operands =
        term.operands.iter().filter(|it| is_abstract(it)).filter_map(|it| it.value.as_ref());
    !matches!(term.operation, Operation::Convert)
        && operands.chain(is_abstract(term).then_some(value)).any(|it| it.any(&is_beyond))
}

/// Applies `scalar` to each component of a result of the type `ty`. A scalar operand stands for each.
fn componentwise(
    values: &[&Value],
    ty: &Type,
    scalar: &mut dyn FnMut(&[&Value]) -> Evaluated,
) -> Evaluated {
    let Some((count, part)) = ty.parts().zip(ty.part(0)) else { return scalar(values) };
    let each = (0..count as usize).map(|at| {
        let parts = smallvec::SmallVec::<[_; 4]>::from_iter(values.iter().map(|it| it.part(at)));
        componentwise(&parts, &part, scalar)
    });
    each.collect()
}

/// The result of a comparison, if `operator` is one.
fn compared<T: PartialOrd>(operator: Binary, a: T, b: T) -> Option<Value> {
    Some(Value::Bool(match operator {
        Binary::Less => a < b,
        Binary::LessEqual => a <= b,
        Binary::Greater => a > b,
        Binary::GreaterEqual => a >= b,
        Binary::Equal => a == b,
        Binary::NotEqual => a != b,
        _ => return None,
    }))
}
