//! `let x = e;` becomes `let x: T = e;`, or the reverse. A `var` may get its address space too.

use crate::program::transform::kit::*;

forms!(Add, Remove);

impl Rewrite for Form {
    const SUMMARY: &str = "Writes the type of a declaration, or leaves it out";
    const EXAMPLE: &str = "let x = out[1]; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let variable = site.variable().filter(|it| it.ty.is_some() == (self == Self::Remove))?;
        let value = site.value_of(variable.value.as_ref()?)?;
        let ty =
            if self == Self::Add { Some(edit.expression(&value.ty.to_string())?) } else { None };
        require(self == Self::Add || !value.own_type.is_abstract())?;
        let lacks_space =
            variable.keyword == Keyword::Var && variable.template.is_empty() && edit.number(2) == 0;
        let space = lacks_space.then(|| edit.expression("function")).flatten();
        edit.change_variable(variable.handle, |it| {
            it.ty = ty;
            it.template.extend(space);
        })
    }
}
