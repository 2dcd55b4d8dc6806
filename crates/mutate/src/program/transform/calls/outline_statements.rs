//! `S` becomes `f(a, &b);`, where `a` and `b` are the locals that it names.
//!
//! No jump leaves `S`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Moves statements into a function";
    const EXAMPLE: &str = "var b = 2u; b += out[1]; out[0] = b;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let run = site.run(1 + edit.number(3)).filter(|it| it.jumps() == (false, false))?;
        let parts = Vec::from_iter(run.0.iter().map(Part::Statement));
        require(
            !parts
                .iter()
                .flat_map(|it| it.statements())
                .any(|it| matches!(it.action, Action::Return(_))),
        )?;
        let (name, locals) = (edit.name("outlined"), Locals::of(site, &parts)?);
        locals.pass(edit)?;
        edit.declare(&format!("fn {name}({}) {{ {{ {run} }} }}", locals.parameters))?;
        edit.replace_run(run, &format!("{name}({});", locals.arguments))
    }
}
