//! `x` becomes `*&x`. Before a member or an index, the `*` may be left out.

use crate::program::transform::kit::*;

forms!(Indirection, Direct);

impl Rewrite for Form {
    const SUMMARY: &str = "Takes the address of a place, and follows it";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let place = site
            .expr()
            .filter(|_| site.fact().is_some_and(|it| matches!(it.own_type, Type::Reference(_))))?;
        let is_base = matches!(site.parent, Part::Expr(Expr { form: Syntax::Index | Syntax::Member(_), operands, .. }) if operands[0].handle == place.handle);
        let star = if self == Self::Direct { require(is_base).map(|()| "")? } else { "*" };
        edit.replace(place, &format!("{star}&{}", Piece(place.handle)))
    }
}
