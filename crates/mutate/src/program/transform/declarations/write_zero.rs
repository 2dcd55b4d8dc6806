//! `var x: T;` becomes `var x: T = T();`, or the reverse.

use crate::program::transform::kit::*;

forms!(Add, Remove);

impl Rewrite for Form {
    const SUMMARY: &str = "Writes the zero that a variable starts with, or leaves it out";
    const EXAMPLE: &str = "var x: u32; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let variable =
            site.variable().filter(|it| it.keyword == Keyword::Var && it.attributes.is_empty())?;
        let ty = site.fact()?.ty.clone();
        require(ty.is_constructible() && ty.traits().scalars <= MAX_COPIED_SCALARS)?;
        let value = match (self, &variable.value) {
            (Self::Add, None) => Some(edit.expression(&format!("{ty}()"))?),
            (Self::Remove, Some(old)) => {
                require(site.value_of(old)?.value == Some(Constant::zero(&ty))).map(|()| None)?
            }
            _ => return None,
        };
        let ty = edit.expression(&ty.to_string())?;
        edit.change_variable(variable.handle, |it| (it.ty, it.value) = (Some(ty), value))
    }
}
