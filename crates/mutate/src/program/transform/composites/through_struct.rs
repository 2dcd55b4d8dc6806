//! `x` becomes `S(0u, x).value`, for a new structure `S`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Passes a value through a structure";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let x = site.value().filter(|it| it.ty.traits().scalars <= MAX_COPIED_SCALARS)?;
        let (name, other) = (
            edit.name("Wrapper"),
            edit.pick(&["u32", "bool", "vec3<f32>", "mat3x2<f32>", "array<i32, 2>"])?,
        );
        edit.declare(&format!("struct {name} {{ other: {other}, value: {} }}", x.ty))?;
        edit.replace(x.expr, &format!("{name}({other}(), {x}).value"))
    }
}
