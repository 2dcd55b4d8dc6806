//! `x` becomes `x / d * d + x % d`, or `x / ZERO + x % ZERO`.
//!
//! At run time, `x / 0` is `x`, `x % 0` is 0, and the least integer divided by -1 is itself.

use crate::program::transform::kit::*;

forms!(ByNumber, ByZero);

impl Rewrite for Form {
    const SUMMARY: &str = "Rebuilds an integer from a quotient and a remainder";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let x = site.integer()?;
        let (zero, number) = (edit.zero(&x.ty)?, edit.pick(&[2, 3, 7, -1, -5, i32::MIN])?);
        let d = format!("({zero} + {}(i32({number})))", x.component()?);
        edit.replace(
            x.expr,
            &match self {
                Self::ByNumber => format!("{x} / {d} * {d} + {x} % {d}"),
                Self::ByZero => format!("{x} / {zero} + {x} % {zero}"),
            },
        )
    }
}
