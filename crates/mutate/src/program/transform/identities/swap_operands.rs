//! `a + b` becomes `b + a`, `a < b` becomes `b > a`, and so on.
//!
//! Neither operand has effects, and both are always evaluated.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Swaps the operands of an operator";
    const EXAMPLE: &str = "out[0] = out[1] * 3u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let whole = site.pure()?;
        let (operator, a, b) = whole.binary()?;
        let sign = match operator {
            Binary::Multiply if a.component().and(b.component()).is_none() => return None,
            Binary::Less => ">",
            Binary::LessEqual => ">=",
            Binary::Greater => "<",
            Binary::GreaterEqual => "<=",
            Binary::Add | Binary::Multiply | Binary::Equal | Binary::NotEqual => operator.sign(),
            _ => require(operator.is_bitwise()).map(|()| operator.sign())?,
        };
        edit.replace(whole.expr, &format!("{b} {sign} {a}"))
    }
}
