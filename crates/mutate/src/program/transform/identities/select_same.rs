//! `x` becomes `select(x, T(), FALSE)`, or the like with the operands swapped or a vector of
//! conditions.

use crate::program::transform::kit::*;

forms!(First, Second, ByLane);

impl Rewrite for Form {
    const SUMMARY: &str = "Selects a value over one that is never chosen";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let x = site.value()?;
        let (ty, lanes) = (&x.ty, x.ty.lanes()?.1);
        let never = edit.zero(&Scalar::Bool.times(if self == Self::ByLane { lanes } else { 1 }))?;
        edit.replace(
            x.expr,
            &match self {
                Self::Second => format!("select({ty}(), {x}, !{never})"),
                _ => format!("select({x}, {ty}(), {never})"),
            },
        )
    }
}
