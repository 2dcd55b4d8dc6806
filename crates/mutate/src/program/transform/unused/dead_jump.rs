//! `if FALSE { return; }` is added, or the like with `break`, `continue` or `discard`.

use crate::program::transform::kit::*;

forms!(Return, Break, Continue, Discard);

impl Rewrite for Form {
    const SUMMARY: &str = "Adds a jump that is never taken";
    const EXAMPLE: &str = "out[0] = 1u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (statement, result) = (site.statement()?, &site.function?.result);
        let jump = match (self, result) {
            (Self::Return, Some(result)) => format!("return {}()", site.fact_of(result.handle)?.ty),
            _ => format!("{self:?}").to_lowercase(),
        };
        let never = edit.falsehood()?;
        edit.insert(statement, &format!("if {never} {{ {jump}; }}"))
    }
}
