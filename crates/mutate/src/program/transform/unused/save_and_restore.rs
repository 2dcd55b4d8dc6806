//! Before a statement that reads `x`: `let old = x; x = T(); x = old;`.
//!
//! No other invocation sees a variable of a function or a private one.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Overwrites a variable, and puts its value back";
    const EXAMPLE: &str = "var x = out[1]; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let x = site.pure()?;
        require(
            matches!(&x.own_type, Type::Reference(it) if matches!(it.space, Space::Function | Space::Private)),
        )?;
        // An index might be read from the variable itself.
        x.expr.word()?;
        let old = edit.name("old");
        edit.insert(site.host()?, &format!("let {old} = {x}; {x} = {}(); {x} = {old};", x.ty))
    }
}
