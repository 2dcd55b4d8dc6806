//! `while c { S }` becomes `for (; c;) { S }`, or `if c { loop { { S } continuing { break if !c; }
//! } }`.
//!
//! The condition is evaluated as often as it was.

use crate::program::transform::kit::*;

forms!(For, Rotated);

impl Rewrite for Form {
    const SUMMARY: &str = "Writes a `while` as a `for` or a `loop`";
    const EXAMPLE: &str = "var i = 0u; while i < 3u { i++; out[i] = i; }";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let statement = site.statement()?;
        let Action::While { condition, body } = &statement.action else { return None };
        let (condition, body) = (Piece(condition.handle), Run::of(body));
        edit.replace_statement(statement, &match self {
    Self::For => format!("for (; {condition};) {{ {body} }}"),
    Self::Rotated => format!("if {condition} {{ loop {{ {{ {body} }} continuing {{ break if !{condition}; }} }} }}"),
})
    }
}
