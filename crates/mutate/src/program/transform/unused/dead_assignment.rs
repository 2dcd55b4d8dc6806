//! `x = e;` becomes `x = e; if FALSE { x = T(); }`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Overwrites a variable in a branch that is never taken";
    const EXAMPLE: &str = "out[0] = 1u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let statement = site.statement()?;
        let Action::Assign { target: Some(target), operator: None, value } = &statement.action
        else {
            return None;
        };
        let (ty, target) = (&site.value_of(value)?.ty, Piece(target.handle));
        let never = edit.falsehood()?;
        edit.replace_statement(
            statement,
            &format!("{} if {never} {{ {target} = {ty}(); }}", site.run(1)?),
        )
    }
}
