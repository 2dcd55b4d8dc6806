//! `S` becomes `if FALSE { S } S`, or the like with a loop or a case.
//!
//! The copy never runs.

use crate::program::transform::kit::*;

forms!(If, Else, While, Case);

impl Rewrite for Form {
    const SUMMARY: &str = "Copies statements into a branch that is never taken";
    const EXAMPLE: &str = "out[0] = 1u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let run = site.run(1 + edit.number(3))?;
        let never = edit.falsehood()?;
        edit.insert(
            site.statement()?,
            &match self {
                Self::If => format!("if {never} {{ {run} }}"),
                Self::Else => format!("if !{never} {{}} else {{ {run} }}"),
                Self::While => format!("while {never} {{ {run} }}"),
                Self::Case => {
                    format!("switch u32({never}) {{ case 1u: {{ {run} }} default: {{}} }}")
                }
            },
        )
    }
}
