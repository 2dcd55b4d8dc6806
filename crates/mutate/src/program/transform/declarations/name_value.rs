//! `e` becomes `t`, after `let t = e;` or `var t = e;`.
//!
//! Nothing else in the statement has effects.

use crate::program::transform::kit::*;

forms!(Let, Var);

impl Rewrite for Form {
    const SUMMARY: &str = "Gives a value a name before its statement";
    const EXAMPLE: &str = "out[0] = out[1] + 2u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (value, host, name) = (site.pure()?, site.host()?, edit.name("named"));
        edit.replace(value.expr, &name)?;
        edit.insert(
            host,
            &format!("{} {name} = {value};", if self == Self::Let { "let" } else { "var" }),
        )
    }
}
