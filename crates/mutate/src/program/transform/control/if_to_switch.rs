//! `if c { A } else { B }` becomes `switch u32(c) { case 1u: { A } default: { B } }`.
//!
//! No `break` leaves the `if`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Writes an `if` as a `switch`";
    const EXAMPLE: &str = "if out[1] > 2u { out[0] = 1u; }";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let statement = site.statement()?;
        let (condition, then, otherwise) =
            arms(statement).filter(|_| !Run(from_ref(statement)).jumps().0)?;
        let text = format!(
            "switch u32({condition}) {{ case 1u: {{ {then} }} default: {{ {otherwise} }} }}"
        );
        edit.replace_statement(statement, &text)
    }
}
