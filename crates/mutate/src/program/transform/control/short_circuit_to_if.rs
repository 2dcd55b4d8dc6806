//! `a && b` becomes `t`, after `var t = a; if t { t = b; }`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Writes `&&` or `||` as an `if`";
    const EXAMPLE: &str = "out[0] = u32(out[1] > 2u && out[2] > 2u);";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let whole = site.pure()?;
        let ((operator, a, b), t) =
            (whole.binary().filter(|it| it.0.is_short_circuit())?, edit.name("truth"));
        let not = if operator == Binary::Or { "!" } else { "" };
        let host = site.host()?;
        edit.replace(whole.expr, &t)?;
        edit.insert(host, &format!("var {t} = {a}; if {not}{t} {{ {t} = {b}; }}"))
    }
}
