//! `2` becomes `2u` or `u32(2)`.

use crate::program::transform::kit::*;

forms!(Suffix, Conversion);

impl Rewrite for Form {
    const SUMMARY: &str = "Gives an abstract value the type that it is converted to";
    const EXAMPLE: &str = "out[0] = 2;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let value =
            site.any_value().filter(|it| it.own_type.is_abstract() && it.component().is_some())?;
        edit.replace(
            value.expr,
            &match self {
                Self::Suffix => value.value.as_ref()?.spelt(&value.ty),
                Self::Conversion => value.to_string(),
            },
        )
    }
}
