//! `for (A; c; B) { S }` becomes `{ A; loop { if !c { break; } { S } continuing { B } } }`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Writes a `for` as a `loop` with a `continuing`";
    const EXAMPLE: &str = "for (var i = 0u; i < 3u; i++) { out[i] = i; }";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let statement = site.statement()?;
        let Action::For { start, condition, update, body } = &statement.action else { return None };
        let [start, update] = [start, update].map(|it| Run(it.as_deref().map_or(&[], from_ref)));
        let exit = condition
            .as_ref()
            .map_or(String::new(), |it| format!("if !{} {{ break; }}", Piece(it.handle)));
        let body = Run::of(body);
        edit.replace_statement(
            statement,
            &format!("{{ {start} loop {{ {exit} {{ {body} }} continuing {{ {update} }} }} }}"),
        )
    }
}
