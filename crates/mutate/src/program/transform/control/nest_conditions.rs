//! `if a && b { S }` becomes `if a { if b { S } }`, and `else if c {}` becomes `else { if c {} }`.

use crate::program::transform::kit::*;

forms!(And, Else);

impl Rewrite for Form {
    const SUMMARY: &str = "Writes a conjunction as nested `if`s, or an `else if` within an `else`";
    const EXAMPLE: &str = "if out[1] > 2u && out[2] > 2u { out[0] = 1u; }";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let statement = site.statement()?;
        let Action::If { condition, then, otherwise } = &statement.action else { return None };
        let (whole, then) = (site.value_of(condition)?, Run::of(then));
        edit.replace_statement(
            statement,
            &match (self, otherwise, whole.binary()) {
                (Self::And, None, Some((Binary::And, a, b))) => {
                    format!("if {a} {{ if {b} {{ {then} }} }}")
                }
                (Self::Else, Some(otherwise), _) => {
                    format!("if {whole} {{ {then} }} else {{ {} }}", Run(from_ref(otherwise)))
                }
                _ => return None,
            },
        )
    }
}
