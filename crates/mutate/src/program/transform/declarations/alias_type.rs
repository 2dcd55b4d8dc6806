//! `T` becomes `A`, with `alias A = T;`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Names a type by an alias";
    const EXAMPLE: &str = "let x: u32 = out[1]; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (expr, name) =
            (site.expr().filter(|it| matches!(it.form, Syntax::Name(_)))?, edit.name("Alias"));
        require(match site.parent {
            Part::Variable(it) => it.ty.as_ref().is_some_and(|it| it.handle == expr.handle),
            Part::Expr(it) => {
                it.form == Syntax::Call && expr.word().is_some_and(|it| Scalar::named(it).is_some())
            }
            parent => matches!(parent, Part::Field(_)),
        })?;
        edit.declare(&format!("alias {name} = {};", Piece(expr.handle)))?;
        edit.replace(expr, &name)
    }
}
