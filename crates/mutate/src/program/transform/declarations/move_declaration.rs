//! The order of those declarations has no meaning.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Moves a declaration to another place at module scope";
    const EXAMPLE: &str = "const two = 2u; | out[0] = two;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let declarations = &site.draft.tree.declarations;
        let from = declarations.iter().position(|it| Some(it.handle()) == site.part.handle())?;
        let to = Some(edit.number(declarations.len())).filter(|&it| it != from)?;
        let declarations = &mut edit.tree().declarations;
        let moved = declarations.remove(from);
        declarations.insert(to, moved);
        Some(())
    }
}
