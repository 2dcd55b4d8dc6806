//! An integer `x` becomes `x + (tick() - tick() + 1)`, where `tick` counts its calls. The counter
//! may be an operand itself, and the operands those of a constructor or of a function.

use crate::program::transform::kit::*;

forms!(Operator, Variable, Constructor, Builtin);

impl Rewrite for Form {
    const SUMMARY: &str = "Adds operands with effects, which cancel only from left to right";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let x = site.value().filter(|it| it.is_integer())?;
        let (count, tick) = (edit.name("count"), edit.name("tick"));
        edit.declare(&format!(
            "var<private> {count}: u32; fn {tick}() -> u32 {{ {count}++; return {count}; }}"
        ))?;
        let zero = match self {
            Self::Operator => format!("{tick}() - {tick}() + 1u"),
            Self::Variable => format!("{count} - {tick}() + 1u"),
            Self::Constructor => format!("vec3<u32>({count}, {tick}(), {count}).x - {count} + 1u"),
            Self::Builtin => format!("select({tick}(), {tick}(), false) - {count} + 1u"),
        };
        edit.replace(x.expr, &format!("{x} + {}({zero})", x.component()?))
    }
}
