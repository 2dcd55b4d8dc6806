//! `const_assert all(e == VALUE);` is added for an exact constant `e`.

use crate::program::transform::kit::*;

forms!(Module, Local);

impl Rewrite for Form {
    const SUMMARY: &str = "Asserts the value of a constant expression";
    const EXAMPLE: &str = "out[0] = 1u + 2u;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let value = site.any_value().filter(|it| it.is_constant() && it.component().is_some())?;
        let equality = format!("{value} == {}", value.value.as_ref()?.spelt(&value.ty));
        let text = if value.ty.parts().is_some() {
            format!("const_assert all({equality});")
        } else {
            format!("const_assert {equality};")
        };
        match self {
            Self::Module => edit.declare(&text),
            Self::Local => edit.insert(site.rest.first()?, &text),
        }
    }
}
