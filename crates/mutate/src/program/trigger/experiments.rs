//! The changes at one site that show what a failure needs.

use isoshade_source::syntax::{Action, Form, Part, Statement};
use isoshade_source::types::{Scalar, Type};

use crate::program::construct::{applied, by_components};
use crate::program::edit::Edit;
use crate::program::site::{Piece, Site, Value};

/// What is tried in the place of an operation.
pub const OPERATORS: [&str; 9] = ["+", "*", "^", "-", "|", "%", ">>", "/", "&"];

/// The same for a comparison.
pub const COMPARISONS: [&str; 6] = ["<", "==", ">=", "!=", ">", "<="];

pub fn take_out(site: Site, edit: &mut Edit) -> Option<()> {
    match site.part {
        Part::Expr(expr) if let Some(value) = site.any_value() => {
            edit.replace(expr, &stand_in(value))
        }
        Part::Expr(expr) => match site.fact()? {
            fact if let Some(value) = &fact.value => edit.replace(expr, &value.spelt(&fact.ty)),
            fact if fact.ty == Type::Void => {
                edit.set_action(site.parent.handle()?, Action::Filler("".into()))
            }
            _ => edit.replace(expr, &Piece(expr.arguments().first()?.handle).to_string()),
        },
        Part::Variable(variable) => {
            let zero = edit.expression(&format!("{}()", site.fact()?.ty))?;
            edit.change_variable(variable.handle, |it| it.value = Some(zero))
        }
        Part::Field(field) => edit.change(field.handle, |part| {
            let isoshade_source::syntax::PartMut::Field(it) = part else { return None };
            it.attributes.retain(|it| !matches!(&*it.name, "align" | "size"));
            Some(())
        }),
        Part::Statement(Statement { handle, action: Action::Assign { value, .. }, .. }) => {
            let value = edit.expression(&Piece(value.handle).to_string())?;
            edit.set_action(*handle, Action::Assign { target: None, operator: None, value })
        }
        _ => edit.set_action(site.part.handle()?, Action::Filler("".into())),
    }
}

/// What takes the place of an operation: its value if that is known, or else an operand, or else a constant.
fn stand_in(value: Value) -> String {
    let ty = &value.ty;
    let same = || {
        value
            .expr
            .arguments()
            .iter()
            .filter_map(|it| value.other(it))
            .filter(|it| it.ty == *ty)
            .max_by_key(|it| it.phase)
    };
    match (&value.value, same()) {
        (Some(known), _) => known.spelt(ty),
        (None, Some(operand)) if operand.phase == value.phase => operand.to_string(),
        // A zero might be a divisor.
        _ if let Some((scalar, _)) = ty.lanes() => format!("{ty}({scalar}(1))"),
        _ => format!("{ty}()"),
    }
}

/// The operation at `site` on the other kind of integer, or on `f32`s in the place of `f16`s.
pub fn on_other_type(site: Site, edit: &mut Edit) -> Option<()> {
    let whole = site.any_value()?;
    let operands = whole.operands()?;
    let own = operands.first()?.ty.scalar()?;
    let other = match own {
        Scalar::I32 => Scalar::U32,
        Scalar::U32 => Scalar::I32,
        Scalar::F16 => Scalar::F32,
        _ => return None,
    };
    let counts = match (&whole.expr.form, whole.predeclared_callee()) {
        (Form::Binary(it), _) if it.is_shift() => 1,
        (_, Some("extractBits" | "insertBits")) => 2,
        _ => 0,
    };
    let each = operands.iter().enumerate().map(|(at, it)| {
        match it.ty.scalar() == Some(own) && at + counts < operands.len() {
            true => format!("{}({it})", it.ty.with_scalar(other)),
            false => it.to_string(),
        }
    });
    edit.replace(whole.expr, &format!("{}({})", whole.ty, applied(whole, &Vec::from_iter(each))?))
}

/// `a = a + b` in the place of `a += b`.
pub fn expand(site: Site, edit: &mut Edit) -> Option<()> {
    let Action::Assign { target: Some(target), operator: Some(operator), value } =
        &site.statement()?.action
    else {
        return None;
    };
    let [target, value] = [target, value].map(|it| Piece(it.handle));
    edit.replace_statement(
        site.statement()?,
        &format!("{target} = {target} {} ({value});", operator.sign()),
    )
}

pub fn on_scalars(site: Site, edit: &mut Edit) -> Option<()> {
    let whole = site.any_value()?;
    edit.replace(whole.expr, &by_components(whole)?)
}

/// The operation at `site`, on a first operand that only a run tells.
pub fn at_run_time(site: Site, edit: &mut Edit) -> Option<()> {
    let (whole, name) = (site.value()?, format!("late{}", Piece(site.part.handle()?)));
    let mut operands = Vec::from_iter(whole.operands()?.iter().map(Value::to_string));
    let ty = &whole.operands()?.first()?.ty.clone();
    edit.declare(&format!("fn {name}(it: {ty}) -> {ty} {{ return it; }}"))?;
    operands[0] = format!("{name}({})", operands[0]);
    edit.replace(whole.expr, &applied(whole, &operands)?)
}

/// `operator` in the place of the operation at `site`. Of a call's operands it takes the first and the last
/// that have the result's type.
pub fn with_operator(operator: &str, site: Site, edit: &mut Edit) -> Option<()> {
    if let Some(it @ Statement { action: Action::Assign { target, value, .. }, .. }) =
        site.statement()
    {
        let [target, value] = [target.as_ref()?, value].map(|it| Piece(it.handle));
        return edit.replace_statement(it, &format!("{target} {operator}= {value};"));
    }
    let whole = site.any_value()?;
    let mut operands = whole.operands()?;
    operands.retain(|it| it.ty == whole.ty || whole.binary().is_some());
    edit.replace(whole.expr, &format!("({}) {operator} ({})", operands.first()?, operands.last()?))
}
