//! A loop's body gets a `continue`, and a case gets a `break`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Ends a body with the jump that it would make anyway";
    const EXAMPLE: &str = "for (var i = 0u; i < 3u; i++) { out[i] = i; }";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let Part::Statement(statement) = site.part else { return None };
        require(statement.is_loop() || matches!(statement.action, Action::Switch { .. }))?;
        let jump = edit.statements(if statement.is_loop() { "continue;" } else { "break;" })?;
        edit.change_action(statement.handle, |action| {
            let body = match action {
                Action::Loop { body, .. }
                | Action::For { body, .. }
                | Action::While { body, .. } => body,
                Action::Switch { cases, .. } => &mut cases.first_mut()?.body,
                _ => return None,
            };
            body.statements.extend(jump);
            Some(())
        })
    }
}
