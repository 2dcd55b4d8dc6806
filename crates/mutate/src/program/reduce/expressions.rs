//! Cutting expressions.

use isoshade_source::syntax::{Expr, Form, Part};
use isoshade_source::types::Type;
use isoshade_source::{Phase, Value};

use super::{Change, Subject, each, fresh_name, replacing, rewriting};
use crate::program::site::Site;

/// The most expressions within one that are tried in its place.
const MAX_OPERANDS: usize = 6;

/// `value` in few nodes.
fn spelt(value: &Value, ty: &Type) -> String {
    match (value.parts(), ty) {
        _ if ty.parts().is_some() && !ty.is_abstract() && *value == Value::zero(ty) => {
            format!("{ty}()")
        }
        ([first, rest @ ..], &Type::Vector(scalar, _))
            if !ty.is_abstract() && rest.iter().all(|it| it == first) =>
        {
            format!("{ty}({})", first.spelt(&Type::Scalar(scalar)))
        }
        _ => value.spelt(ty),
    }
}

/// The text of the one value that the expression at `site` has.
fn known(subject: &Subject, site: Site) -> Option<String> {
    let (expr, fact) =
        (site.expr().filter(|it| !matches!(it.form, Form::Literal(_)))?, site.fact()?);
    let value = fact.value.as_ref().or(subject.observed.get(&expr.handle))?;
    (fact.ty.traits().scalars <= 16).then(|| spelt(value, &fact.ty))
}

/// An expression becomes the value that it has.
pub fn observed(subject: &Subject, site: Site) -> Vec<Vec<Change>> {
    each(known(subject, site).and_then(|it| replacing(site.expr()?, &it)))
}

/// The same, behind a `let` or a `var`, so that what uses it is still evaluated at run time.
pub fn named(subject: &Subject, site: Site) -> Vec<Vec<Change>> {
    let cut = |keyword: &str| {
        let (value, host) = (site.value().filter(|it| it.phase == Phase::Run)?, site.rest.first()?);
        let name = fresh_name(site)?;
        let mut statement = host.clone();
        isoshade_source::syntax::PartMut::Statement(&mut statement).rewrite(&mut |part| {
            if let Some(it) = part.into_expr().filter(|it| it.handle == value.expr.handle) {
                (it.form, it.operands) = (Form::Name(name.as_str().into()), Vec::new());
            }
        });
        rewriting(host, &format!("{keyword} {name} = {}; {statement}", known(subject, site)?))
    };
    let is_worth_it =
        site.expr().is_some_and(|it| !it.operands.is_empty()) && known(subject, site).is_some();
    each(["let", "var"].into_iter().filter(|_| is_worth_it).filter_map(cut))
}

/// An expression becomes one, or else zero.
pub fn plain(_: &Subject, site: Site) -> Vec<Vec<Change>> {
    let Some(value) =
        site.any_value().filter(|it| !it.expr.arguments().is_empty() || it.phase == Phase::Run)
    else {
        return Vec::new();
    };
    let text = match value.ty {
        Type::Scalar(scalar) if scalar.is_float() => spelt(&Value::Float(1.0), &value.ty),
        Type::Scalar(scalar) => spelt(&Value::of_bits(1, scalar), &value.ty),
        _ => format!("{}()", value.ty),
    };
    each(replacing(value.expr, &text))
}

/// An expression becomes one within it, as it is or converted; or it becomes zero.
pub fn operands(_: &Subject, site: Site) -> Vec<Vec<Change>> {
    let Some(expr) = site.expr().filter(|it| !it.arguments().is_empty()) else { return Vec::new() };
    let inner = expr.arguments().iter().flat_map(|it| Part::Expr(it).expressions());
    let Some(ty) = site.fact().map(|it| &it.ty) else {
        // Nothing is known of a program that has an error.
        return each(expr.arguments().iter().map(|it| Change::Expr(expr.handle, it.clone())));
    };
    let fitted = |inner: &Expr| {
        let own = &site.fact_of(inner.handle)?.ty;
        match (own, ty) {
            _ if own == ty => Some(inner.to_string()),
            _ if inner.arguments().is_empty() => None,
            (Type::Scalar(_), Type::Scalar(_)) => Some(format!("{ty}({inner})")),
            (Type::Vector(scalar, _), Type::Scalar(to)) if scalar == to => {
                Some(format!("({inner}).x"))
            }
            (Type::Scalar(scalar), Type::Vector(to, _)) if scalar == to => {
                Some(format!("{ty}({inner})"))
            }
            _ => None,
        }
    };
    let zero =
        site.any_value().filter(|_| ty.traits().scalars <= 64).map(|_| spelt(&Value::zero(ty), ty));
    each(
        inner
            .filter_map(fitted)
            .take(MAX_OPERANDS)
            .chain(zero)
            .filter_map(|it| replacing(expr, &it)),
    )
}
