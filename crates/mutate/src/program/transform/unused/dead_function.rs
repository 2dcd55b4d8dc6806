//! A function that is no entry point is declared again under another name.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Adds a copy of a function that nothing calls";
    const EXAMPLE: &str = "fn one() -> u32 { return 1u; } | out[0] = one();";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let Part::Declaration(Declaration::Function(function)) = site.part else { return None };
        require(!function.is_entry_point())?;
        let copy = Function { name: edit.name("unused").into(), ..function.clone() };
        edit.tree().declarations.push(Declaration::Function(copy));
        Some(())
    }
}
