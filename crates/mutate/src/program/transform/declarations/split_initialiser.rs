//! `var x = e;` becomes `var x: T; x = e;`. An integer may be added to the zero instead.

use crate::program::transform::kit::*;

forms!(Assign, Add);

impl Rewrite for Form {
    const SUMMARY: &str = "Assigns to a variable after it is declared";
    const EXAMPLE: &str = "var x = out[1]; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (statement, variable) = site.local().filter(|it| it.1.keyword == Keyword::Var)?;
        let value = site
            .value_of(variable.value.as_ref()?)
            .filter(|it| self == Self::Assign || it.is_integer())?;
        let (ty, sign) =
            (edit.expression(&value.ty.to_string())?, if self == Self::Add { "+=" } else { "=" });
        edit.change_variable(variable.handle, |it| (it.ty, it.value) = (Some(ty), None))?;
        edit.replace_statement(
            statement,
            &format!("{} {} {sign} {value};", site.run(1)?, variable.name),
        )
    }
}
