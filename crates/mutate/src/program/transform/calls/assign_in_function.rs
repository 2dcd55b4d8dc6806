//! `x = e;` becomes `put(&x, e);`.
//!
//! The place is found before the value is evaluated, as it was.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Assigns through a function that takes a pointer";
    const EXAMPLE: &str = "var x = 0u; x = out[1]; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let statement = site.statement()?;
        let Action::Assign { target: Some(target), operator: None, value } = &statement.action
        else {
            return None;
        };
        let (view, value, name) =
            (site.fact_of(target.handle)?.ty.view()?, site.value_of(value)?, edit.name("put"));
        edit.declare(&format!(
            "fn {name}(place: ptr<{view}>, value: {}) {{ *place = value; }}",
            value.ty
        ))?;
        edit.replace_statement(statement, &format!("{name}(&{}, {value});", Piece(target.handle)))
    }
}
