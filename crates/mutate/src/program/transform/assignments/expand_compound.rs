//! `x += e;` becomes `x = x + e;`, and `x++;` becomes `x += 1;`.
//!
//! The place has no effects, so it may be evaluated twice.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Spells out a compound assignment";
    const EXAMPLE: &str = "out[0] += out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let statement = site.statement()?;
        edit.replace_statement(
            statement,
            &match &statement.action {
                Action::Step { target, operator } => {
                    format!("{} {}= 1;", Piece(target.handle), operator.sign())
                }
                Action::Assign { target: Some(target), operator: Some(operator), value }
                    if !site.fact_of(target.handle)?.has_effects =>
                {
                    format!(
                        "{0} = {0} {1} {2};",
                        Piece(target.handle),
                        operator.sign(),
                        Piece(value.handle)
                    )
                }
                _ => return None,
            },
        )
    }
}
