//! `S` becomes `switch ZERO { case 0: { S } default: {} }`, or the like.
//!
//! No `break` leaves `S`.

use crate::program::transform::kit::*;

forms!(Case, Default, Both);

impl Rewrite for Form {
    const SUMMARY: &str = "Puts statements in the case of a `switch` that is always taken";
    const EXAMPLE: &str = "out[0] = 1u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let run = site.run(1 + edit.number(4)).filter(|it| !it.jumps().0)?;
        let zero = edit.zero(&Type::I32)?;
        edit.replace_run(
            run,
            &match self {
                Self::Case => {
                    format!("switch {zero} {{ default: {{}} case -1i, 0i: {{ {run} }} }}")
                }
                Self::Default => format!("switch {zero} {{ default: {{ {run} }} }}"),
                Self::Both => {
                    format!("switch {zero} {{ case 1i: {{}} case 2i, default, 0i: {{ {run} }} }}")
                }
            },
        )
    }
}
