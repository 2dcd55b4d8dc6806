//! An integer `x` becomes `x + (sum - SUM)`, after a loop that adds up to `SUM`.

use crate::program::transform::kit::*;

forms!(For, While, Loop);

impl Rewrite for Form {
    const SUMMARY: &str = "Adds a loop that runs, and whose known result is taken away again";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (x, host, trips) = (site.integer()?, site.host()?, 1 + edit.number(4));
        let (sum, i, part) = (edit.name("sum"), edit.name("i"), edit.name("part"));
        let body = format!("var {part} = {i}; {part} *= 2u; {sum} += {part} + 1u;");
        edit.insert(host, &format!("var {sum} = 0u; {}", match self {
    Self::For => format!("for (var {i} = 0u; {i} < {trips}u; {i}++) {{ {body} }}"),
    Self::While => format!("var {i} = 0u; while {i} != {trips}u {{ {body} {i}++; }}"),
    Self::Loop => format!("var {i} = 0u; loop {{ {body} continuing {{ {i}++; break if {i} == {trips}u; }} }}"),
}))?;
        edit.replace(x.expr, &format!("{x} + {}({sum} - {}u)", x.component()?, trips * trips))
    }
}
