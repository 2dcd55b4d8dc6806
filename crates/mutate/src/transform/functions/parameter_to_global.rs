//! `f(a)` becomes `g = a; f();`, and the function starts by loading the private variable `g`.
//!
//! Nothing else uses the variable, and shaders do not recurse.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParameterToGlobal {
    function: Handle,
    parameter: usize,
}

impl Rewrite for ParameterToGlobal {
    const SUMMARY: &str = "Passes a parameter in a private variable";
    type Plan = (Callee, Ty, Block);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (callee, function) = Callee::draw(draw)?;
        Some(Self { function, parameter: draw.below(callee.parameters.len()) })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let callee = Callee::of(draft, draft.find(self.function)?)?;
        let (ty, entry) = (
            callee.plain_parameter(draft, self.parameter)?,
            draft.blocks_of(callee.function).next()?,
        );
        Some((callee, ty, entry))
    }

    fn apply(&self, (callee, ty, entry): Self::Plan, draft: &mut Draft) {
        let variable = draft.add_global_variable(StorageClass::Private, ty);
        let (parameter, start) = (callee.parameters[self.parameter], draft.start(entry));
        for call in callee.calls {
            let argument = draft.args(call)[self.parameter + 1];
            draft.insert(call, Op::Store, None, &args![variable, argument]);
            draft.edit_args(call, |args| _ = args.remove(self.parameter + 1));
        }
        draft.move_before(parameter, start);
        draft.rewrite(parameter, Op::Load, &args![variable]);
        draft.update_function_type(callee.function);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn stores_before_the_call() {
        assert_snapshot!(diff(&[r#"parameter-to-global {"function": %larger, "parameter": 1}"#]), @"
        + %n1 = OpVariable %ptr_private Private
        + %n2 = OpTypeFunction %int %int
        ...
          %one = OpLabel
        - %called = OpFunctionCall %int %larger %a %product
        + OpStore %n1 %product
        + %called = OpFunctionCall %int %larger %a
          OpStore %total %called
        ...
          OpFunctionEnd
        - %larger = OpFunction %int None %fn_int
        + %larger = OpFunction %int None %n2
          %p = OpFunctionParameter %int
        - %q = OpFunctionParameter %int
          %start = OpLabel
        + %q = OpLoad %int %n1
          %above = OpSGreaterThan %bool %p %q
        ");
    }

    #[test]
    fn refuses_a_pointer() {
        assert!(refuses(&[
            r#"through-call {"operand": [%product, 0], "form": "stored"}"#,
            r#"parameter-to-global {"function": "@0.1", "parameter": 0}"#
        ]));
    }
}
