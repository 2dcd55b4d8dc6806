//! `x` becomes `-(-x)`, `~~x` or `!!x`.
//!
//! The least integer is its own negation.

use crate::program::transform::kit::*;

forms!(Negate, Complement, Not);

impl Rewrite for Form {
    const SUMMARY: &str = "Applies `-`, `~` or `!` twice";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let x = site.value()?;
        let sign = match (self, x.component()?) {
            (Self::Negate, Scalar::Int(_)) => "-",
            (Self::Complement, Scalar::Int(_) | Scalar::Uint(_)) => "~",
            (Self::Not, Scalar::Bool) => "!",
            _ => return None,
        };
        edit.replace(x.expr, &format!("{sign} {sign}{x}"))
    }
}
