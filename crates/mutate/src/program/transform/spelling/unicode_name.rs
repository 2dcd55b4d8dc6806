//! A declaration or a member is renamed. Some of the names differ only beyond ASCII, or only in how
//! they are composed.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Gives a declaration a name beyond ASCII";
    const EXAMPLE: &str = "let x = out[1]; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let name = edit.pick(&[
            "Δ",
            "Δέλτα",
            "réflexion",
            "re\u{301}flexion",
            "Кызыл",
            "朝焼け",
            "سلام",
            "𐰓𐰏𐰇",
            "_é",
            "é1",
            "a·b",
            "ǅ",
        ])?;
        rename(site, edit, name)
    }
}
