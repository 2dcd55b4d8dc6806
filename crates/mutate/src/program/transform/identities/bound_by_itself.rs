//! `x` becomes `min(x, x)`, `max(x, LEAST)` or `clamp(x, x, x)`.

use crate::program::transform::kit::*;

forms!(Min, Max, Clamp);

impl Rewrite for Form {
    const SUMMARY: &str = "Bounds an integer by itself, or by the ends of its type";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let x = site.integer()?;
        let least = if x.component()? == Scalar::I32 { "i32(-2147483648)" } else { "0u" };
        edit.replace(
            x.expr,
            &match self {
                Self::Min => format!("min({x}, {x})"),
                Self::Max => format!("max({x}, {}({least}))", x.ty),
                Self::Clamp => format!("clamp({x}, {x}, {x})"),
            },
        )
    }
}
