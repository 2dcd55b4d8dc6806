//! `e` becomes `o`, with `override o: T = e;`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Moves a constant expression into an `override`";
    const EXAMPLE: &str = "out[0] = 1u + 2u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let value =
            site.value().filter(|it| it.is_constant() && matches!(it.ty, Type::Scalar(_)))?;
        let name = edit.name("setting");
        edit.declare(&format!("override {name}: {} = {};", value.ty, Piece(value.expr.handle)))?;
        edit.replace(value.expr, &name)
    }
}
