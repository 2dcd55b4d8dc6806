//! `b` becomes `(FALSE && !b) | b`, or `(TRUE || !b) && b`.
//!
//! The copy is never evaluated, whatever its effects.

use crate::program::transform::kit::*;

forms!(Or, And);

impl Rewrite for Form {
    const SUMMARY: &str = "Adds an operand that a short circuit skips";
    const EXAMPLE: &str = "if out[0] > 1u { out[1] = 0u; }";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let b = site.value().filter(|it| it.ty == Type::BOOL)?;
        let never = edit.falsehood()?;
        edit.replace(
            b.expr,
            &match self {
                Self::Or => format!("({never} && !{b}) | {b}"),
                Self::And => format!("(!{never} || !{b}) && {b}"),
            },
        )
    }
}
