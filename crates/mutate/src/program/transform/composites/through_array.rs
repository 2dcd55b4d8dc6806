//! `x` becomes `array(T(), x)[ZERO + 1]`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Passes a value through an array";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let x = site.value().filter(|it| it.ty.traits().scalars <= MAX_COPIED_SCALARS)?;
        let (ty, zero) = (&x.ty, edit.zero(&Type::I32)?);
        edit.replace(x.expr, &format!("array<{ty}, 2>({ty}(), {x})[{zero} + 1i]"))
    }
}
