//! `e` becomes a literal, or a constructor of literals, if every compiler must come to that value.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Writes the value of a constant expression in its place";
    const EXAMPLE: &str = "out[0] = 1u + 2u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let value = site
            .any_value()
            .filter(|it| it.is_constant() && it.ty.traits().scalars <= MAX_COPIED_SCALARS)?;
        require(!matches!(value.expr.form, Syntax::Literal(_)))?;
        edit.replace(value.expr, &value.value.as_ref()?.spelt(&value.ty))
    }
}
