//! A function or a compound statement gets `@diagnostic(off, derivative_uniformity)`, or a filter
//! that warns.
//!
//! A filter changes no result.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Adds a diagnostic filter";
    const EXAMPLE: &str = "out[0] = 1u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let mut filter =
            Attribute { handle: edit.fresh(), name: "diagnostic".into(), arguments: Vec::new() };
        require(match site.part {
            Part::Statement(it) => {
                it.is_loop()
                    || matches!(
                        it.action,
                        Action::Block(_) | Action::If { .. } | Action::Switch { .. }
                    ) && site.statement().is_some()
            }
            part => matches!(part, Part::Declaration(Declaration::Function(_))),
        })?;
        let severity = edit.pick(&["off", "info", "warning"])?;
        filter.arguments =
            vec![edit.expression(severity)?, edit.expression("derivative_uniformity")?];
        edit.change(site.part.handle()?, |part| {
            let (PartMut::Statement(Statement { attributes, .. })
            | PartMut::Declaration(Declaration::Function(Function { attributes, .. }))) = part
            else {
                return None;
            };
            attributes.push(filter);
            Some(())
        })
    }
}
