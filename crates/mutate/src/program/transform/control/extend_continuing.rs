//! `loop { S }` becomes `loop { S continuing { break if FALSE; } }`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Gives a `loop` a `break if` that is never taken";
    const EXAMPLE: &str = "loop { out[0]++; if out[0] > 20u { break; } }";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let Part::Statement(Statement { handle, action: Action::Loop { .. }, .. }) = site.part
        else {
            return None;
        };
        let never = edit.falsehood()?;
        let exit = edit.statements(&format!("break if {never};"))?;
        edit.change_action(*handle, |action| {
            let Action::Loop { continuing, .. } = action else { return None };
            continuing.get_or_insert_default().statements.extend(exit);
            Some(())
        })
    }
}
