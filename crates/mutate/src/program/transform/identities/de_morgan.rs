//! `a && b` becomes `!(!a || !b)`, and the like for `||`, `&` and `|`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Writes a conjunction as a disjunction, or the reverse";
    const EXAMPLE: &str = "out[0] = out[1] & 3u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let whole = site.value()?;
        let (operator, a, b) = whole.binary()?;
        let dual = match operator {
            Binary::And => "||",
            Binary::Or => "&&",
            Binary::BitAnd => "|",
            Binary::BitOr => "&",
            _ => return None,
        };
        let not = if whole.component()? == Scalar::Bool { "!" } else { "~" };
        edit.replace(whole.expr, &format!("{not}({not}{a} {dual} {not}{b})"))
    }
}
