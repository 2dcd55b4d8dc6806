//! `e` becomes `f(a, &b)`, where `a` and `b` are the locals that it names.
//!
//! A variable is passed by pointer, so it is read when it was.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Moves an expression into a function";
    const EXAMPLE: &str = "let a = out[1]; var b = 2u; out[0] = a * b;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let value = site.value().filter(|it| !it.expr.arguments().is_empty())?;
        let (name, locals) = (edit.name("outlined"), Locals::of(site, &[site.part])?);
        locals.pass(edit)?;
        edit.declare(&format!(
            "fn {name}({}) -> {} {{ return {value}; }}",
            locals.parameters, value.ty
        ))?;
        edit.replace(value.expr, &format!("{name}({})", locals.arguments))
    }
}
