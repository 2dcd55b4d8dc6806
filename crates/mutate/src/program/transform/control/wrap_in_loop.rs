//! `S` becomes `for (var i = ZERO; i < 1u; i++) { S }`, or the like with `loop`, in its body or its
//! `continuing`.
//!
//! No `break` or `continue` leaves `S`.

use crate::program::transform::kit::*;

forms!(For, Break, BreakIf, Continuing);

impl Rewrite for Form {
    const SUMMARY: &str = "Puts statements in a loop that runs once";
    const EXAMPLE: &str = "out[0] = 1u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let run = site.run(1 + edit.number(4)).filter(|it| it.jumps() == (false, false))?;
        let i = edit.name("once");
        let text = match self {
            Self::For => {
                format!("for (var {i} = {}; {i} < 1u; {i}++) {{ {run} }}", edit.zero(&Type::U32)?)
            }
            Self::Break => format!("loop {{ {run} break; }}"),
            Self::BreakIf => {
                format!("loop {{ {run} continuing {{ break if !{}; }} }}", edit.falsehood()?)
            }
            Self::Continuing => format!(
                "loop {{ continue; continuing {{ {run} break if !{}; }} }}",
                edit.falsehood()?
            ),
        };
        edit.replace_run(run, &text)
    }
}
