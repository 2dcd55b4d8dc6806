//! `fn f(a: T)` becomes `fn f(unused: U, a: T)`, and each call passes `U()`.

use crate::program::transform::kit::*;

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Gives a function a parameter that it does not use";
    const EXAMPLE: &str = "fn one() -> u32 { return 1u; } | out[0] = one();";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let Part::Declaration(Declaration::Function(function)) = site.part else { return None };
        require(!function.is_entry_point())?;
        let ty = edit.pick(&["bool", "vec3<i32>", "mat2x3<f32>", "array<u32, 2>"])?;
        for call in
            site.draft.tree.part().expressions().into_iter().filter(|it| it.form == Syntax::Call)
        {
            if site.draft.program.declarations.get(&call.operands[0].handle)
                == Some(&function.handle)
            {
                let argument = edit.expression(&format!("{ty}()"))?;
                edit.change(call.handle, |part| {
                    part.into_expr().map(|it| it.operands.insert(1, argument))
                })?;
            }
        }
        let parameter = Field {
            handle: edit.fresh(),
            attributes: Vec::new(),
            name: edit.name("unused").into(),
            ty: edit.expression(ty)?,
        };
        edit.change(function.handle, |part| {
            let PartMut::Declaration(Declaration::Function(it)) = part else { return None };
            it.parameters.insert(0, parameter);
            Some(())
        })
    }
}
