//! `var x = e;` becomes `p = e;`, with `var<private> p: T;`.
//!
//! WGSL has no recursion, so one copy is enough.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Moves a variable of a function to module scope";
    const EXAMPLE: &str = "var x = out[1]; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (statement, variable) = site.local().filter(|it| it.1.keyword == Keyword::Var)?;
        let (ty, name) = (&site.fact_of(variable.handle)?.ty, edit.name("moved"));
        let value = variable
            .value
            .as_ref()
            .map_or(Some(format!("{ty}()")), |it| Some(site.value_of(it)?.to_string()))?;
        edit.declare(&format!("var<private> {name}: {ty};"))?;
        site.uses(variable.handle).into_iter().try_for_each(|it| edit.replace(it, &name))?;
        edit.replace_statement(statement, &format!("{name} = {value};"))
    }
}
