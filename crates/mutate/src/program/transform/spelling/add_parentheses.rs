//! `x` becomes `(x)`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Puts an expression or a place in parentheses";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let expr = site.expr().filter(|_| site.fact().is_some())?;
        edit.replace(expr, &format!("({})", Piece(expr.handle)))
    }
}
