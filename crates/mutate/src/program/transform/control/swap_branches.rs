//! `if c { A } else { B }` becomes `if !c { B } else { A }`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Negates a condition, and swaps its branches";
    const EXAMPLE: &str = "if out[1] > 2u { out[0] = 1u; } else { out[0] = 2u; }";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let statement = site.statement()?;
        let (condition, then, otherwise) = arms(statement)?;
        edit.replace_statement(
            statement,
            &format!("if !{condition} {{ {otherwise} }} else {{ {then} }}"),
        )
    }
}
