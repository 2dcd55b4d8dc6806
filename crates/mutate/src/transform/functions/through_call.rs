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
        assert_snapshot!(diff(&[r#"through-call {"operand": [%product, 0], "form": "stored"}"#]), @"
          %fn_int = OpTypeFunction %int %int %int
        + %n1 = OpTypeFunction %void %ptr_int %int
          %main = OpFunction %void None %fn_void
          %entry = OpLabel
        + %n2 = OpVariable %ptr_int Function
          %local = OpVariable %ptr_int Function
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n3 = OpFunctionCall %void %n5 %n2 %a
        + %n4 = OpLoad %int %n2
        + %product = OpIMul %int %n4 %b
          %index = OpBitwiseAnd %int %b %i3
        ...
          OpFunctionEnd
        + %n5 = OpFunction %void None %n1
        + %n6 = OpFunctionParameter %ptr_int
        + %n7 = OpFunctionParameter %int
        + %n8 = OpLabel
        + OpStore %n6 %n7
        + OpReturn
        + OpFunctionEnd
        ");
    }

    #[test]
    fn refuses_the_function_of_a_call() {
        assert!(refuses(&[r#"through-call {"operand": [%called, 0], "form": "returned"}"#]));
    }
}
