//! Putting what a name stands for in its place.

use isoshade_source::syntax::{Action, Declaration, Expr, Form, Keyword, Part, PartMut, Statement};

use super::{Change, Subject, rewriting};
use crate::program::site::Site;

/// A value or an alias goes, and each use of it becomes what it stood for.
pub fn values(_: &Subject, site: Site) -> Vec<Vec<Change>> {
    let (declaration, meaning) = match site.part {
        Part::Declaration(Declaration::Alias { handle, ty, .. }) => (*handle, Some(ty.clone())),
        Part::Variable(it)
            if it.keyword == Keyword::Var && it.value.is_none() && it.attributes.is_empty() =>
        {
            let zero = |ty: &Expr| Expr {
                handle: super::NEW,
                form: Form::Call,
                operands: vec![ty.clone()],
            };
            (it.handle, it.ty.as_ref().map(zero))
        }
        Part::Variable(it) => (it.handle, it.value.clone()),
        _ => return Vec::new(),
    };
    let (Some(meaning), uses) = (meaning, site.uses(declaration)) else { return Vec::new() };
    let holder = if let Part::Statement(it) = site.parent { it.handle } else { declaration };
    let changes = uses
        .iter()
        .map(|it| Change::Expr(it.handle, meaning.clone()))
        .chain([Change::Remove(holder)]);
    Vec::from_iter((!uses.is_empty()).then(|| changes.collect()))
}

/// The body of a function takes the place of its only call, and the function goes.
pub fn calls(_: &Subject, site: Site) -> Vec<Vec<Change>> {
    Vec::from_iter(inlined(site))
}

fn inlined(site: Site) -> Option<Vec<Change>> {
    let (call, host) = (site.expr().filter(|it| it.form == Form::Call)?, site.rest.first()?);
    let declaration = *site.draft.program.declarations.get(&call.operands[0].handle)?;
    let function = site.draft.tree.functions().find(|it| it.handle == declaration)?;
    let (body, result) = match &function.body.statements[..] {
        [body @ .., Statement { action: Action::Return(result), .. }] => (body, result.as_ref()),
        body => (body, None),
    };
    let arguments = function.parameters.iter().zip(call.arguments());
    let mut text = String::from_iter(
        arguments.map(|(it, value)| format!("let {}: {} = {value};", it.name, it.ty)),
    );
    text.extend(body.iter().map(Statement::to_string));
    if !matches!(&host.action, Action::Call(it) if it.handle == call.handle) {
        let (mut rest, result) = (host.clone(), result?);
        PartMut::Statement(&mut rest).rewrite(&mut |part| {
            part.into_expr()
                .filter(|it| it.handle == call.handle)
                .into_iter()
                .for_each(|it| *it = result.clone());
        });
        text += &rest.to_string();
    } else if let Some(result) = result {
        text += &format!("_ = {result};");
    }
    let removal = (site.uses(declaration).len() == 1).then_some(Change::Remove(declaration));
    Some([rewriting(host, &text)?].into_iter().chain(removal).collect())
}
