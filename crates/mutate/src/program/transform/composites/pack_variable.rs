//! `var x = e;` becomes `var x = array(T(), e);`, and each `x` becomes `x[1]`.

use crate::program::transform::kit::*;

forms!(Array, Struct, Vector);

impl Rewrite for Form {
    const SUMMARY: &str = "Makes a variable a part of a structure, an array or a vector";
    const EXAMPLE: &str = "var x = out[1]; x += 2u; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let variable =
            site.variable().filter(|it| it.keyword == Keyword::Var && it.attributes.is_empty())?;
        let (ty, wrapper) = (&site.fact()?.ty, edit.name("Packed"));
        require(ty.is_constructible() && ty.traits().scalars <= MAX_COPIED_SCALARS)?;
        let (whole, path) = match (self, ty) {
            (Self::Array, _) => (format!("array<{ty}, 2>"), "[1]"),
            (Self::Vector, Type::Scalar(scalar)) => (scalar.times(2).to_string(), ".y"),
            (Self::Vector, _) => return None,
            (Self::Struct, _) => edit
                .declare(&format!("struct {wrapper} {{ other: {ty}, own: {ty} }}"))
                .map(|()| (wrapper, ".own"))?,
        };
        for old in site.uses(variable.handle) {
            edit.replace(old, &format!("{}{path}", variable.name))?;
        }
        let value = match &variable.value {
            Some(value) => {
                Some(edit.expression(&format!("{whole}({ty}(), {})", site.value_of(value)?))?)
            }
            None => None,
        };
        let whole = edit.expression(&whole)?;
        edit.change_variable(variable.handle, |it| (it.ty, it.value) = (Some(whole), value))
    }
}
