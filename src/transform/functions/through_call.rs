//! `x` becomes `f(x)`, where the new `f` returns its parameter, or stores it through a pointer.
//!
//! The function does nothing else, until later transformations fill it.

use crate::transform::kit::*;

pub type ThroughCall = Rebuild<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Returned,
    Stored,
}

impl Identity for Form {
    const SUMMARY: &str = "Passes an operand through a new function";

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.is_plain(site.ty)
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        Some(draw.one_of([Self::Returned, Self::Stored]))
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (builder, ty) = (x.builder, x.ty());
        if *self == Self::Returned {
            let function = builder.with(|draft| {
                let new = draft.add_function(ty, &[ty]);
                let end = draft.end(new.entry);
                draft.rewrite(end, Op::ReturnValue, &args![new.parameters[0]]);
                new.function
            });
            return builder.emit(Op::FunctionCall, ty, &args![function, x]);
        }
        let out = builder.variable(StorageClass::Function, ty);
        let pointer = out.ty();
        let (function, void) = builder.with(|draft| {
            let void = draft.declare_type(Op::TypeVoid, &[]);
            let new = draft.add_function(void, &[pointer, ty]);
            let end = draft.end(new.entry);
            draft.insert(end, Op::Store, None, &args![new.parameters[0], new.parameters[1]]);
            draft.rewrite(end, Op::Return, &[]);
            (new.function, void)
        });
        builder.emit(Op::FunctionCall, void, &args![function, out, x]);
        out.load()
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn has_an_out_parameter() {
        assert_snapshot!(diff(&[r#"through-call {"operand": [%product, 0], "form": "stored"}"#]), @"");
    }

    #[test]
    fn refuses_the_function_of_a_call() {
        assert!(refuses(&[r#"through-call {"operand": [%called, 0], "form": "returned"}"#]));
    }
}
