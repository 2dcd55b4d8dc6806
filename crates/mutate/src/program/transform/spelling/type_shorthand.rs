//! `vec3<f32>` becomes `vec3f`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Writes a vector or a matrix type by its predeclared alias";
    const EXAMPLE: &str = "let v = vec2<u32>(out[1]); out[0] = v.y;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let expr @ Expr { form: Syntax::Name(name), operands, .. } = site.expr()? else {
            return None;
        };
        let [component] = &operands[..] else { return None };
        let is_predeclared = |it: &Expr| !site.draft.program.declarations.contains_key(&it.handle);
        require((name.starts_with("vec") || name.starts_with("mat")) && is_predeclared(component))?;
        edit.replace(expr, &format!("{name}{}", Scalar::named(component.word()?)?.suffix()))
    }
}
