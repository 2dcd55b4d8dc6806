//! `e` becomes `v`, with a `let`, a `var` or a private variable that holds it.
//!
//! What is computed from it is then computed at run time.

use crate::program::transform::kit::*;

forms!(Let, Var, Private);

impl Rewrite for Form {
    const SUMMARY: &str = "Hides a constant from the front end";
    const EXAMPLE: &str = "out[0] = 1u + 2u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (value, name) = (site.value().filter(|it| it.phase < Phase::Run)?, edit.name("late"));
        let (declaration, host) =
            (format!("{name}: {} = {};", value.ty, Piece(value.expr.handle)), site.rest.first()?);
        if self == Self::Private {
            edit.declare(&format!("var<private> {declaration}"))?;
            return edit.replace(value.expr, &name);
        }
        edit.replace(value.expr, &name)?;
        edit.insert(
            host,
            &format!("{} {declaration}", if self == Self::Let { "let" } else { "var" }),
        )
    }
}
