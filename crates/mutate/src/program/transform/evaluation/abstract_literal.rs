//! `2u` becomes `2`, where that is converted to the same type. A whole float may become an integer.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Takes the suffix off a literal";
    const EXAMPLE: &str = "out[0] = 2u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let literal = site.any_value().filter(|it| {
            matches!(it.expr.form, Syntax::Literal(_)) && !it.own_type.is_abstract()
        })?;
        let (scalar, value) =
            (literal.component().filter(|&it| it != Scalar::Bool)?, literal.value.as_ref()?);
        let is_whole = scalar.is_integer()
            || value.float().fract() == 0.0 && value.float() < 1e9 && edit.number(2) == 0;
        edit.replace(
            literal.expr,
            &match is_whole {
                true => value.int().to_string(),
                false => value.spelt(&Type::Scalar(Scalar::AbstractFloat)),
            },
        )
    }
}
