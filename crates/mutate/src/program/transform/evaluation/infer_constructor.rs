//! `vec2<u32>(a, b)` becomes `vec2(a, b)`, where the arguments give the same type.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Leaves the template list out of a constructor";
    const EXAMPLE: &str = "let v = vec2<u32>(out[1], 2u); out[0] = v.y;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let value = site.any_value()?;
        let name = value
            .predeclared_callee()
            .filter(|&it| it != "bitcast" && !value.expr.operands[0].operands.is_empty())?;
        let arguments = value.expr.arguments();
        // One argument of the same shape is converted, and would no longer be.
        require(arguments.iter().all(|it| {
            site.fact_of(it.handle).is_some_and(|it| it.ty.scalar() == value.ty.scalar())
        }))?;
        let pieces = Vec::from_iter(arguments.iter().map(|it| Piece(it.handle).to_string()));
        edit.replace(value.expr, &format!("{name}({})", pieces.join(", ")))
    }
}
