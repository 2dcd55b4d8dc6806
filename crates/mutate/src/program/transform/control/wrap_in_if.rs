//! `S` becomes `if TRUE { S }`, `if FALSE {} else { S }` or `{ S }`.

use crate::program::transform::kit::*;

forms!(Then, Else, Block);

impl Rewrite for Form {
    const SUMMARY: &str = "Puts statements in a branch that is always taken";
    const EXAMPLE: &str = "out[0] = 1u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let run = site.run(1 + edit.number(4))?;
        let text = match self {
            Self::Then => format!("if !{} {{ {run} }}", edit.falsehood()?),
            Self::Else => format!("if {} {{}} else {{ {run} }}", edit.falsehood()?),
            Self::Block => format!("{{ {run} }}"),
        };
        edit.replace_run(run, &text)
    }
}
