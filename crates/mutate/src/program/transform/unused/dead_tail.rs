//! `S return;` becomes `S return; S`, and the like for `break` and `continue`.
//!
//! WGSL allows statements that nothing reaches.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Adds statements after a jump";
    const EXAMPLE: &str = "out[0] = 1u; return;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let run = site.run(2)?;
        let [first, jump] = run.0 else { return None };
        require(matches!(jump.action, Action::Return(_) | Action::Break | Action::Continue))?;
        edit.replace_run(run, &format!("{run} {{ {} }}", Run(from_ref(first))))
    }
}
