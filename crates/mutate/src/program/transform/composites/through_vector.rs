//! `x` becomes `vec3(T(), T(), x).z`, or the like with an index.

use crate::program::transform::kit::*;

forms!(Swizzle, Index);

impl Rewrite for Form {
    const SUMMARY: &str = "Passes a scalar through a vector";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let x = site.value()?;
        let Type::Scalar(scalar) = x.ty else { return None };
        let vector = format!("vec3<{scalar}>(vec2<{scalar}>(), {x})");
        let text = match self {
            Self::Swizzle => format!("{vector}.{}", edit.pick(&["z", "b", "zyx.x", "xzzy.g"])?),
            Self::Index => format!("{vector}[{} + 2u]", edit.zero(&Type::U32)?),
        };
        edit.replace(x.expr, &text)
    }
}
