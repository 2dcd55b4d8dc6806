//! A function writes a variable that it reaches in two ways.

use crate::program::transform::kit::*;

forms!(Arguments, Global, Nested);

impl Rewrite for Form {
    const SUMMARY: &str = "Adds a call whose pointers alias";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (statement, v, f) = (site.statement()?, edit.name("twice"), edit.name("wrong"));
        let copy =
            format!("fn {f}(a: ptr<function, u32>, b: ptr<function, u32>) {{ *a = *b + 1u; }}");
        edit.declare(&match self {
            Self::Arguments => copy,
            Self::Global => {
                format!("var<private> {v}: u32; fn {f}(a: ptr<private, u32>) {{ *a = {v} + 1u; }}")
            }
            Self::Nested => {
                format!("{copy} fn {f}_outer(a: ptr<function, u32>) {{ let b = a; {f}(a, b); }}")
            }
        })?;
        edit.plant(ErrorKind::Invalid);
        edit.insert(
            statement,
            &match self {
                Self::Arguments => format!("var {v} = 1u; {f}(&{v}, &{v});"),
                Self::Global => format!("{f}(&{v});"),
                Self::Nested => format!("var {v} = 1u; {f}_outer(&{v});"),
            },
        )
    }
}
