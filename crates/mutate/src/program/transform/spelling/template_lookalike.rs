//! A boolean `b` is joined with `a < c || c > a`, or the like, for a name `a` and a greater `c`.
//!
//! A template list ends at no `>` that is beyond an `&&` or an `||`, or within other brackets.

use crate::program::transform::kit::*;

forms!(Or, Call, Array);

impl Rewrite for Form {
    const SUMMARY: &str = "Writes comparisons that look like a template list";
    const EXAMPLE: &str = "out[0] = u32(out[1] > 2u);";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (b, host) = (site.value().filter(|it| it.ty == Type::BOOL)?, site.rest.first()?);
        let (a, c) = (edit.name("low"), edit.name("high"));
        let truth = match self {
            Self::Or => format!("{a} < {c} || {c} > ({a})"),
            Self::Call => format!("{a} < select({a}, {c}, {c} > {a})"),
            Self::Array => format!("{a} < array<vec2<i32>, (4 >> 1)>()[1].y + {c}"),
        };
        edit.replace(b.expr, &format!("({truth}) && {b}"))?;
        edit.insert(host, &format!("let {a} = 1i; let {c} = 2i;"))
    }
}
