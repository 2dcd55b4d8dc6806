//! `x` becomes `same(x)`. The function returns at once, from a branch or from a loop.

use crate::program::transform::kit::*;

forms!(Direct, Branch, Loop, MustUse);

impl Rewrite for Form {
    const SUMMARY: &str = "Passes a value through a function that returns it";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (x, name) = (site.value()?, edit.name("same"));
        let (ty, attribute) = (&x.ty, if self == Self::MustUse { "@must_use" } else { "" });
        let body = match self {
            Self::Branch => {
                format!("if {} {{ return {ty}(); }} else {{ return value; }}", edit.falsehood()?)
            }
            Self::Loop => "loop { return value; }".to_owned(),
            _ => "return value;".to_owned(),
        };
        edit.declare(&format!("{attribute} fn {name}(value: {ty}) -> {ty} {{ {body} }}"))?;
        edit.replace(x.expr, &format!("{name}({x})"))
    }
}
