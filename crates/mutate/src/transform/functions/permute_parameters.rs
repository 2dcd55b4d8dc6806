//! `f(a, b, c)` becomes `f(b, c, a)`, in the function and at every call.
//!
//! Each argument stays with its parameter.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PermuteParameters {
    function: Handle,
}

impl Rewrite for PermuteParameters {
    const SUMMARY: &str = "Rotates the parameters of a function";
    type Plan = Callee;

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { function: Callee::draw(draw)?.1 })
    }

    fn plan(&self, draft: &Draft) -> Option<Callee> {
        Callee::of(draft, draft.find(self.function)?).filter(|callee| callee.parameters.len() > 1)
    }

    fn apply(&self, Callee { function, calls, parameters }: Callee, draft: &mut Draft) {
        parameters[1..].iter().for_each(|&other| draft.move_before(other, parameters[0]));
        draft.update_function_type(function);
        for call in calls {
            draft.edit_args(call, |args| args[1..].rotate_left(1));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn exchanges_two() {
        assert_snapshot!(diff(&[r#"permute-parameters {"function": %larger}"#]), @"
          %one = OpLabel
        - %called = OpFunctionCall %int %larger %a %product
        + %called = OpFunctionCall %int %larger %product %a
          OpStore %total %called
        ...
          %larger = OpFunction %int None %fn_int
        + %q = OpFunctionParameter %int
          %p = OpFunctionParameter %int
        - %q = OpFunctionParameter %int
          %start = OpLabel
        ");
    }

    #[test]
    fn refuses_the_entry_point() {
        assert!(refuses(&[r#"permute-parameters {"function": %main}"#]));
    }
}
