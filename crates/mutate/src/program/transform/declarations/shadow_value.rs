//! `S`, which names the value `x`, becomes `{ let x = x; S }`.
//!
//! The second `x` is the outer one, since a name is in scope only after its declaration.

use crate::program::transform::kit::*;

forms!(Let, Var);

impl Rewrite for Form {
    const SUMMARY: &str = "Declares a value again under its own name";
    const EXAMPLE: &str = "let x = out[1]; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let x = site.value().filter(|it| it.own_type == it.ty)?;
        let (name, host) = (x.expr.word()?, Run(site.rest.get(..1)?));
        // The name must mean one thing throughout the statement.
        require(
            !Part::Statement(&host.0[0])
                .any(|it| it.declared_name().is_some_and(|it| **it == *name)),
        )?;
        edit.rebind();
        edit.replace_run(
            host,
            &format!(
                "{{ {} {name} = {x}; {host} }}",
                if self == Self::Let { "let" } else { "var" }
            ),
        )
    }
}
