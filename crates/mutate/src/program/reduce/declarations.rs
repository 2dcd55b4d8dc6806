//! Cutting declarations, members, parameters and attributes.

use isoshade_source::syntax::{Action, Declaration, Expr, Field, Form, Keyword, Name, Part};

use super::{Change, Subject, each, replacing, rewriting};
use crate::program::site::Site;

/// Whether any identifier is `name`. That holds for a program with an error too.
fn is_named(site: Site, name: &Name) -> bool {
    site.draft
        .tree
        .part()
        .any(|it| matches!(it, Part::Expr(Expr { form: Form::Name(own), .. }) if own == name))
}

/// What nothing names goes, and so does every entry point but the shader's own.
pub fn unused(subject: &Subject, site: Site) -> Vec<Vec<Change>> {
    let (name, handle) = match (site.part, site.parent) {
        (Part::Statement(_), _) => {
            (site.local().map(|it| &it.1.name), site.local().map(|it| it.0.handle))
        }
        (Part::Variable(it), Part::Declaration(_)) => (Some(&it.name), Some(it.handle)),
        (Part::Declaration(it), _) => (it.name(), Some(it.handle())),
        _ => (None, None),
    };
    let is_run = |it: &Name| **it == *subject.shader.entry && subject.shader.error().is_none();
    let is_needed = name.is_some_and(|it| is_named(site, it) || is_run(it));
    each(handle.filter(|_| !is_needed).map(Change::Remove))
}

/// A member or a parameter goes, with its argument in each call; or a function loses its result.
pub fn fields(_: &Subject, site: Site) -> Vec<Vec<Change>> {
    let (Part::Field(field), Part::Declaration(owner)) = (site.part, site.parent) else {
        return Vec::new();
    };
    let all: &[Field] = match owner {
        Declaration::Struct { members, .. } => members,
        Declaration::Function(function) => &function.parameters,
        _ => &[],
    };
    let mut changes = vec![Change::Remove(field.handle)];
    match all.iter().position(|it| it.handle == field.handle) {
        Some(at) => {
            let calls = site
                .draft
                .tree
                .part()
                .expressions()
                .into_iter()
                .filter(|it| it.form == Form::Call && it.name() == owner.name());
            changes.extend(
                calls.filter_map(|it| it.arguments().get(at)).map(|it| Change::Remove(it.handle)),
            );
        }
        None => {
            changes.extend(Part::Declaration(owner).statements().into_iter().filter_map(|it| {
                match &it.action {
                    Action::Return(Some(value)) if value.arguments().is_empty() => {
                        rewriting(it, "")
                    }
                    Action::Return(Some(value)) => rewriting(it, &format!("_ = {value};")),
                    _ => None,
                }
            }))
        }
    }
    vec![changes]
}

/// What need not be written goes: parentheses, attributes, directives, types, first values, and invocations.
pub fn trimmings(_: &Subject, site: Site) -> Vec<Vec<Change>> {
    let mut all = Vec::new();
    let is_first =
        site.draft.tree.declarations.first().map(Declaration::handle) == site.part.handle();
    let mut attributes = Vec::from_iter(site.draft.tree.directives.iter().filter(|_| is_first));
    site.part.each_child(&mut |part| {
        attributes.extend(if let Part::Attributes(all) = part { &all[..] } else { &[] })
    });
    for attribute in attributes {
        match &*attribute.name {
            "workgroup_size" => {
                all.extend(attribute.arguments.iter().filter_map(|it| replacing(it, "1")))
            }
            "binding" | "builtin" | "compute" | "fragment" | "group" | "location" | "vertex" => {}
            _ => all.push(Change::Remove(attribute.handle)),
        }
    }
    match site.part {
        Part::Expr(Expr { handle, form: Form::Parentheses, operands }) => {
            all.push(Change::Expr(*handle, operands[0].bare().clone()))
        }
        Part::Variable(it) if let (Some(ty), Some(value)) = (&it.ty, &it.value) => {
            all.push(Change::Remove(if it.keyword == Keyword::Var && !it.template.is_empty() {
                value.handle
            } else {
                ty.handle
            }));
        }
        _ => {}
    }
    each(all)
}
