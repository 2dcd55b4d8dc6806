//! `_ = e;` is added before the statement that has `e`, or a `let` or a `var` that nothing reads.

use crate::program::transform::kit::*;

forms!(Phony, Let, Var);

impl Rewrite for Form {
    const SUMMARY: &str = "Evaluates an expression once more, and drops it";
    const EXAMPLE: &str = "out[0] = out[1] + 2u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (value, name) = (site.pure()?, edit.name("unused"));
        edit.insert(
            site.host()?,
            &match self {
                Self::Phony => format!("_ = {value};"),
                Self::Let => format!("let {name} = {value};"),
                Self::Var => format!("var {name} = {value};"),
            },
        )
    }
}
