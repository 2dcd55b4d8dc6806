//! Indices, members and swizzles, of values and of references.

use std::sync::Arc;

use super::{concretise, failure, folded};
use crate::error::{ensure, refuse};
use crate::program::Operation;
use crate::syntax::Handle;
use crate::types::{Length, Type, View};
use crate::{Phase, Result, Term, Value};

/// The type of the composite that `base` is, or leads to.
fn whole(base: &Term) -> &Type {
    base.ty.view().map_or(&base.ty, |view| &view.store)
}

/// The type of an access to a `part` of `base`.
fn accessed(base: &Term, part: Type) -> Type {
    match base.ty.view() {
        Some(view) => Type::Reference(Arc::new(View { store: part, ..*view })),
        None => part,
    }
}

/// `base[index]`, where `index` is a concrete integer.
pub fn index(at: Handle, mut base: Term, index: Term) -> Result<Term> {
    if index.phase != Phase::Constant {
        base = concretise(base);
    }
    let ty = whole(&base);
    let Some(part) = ty.part(0).filter(|_| !matches!(ty, Type::Struct(_))) else {
        refuse!(at, "{ty} cannot be indexed");
    };
    let (end, is_late) = (
        ty.parts().map_or(i128::MAX, i128::from),
        matches!(ty, Type::Array(_, Length::Override(..))),
    );
    let error =
        index.value.as_ref().map(Value::int).filter(|it| !(0..end).contains(it)).map(|it| {
            let phase = if is_late && it >= 0 { Phase::Override } else { index.phase };
            failure(at, phase, format!("the index {it} is out of the bounds of {ty}"))
        });
    let mut term = Term::new(at, accessed(&base, part), Operation::Index, vec![base, index]);
    term.error = term.error.or(error);
    Ok(folded(term, |values, _, _| Ok(values[0].part(values[1].int() as usize).clone())))
}

/// `base.name`. `load` reads a vector of which several components are named.
pub fn member(
    at: Handle,
    base: Term,
    name: &str,
    load: impl FnOnce(Term) -> Result<Term>,
) -> Result<Term> {
    let ty = whole(&base).clone();
    if let Type::Struct(it) = &ty
        && let Some(place) = it.members.iter().position(|it| *it.name == *name)
    {
        let ty = accessed(&base, it.members[place].ty.clone());
        let term = Term::new(at, ty, Operation::Member(place as u32), vec![base]);
        return Ok(folded(term, |values, _, _| Ok(values[0].part(place).clone())));
    }
    let Type::Vector(scalar, count) = ty else { refuse!(at, "{ty} has no member `{name}`") };
    let lanes = ["xyzw", "rgba"].into_iter().find_map(|letters| {
        let lane = |it| letters[..count.into()].find(it).map(|at| at as u32);
        name.chars().map(lane).collect::<Option<Vec<_>>>()
    });
    let lanes = lanes.unwrap_or_default();
    ensure!((1..=4).contains(&lanes.len()), at, "{ty} has no component `{name}`");
    if let [lane] = lanes[..] {
        return index(
            at,
            base,
            Term::exact(at, Type::U32, Phase::Constant, Value::Int(lane.into())),
        );
    }
    let term = Term::new(
        at,
        scalar.times(lanes.len() as u8),
        Operation::Swizzle(lanes.clone()),
        vec![load(base)?],
    );
    Ok(folded(term, |values, _, _| {
        Ok(lanes.iter().map(|&it| values[0].part(it as usize).clone()).collect())
    }))
}
