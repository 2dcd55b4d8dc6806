//! `a + b` becomes `(vec2(a) + vec2(b)).y`, and the like for a built-in function.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Applies an operation on scalars to vectors of them";
    const EXAMPLE: &str = "out[0] = out[1] + 2u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let whole = site.value().filter(|it| matches!(it.ty, Type::Scalar(_)))?;
        let lanes = 2 + edit.number(3) as u8;
        let widened = construct::on_components(whole, |it| {
            format!("{}({it})", it.component().map_or(Type::Void, |it| it.times(lanes)))
        })?;
        edit.replace(whole.expr, &format!("({widened}).y"))
    }
}
