//! Comments nest, and a line ends at any of seven characters.

use crate::program::transform::kit::*;

const BLOCK_COMMENTS: [&str; 5] =
    ["/**/", "/* /* > */ < */", "/*/ return; */", "/* // */", "/***/"];
const OTHERS: [&str; 7] =
    [";", "// /* return;", "// é\u{2028};", "//\u{b};", "//\r;", "\u{200e}\u{85}\t\u{c}", "// \\"];

forms!(Statement, Expression);

impl Rewrite for Form {
    const SUMMARY: &str = "Adds a comment, blank space or an empty statement";
    const EXAMPLE: &str = "out[0] = 1u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        if self == Self::Expression {
            let (expr, text) = (site.any_value()?.expr, edit.pick(&BLOCK_COMMENTS)?);
            let (handle, form) = (edit.fresh(), Syntax::Comment(text.into()));
            return edit.change(expr.handle, |part| {
                part.into_expr().map(|it| *it = Expr { handle, form, operands: vec![it.clone()] })
            });
        }
        let (statement, text) =
            (site.statement()?, edit.pick(&[&BLOCK_COMMENTS[..], &OTHERS].concat())?);
        let filler = Statement {
            handle: edit.fresh(),
            attributes: Vec::new(),
            action: Action::Filler(text.into()),
        };
        edit.tree().rewrite(&mut |part| {
            if let PartMut::Block(block) = part
                && let Some(at) =
                    block.statements.iter().position(|it| it.handle == statement.handle)
            {
                block.statements.insert(at, filler.clone());
            }
        });
        Some(())
    }
}
