//! Writing the operation of an expression again, on other operands.

use isoshade_source::operation::Builtin::{self, *};
use isoshade_source::syntax::{Form, Unary};
use isoshade_source::types::Type;

use super::site::Value;

/// The operator or the built-in function of `whole`, applied to `operands`.
pub fn applied(whole: Value, operands: &[String]) -> Option<String> {
    Some(match (&whole.expr.form, operands) {
        (Form::Unary(it @ (Unary::Negate | Unary::Not | Unary::Complement)), [a]) => {
            format!("{}({a})", it.sign())
        }
        (Form::Binary(it), [a, b]) => format!("({a}) {} ({b})", it.sign()),
        _ => format!(
            "{}({})",
            Builtin::named(whole.predeclared_callee()?)?.name(),
            operands.join(", ")
        ),
    })
}

/// The operation of `whole`, if that works on each component by itself, with `change` made to each
/// operand that has components of its own or is spread over them.
pub fn on_components(whole: Value, change: impl Fn(Value) -> String) -> Option<String> {
    let (operands, function) =
        (whole.operands()?, whole.predeclared_callee().and_then(Builtin::named));
    let is_componentwise = match function {
        Some(
            All | Any | Dot | Cross | FaceForward | Reflect | Refract | Length | Distance
            | Normalize,
        ) => false,
        Some(it) => it.is_constant() && !it.name().to_lowercase().contains("pack"),
        None => !matches!(whole.expr.form, Form::Binary(it) if it.is_short_circuit()),
    };
    let changed =
        operands.len() - if matches!(function, Some(ExtractBits | InsertBits)) { 2 } else { 0 };
    let each = operands
        .iter()
        .enumerate()
        .map(|(at, &it)| if at < changed { change(it) } else { it.to_string() });
    let is_fit =
        is_componentwise && operands.iter().chain([&whole]).all(|it| it.component().is_some());
    is_fit.then(|| applied(whole, &Vec::from_iter(each)))?
}

/// The vector `whole`, with each component computed by itself.
pub fn by_components(whole: Value) -> Option<String> {
    let Type::Vector(_, lanes) = whole.ty else { return None };
    let one = |lane: char| {
        on_components(whole, |it| {
            if it.ty.parts().is_some() { format!("{it}.{lane}") } else { it.to_string() }
        })
    };
    let each: Vec<String> = "xyzw".chars().take(lanes.into()).map(one).collect::<Option<_>>()?;
    Some(format!("{}(({}))", whole.ty, each.join("), (")))
}
