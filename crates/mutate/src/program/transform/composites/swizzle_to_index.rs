//! `v.y` becomes `v[ZERO + 1]`, as a value or as a place.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Names a component by its index";
    const EXAMPLE: &str = "var v = vec2(out[1]); v.y = 2u; out[0] = v.x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let expr @ Expr { form: Syntax::Member(name), operands, .. } = site.expr()? else {
            return None;
        };
        let base = &site.fact_of(operands[0].handle)?.own_type;
        base.view().map_or(base, |it| &it.store).lanes()?;
        let lane = "xyzwrgba".find(&**name).filter(|_| name.len() == 1)? % 4;
        let zero = edit.zero(&Type::I32)?;
        edit.replace(expr, &format!("{}[{zero} + {lane}i]", Piece(operands[0].handle)))
    }
}
