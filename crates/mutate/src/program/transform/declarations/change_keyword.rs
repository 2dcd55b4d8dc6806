//! `let x = e;` becomes `var x = e;` or `const x = e;`, and so on.
//!
//! The result is valid only if nothing assigns to a `let`, and a `const` is constant.

use crate::program::transform::kit::*;

forms!(Let, Var, Const);

impl Rewrite for Form {
    const SUMMARY: &str = "Turns a `let`, a `var` or a `const` into another of them";
    const EXAMPLE: &str = "var x = out[1]; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let keyword = [Keyword::Let, Keyword::Var, Keyword::Const][self as usize];
        let variable = site.local()?.1;
        require(variable.keyword != keyword && variable.value.is_some())?;
        edit.change_variable(variable.handle, |it| {
            (it.keyword, it.template) = (keyword, Vec::new())
        })
    }
}
