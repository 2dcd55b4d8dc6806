//! A value is used where another type is needed, or a `let` is assigned to.

use crate::program::transform::kit::*;

forms!(Initialiser, Operand, Condition, Argument, Constructor, Index, Assignment);

impl Rewrite for Form {
    const SUMMARY: &str = "Adds a statement that breaks one rule of types";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (x, name) =
            (site.pure().filter(|it| matches!(it.ty, Type::I32 | Type::U32))?, edit.name("wrong"));
        let other = if x.ty == Type::I32 { Type::U32 } else { Type::I32 };
        let sign = edit.pick(&["+", "*", "&", "==", "<"])?;
        edit.plant(ErrorKind::Invalid);
        edit.insert(
            site.host()?,
            &match self {
                Self::Initialiser => format!("let {name}: {other} = {x};"),
                Self::Operand => format!("let {name} = {x} {} {other}(1);", sign),
                Self::Condition => format!("if {x} {{}}"),
                Self::Argument => format!("let {name} = floor({x});"),
                Self::Constructor => format!("let {name} = vec3<{}>({x}, {x});", x.ty),
                Self::Index => format!("let {name} = vec2<u32>()[f32({x})];"),
                Self::Assignment => format!("let {name} = {x}; {name} = {x};"),
            },
        )
    }
}
