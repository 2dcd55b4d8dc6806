//! `x` becomes `T(U(x))` or `bitcast<T>(bitcast<U>(x))`.
//!
//! Between `i32` and `u32` both keep every bit, and a boolean is 0 or 1 in any type.

use crate::program::transform::kit::*;

forms!(Convert, Bitcast);

impl Rewrite for Form {
    const SUMMARY: &str = "Converts a value to another type and back";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let x = site.value()?;
        let other = x.ty.with_scalar(match x.component()? {
            Scalar::I32 => Scalar::U32,
            Scalar::U32 => Scalar::I32,
            Scalar::Bool if self == Self::Convert => {
                edit.pick(&[Scalar::U32, Scalar::I32, Scalar::F32])?
            }
            _ => return None,
        });
        edit.replace(
            x.expr,
            &match self {
                Self::Convert => format!("{}({other}({x}))", x.ty),
                Self::Bitcast => format!("bitcast<{}>(bitcast<{other}>({x}))", x.ty),
            },
        )
    }
}
