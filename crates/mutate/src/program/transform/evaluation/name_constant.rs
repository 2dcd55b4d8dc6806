//! `e` becomes `c`, with `const c = e;` at module scope or in the function.
//!
//! An abstract value stays abstract.

use crate::program::transform::kit::*;

forms!(Module, Local);

impl Rewrite for Form {
    const SUMMARY: &str = "Moves a constant expression into a `const`";
    const EXAMPLE: &str = "out[0] = 1u + 2u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (value, name) =
            (site.any_value().filter(|it| it.is_constant())?, edit.name("constant"));
        let (declaration, host) =
            (format!("const {name} = {};", Piece(value.expr.handle)), site.rest.first());
        if self == Self::Module {
            edit.declare(&declaration)?;
            return edit.replace(value.expr, &name);
        }
        edit.replace(value.expr, &name)?;
        edit.insert(host?, &declaration)
    }
}
