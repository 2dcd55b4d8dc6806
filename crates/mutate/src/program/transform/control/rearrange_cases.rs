//! The cases are rotated, or `case 1, 2: { S }` becomes `case 1: { S } case 2: { S }`.
//!
//! No case of WGSL falls through.

use crate::program::transform::kit::*;

forms!(Rotate, Split);

impl Rewrite for Form {
    const SUMMARY: &str = "Reorders the cases of a `switch`, or splits one";
    const EXAMPLE: &str = "switch out[1] { case 1u, 2u: { out[0] = 1u; } default: {} }";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let Part::Statement(Statement { handle, action: Action::Switch { cases, .. }, .. }) =
            site.part
        else {
            return None;
        };
        let at = edit.number(cases.len());
        require(if self == Self::Rotate { at > 0 } else { cases[at].selectors.len() > 1 })?;
        edit.change_action(*handle, |action| {
            let Action::Switch { cases, .. } = action else { return None };
            if self == Self::Rotate {
                cases.rotate_left(at);
            } else {
                let copy = Case {
                    selectors: cases[at].selectors.split_off(1),
                    body: cases[at].body.clone(),
                };
                cases.push(copy);
            }
            Some(())
        })
    }
}
