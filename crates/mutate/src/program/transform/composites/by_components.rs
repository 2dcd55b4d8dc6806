//! `a + b` becomes `vec2(a.x + b.x, a.y + b.y)`, and the like for a built-in function.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Applies an operation to each component of a vector by itself";
    const EXAMPLE: &str = "let v = vec2(out[1]) + 2u; out[0] = v.y;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let whole = site.pure()?;
        edit.replace(whole.expr, &construct::by_components(whole)?)
    }
}
