//! Constructors.

use super::convert::{cast, in_place};
use super::folded;
use super::overload::listed;
use crate::error::{ensure, over_limit, refuse};
use crate::program::Operation;
use crate::syntax::Handle;
use crate::types::{Length, Scalar, Type};
use crate::{Phase, Result, Term, Value};

/// The most scalars in a constant.
const MAX_SCALARS: u64 = 1 << 16;

/// What a constructor is called by.
#[derive(Clone, Debug)]
pub enum Constructor {
    /// A whole type.
    Of(Type),
    /// `vecN` or `matCxR`: this shape, with a scalar that the arguments decide.
    Like(Type),
    /// `array`, whose element and length the arguments decide.
    Array,
}

/// The term that `constructor` makes of `arguments`. `observe` sees each once it is converted.
pub fn construct(
    constructor: Constructor,
    at: Handle,
    mut arguments: Vec<Term>,
    observe: &mut dyn FnMut(&Term),
) -> Result<Term> {
    let Some(ty) = inferred(constructor, &arguments) else {
        refuse!(at, "no type can be made of {}", listed(&arguments));
    };
    ensure!(ty.is_constructible(), at, "a value of the type {ty} cannot be made");
    if ty.traits().scalars > MAX_SCALARS && arguments.iter().all(|it| it.phase < Phase::Run) {
        return Err(over_limit(at, "the number of scalars in a constant", MAX_SCALARS));
    }
    let is_numeric = matches!(ty, Type::Scalar(_) | Type::Vector(..) | Type::Matrix { .. });
    match (&arguments[..], ty.scalar()) {
        ([], _) => return Ok(Term::exact(at, ty.clone(), Phase::Constant, Value::zero(&ty))),
        ([only], Some(scalar)) if is_numeric && only.ty.with_scalar(scalar) == ty => {
            return Ok(cast(at, arguments.remove(0), &ty));
        }
        _ => {}
    }
    let Some(parameters) = parameters(&ty, &arguments) else {
        refuse!(at, "{ty} cannot be made of {}", listed(&arguments));
    };
    for (argument, parameter) in arguments.iter_mut().zip(&parameters) {
        in_place(argument, parameter)?;
        observe(argument);
    }
    Ok(folded(Term::new(at, ty, Operation::Construct, arguments), |values, ty, _| {
        let all = values.iter().copied().cloned();
        Ok(match *ty {
            Type::Vector(_, lanes) => values
                .iter()
                .flat_map(|it| it.parts())
                .cycle()
                .take(lanes.into())
                .cloned()
                .collect(),
            Type::Matrix { columns, rows, .. } if values.len() > columns.into() => {
                Vec::from_iter(all)
                    .chunks(rows.into())
                    .map(|it| Value::Composite(it.into()))
                    .collect()
            }
            _ => all.collect(),
        })
    }))
}

fn inferred(constructor: Constructor, arguments: &[Term]) -> Option<Type> {
    match constructor {
        Constructor::Of(ty) => Some(ty),
        Constructor::Like(shape) => {
            let least = match shape {
                Type::Matrix { .. } if arguments.is_empty() => return None,
                Type::Matrix { .. } => Some(Scalar::AbstractFloat),
                _ => arguments.is_empty().then_some(Scalar::AbstractInt),
            };
            let scalars: Vec<_> = arguments
                .iter()
                .map(|it| it.ty.scalar())
                .chain(least.map(Some))
                .collect::<Option<_>>()?;
            let common = scalars.iter().find(|&&to| scalars.iter().all(|it| it.converts_to(to)))?;
            Some(shape.with_scalar(*common))
        }
        Constructor::Array => {
            let wider =
                |a: &'_ Type, b: &'_ Type| if a.converts_to(b) { b.clone() } else { a.clone() };
            let common =
                arguments.iter().fold(arguments.first()?.ty.clone(), |all, it| wider(&all, &it.ty));
            Some(Type::Array(common.into(), Length::Fixed(arguments.len() as u32)))
        }
    }
}

/// The types that `arguments` must have as the parts of a `ty`, if there are as many as it takes.
fn parameters(ty: &Type, arguments: &[Term]) -> Option<Vec<Type>> {
    let count = arguments.len();
    match *ty {
        Type::Vector(scalar, lanes) => {
            let each: Vec<u8> =
                arguments.iter().map(|it| Some(it.ty.lanes()?.1)).collect::<Option<_>>()?;
            let total: usize = each.iter().map(|&it| usize::from(it)).sum();
            (total == 1 || total == lanes.into())
                .then(|| each.iter().map(|&it| scalar.times(it)).collect())
        }
        Type::Matrix { scalar, columns, rows } if count == usize::from(columns * rows) => {
            Some(vec![Type::Scalar(scalar); count])
        }
        _ if ty.parts()? as usize == count => (0..count).map(|at| ty.part(at)).collect(),
        _ => None,
    }
}
