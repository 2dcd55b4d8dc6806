//! A function gains or loses `Inline` or `DontInline`.
//!
//! They are requests. What the function promised of its effects is dropped.

use super::Preference;
use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionControl {
    function: Handle,
    control: Preference,
}

impl Rewrite for FunctionControl {
    const SUMMARY: &str = "Asks for a function to be inlined, or not to be";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self {
            function: draw.draft.handle(draw.with_op(&[Op::Function])?)?,
            control: Preference::draw(draw),
        })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        draft.find(self.function).filter(|&it| {
            draft.op(it) == Op::Function && draft.word(it, 0) != Some(self.control as u32)
        })
    }

    fn apply(&self, function: Node, draft: &mut Draft) {
        draft.set_arg(function, 0, self.control as u32);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn forbids_inlining() {
        assert_snapshot!(diff(&[r#"function-control {"function": %larger, "control": "against"}"#]), @"
          OpFunctionEnd
        - %larger = OpFunction %int None %fn_int
        + %larger = OpFunction %int DontInline %fn_int
          %p = OpFunctionParameter %int
        ");
    }

    #[test]
    fn refuses_what_is_so_already() {
        assert!(refuses(&[r#"function-control {"function": %larger, "control": "none"}"#]));
    }
}
