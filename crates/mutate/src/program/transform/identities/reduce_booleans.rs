//! `b` becomes `all(vec2(b, TRUE))`, `any(vec3(FALSE, FALSE, b))` or `all(b)`.

use crate::program::transform::kit::*;

forms!(All, Any, Alone);

impl Rewrite for Form {
    const SUMMARY: &str = "Passes a boolean through `all` or `any`";
    const EXAMPLE: &str = "out[0] = u32(out[1] < 3u);";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let b = site.value().filter(|it| it.ty == Type::BOOL)?;
        let text = match self {
            Self::All => format!("all(vec2<bool>({b}, !{}))", edit.falsehood()?),
            Self::Any => format!("any(vec3<bool>({}, {b}))", edit.zero(&Scalar::Bool.times(2))?),
            Self::Alone => format!("{}({b})", edit.pick(&["all", "any"])?),
        };
        edit.replace(b.expr, &text)
    }
}
