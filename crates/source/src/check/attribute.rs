//! Attributes in general, and diagnostic filters.

use rustc_hash::FxHashMap;

use super::Checker;
use crate::error::{ensure, over_limit, refuse};
use crate::syntax::{Attribute, Expr, Form};
use crate::types::Type;
use crate::{ErrorKind, Feature, Result};

/// Those that make a parameter, a result or a member an input or an output.
pub const PORT_ATTRIBUTES: &[&str] =
    &["blend_src", "builtin", "interpolate", "invariant", "location"];

/// The most attributes of one thing.
const MAX_ATTRIBUTES: usize = 64;

/// Attributes of extensions that are not read.
const FOREIGN: [&str; 5] = ["coherent", "early_depth_test", "mesh", "task", "volatile"];

/// Whether each rule that can be filtered is no error here.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filters {
    pub lets_derivatives_diverge: bool,
    pub lets_subgroups_diverge: bool,
}

/// Refuses an attribute that is not among `names`, is there twice, or has too many or too few arguments.
pub fn only(attributes: &[Attribute], names: &[&str]) -> Result<()> {
    for (at, Attribute { handle, name, arguments }) in attributes.iter().enumerate() {
        if at == MAX_ATTRIBUTES {
            return Err(over_limit(*handle, "the number of attributes", MAX_ATTRIBUTES));
        }
        if FOREIGN.contains(&&**name) {
            return Err(ErrorKind::Unsupported.at(*handle, format!("the attribute @{name}")));
        }
        ensure!(names.contains(&&**name), *handle, "`@{name}` cannot stand here");
        let rule =
            |all: &[Expr]| all.get(1).filter(|_| **name == *"diagnostic").map(Expr::to_string);
        let is_new = attributes[..at]
            .iter()
            .all(|it| it.name != *name || rule(&it.arguments) != rule(arguments));
        ensure!(is_new, *handle, "`@{name}` is given twice");
        let counts = match &**name {
            "compute" | "fragment" | "invariant" | "must_use" | "vertex" => 0..=0,
            "builtin" | "interpolate" => 1..=2,
            "workgroup_size" => 1..=3,
            "diagnostic" => 2..=2,
            _ => 1..=1,
        };
        ensure!(
            counts.contains(&arguments.len()),
            *handle,
            "`@{name}` does not take {} arguments",
            arguments.len()
        );
    }
    Ok(())
}

/// The attribute that is called `name`.
pub fn find<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|it| *it.name == *name)
}

impl Checker<'_> {
    /// The argument of the attribute `name`, which is an integer and not negative.
    pub(super) fn number(&mut self, attributes: &[Attribute], name: &str) -> Result<Option<u32>> {
        let Some(Attribute { handle, arguments, .. }) = find(attributes, name) else {
            return Ok(None);
        };
        let term = self.constant(&arguments[0])?;
        let value = term.value.filter(|_| matches!(term.ty, Type::Scalar(it) if it.is_integer()));
        match value.and_then(|it| u32::try_from(it.int()).ok()) {
            None => refuse!(*handle, "`@{name}` takes an integer that is not negative"),
            number => Ok(number),
        }
    }

    /// The present filters, with those among `attributes` over them.
    pub(super) fn filtered<'a>(
        &mut self,
        attributes: impl IntoIterator<Item = &'a Attribute>,
    ) -> Result<Filters> {
        let (mut filters, mut seen) = (self.filters, FxHashMap::default());
        for Attribute { handle, arguments, .. } in
            attributes.into_iter().filter(|it| *it.name == *"diagnostic")
        {
            self.uses(Feature::Diagnostics);
            let is_rule = |it: &Expr| match &it.form {
                Form::Member(_) => it.operands[0].word().is_some(),
                _ => it.word().is_some(),
            };
            let (severity, rule) = match &arguments[..] {
                [severity, rule] if is_rule(rule) => {
                    (severity.word().unwrap_or_default(), rule.to_string())
                }
                _ => refuse!(*handle, "expected a severity and a rule"),
            };
            ensure!(
                ["error", "warning", "info", "off"].contains(&severity),
                *handle,
                "expected a severity"
            );
            match &*rule {
                "derivative_uniformity" => filters.lets_derivatives_diverge = severity != "error",
                "subgroup_uniformity" => filters.lets_subgroups_diverge = severity != "error",
                _ => {}
            }
            ensure!(
                seen.insert(rule, severity).is_none_or(|it| it == severity),
                *handle,
                "these filters conflict"
            );
        }
        Ok(filters)
    }

    /// Checks something that the filters among `attributes`, which are nothing else, hold for.
    pub(super) fn under_filters<T>(
        &mut self,
        attributes: &[Attribute],
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if attributes.is_empty() {
            return inside(self);
        }
        only(attributes, &["diagnostic"])?;
        self.uses(Feature::StatementAttributes);
        let outer = self.filters;
        self.filters = self.filtered(attributes)?;
        let result = inside(self);
        self.filters = outer;
        result
    }
}
