//! Two neighbouring functions change places.
//!
//! A call may name a function that comes later.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SwapFunctions {
    /// The `OpFunctionEnd` of the second.
    end: Handle,
}

/// The `OpFunction` that `end` closes.
fn start_of(draft: &Draft, end: Node) -> Option<Node> {
    let last = draft.previous(end).filter(|_| draft.op(end) == Op::FunctionEnd)?;
    Some(draft.function(draft.block(last)?))
}

impl Rewrite for SwapFunctions {
    const SUMMARY: &str = "Exchanges two functions in the text of the module";
    type Plan = [Node; 3];

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { end: draw.draft.handle(draw.with_op(&[Op::FunctionEnd])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        // Debug information may name a function that it expects to have been declared.
        let end = draft.find(self.end).filter(|_| !draft.has_foreign_sets())?;
        let middle = draft.previous(start_of(draft, end)?)?;
        Some([start_of(draft, middle)?, middle, end])
    }

    fn apply(&self, [start, middle, end]: Self::Plan, draft: &mut Draft) {
        draft.exchange(start, middle, end);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn puts_the_callee_first() {
        assert_snapshot!(diff(&[r#"swap-functions {"end": %take_q+2}"#]), @"
        + %larger = OpFunction %int None %fn_int
        + %p = OpFunctionParameter %int
        + %q = OpFunctionParameter %int
        + %start = OpLabel
        + %above = OpSGreaterThan %bool %p %q
        + OpSelectionMerge %take_q None
        + OpBranchConditional %above %take_p %take_q
        + %take_p = OpLabel
        + OpReturnValue %p
        + %take_q = OpLabel
        + OpReturnValue %q
        + OpFunctionEnd
        ...
          OpReturn
        - OpFunctionEnd
        - %larger = OpFunction %int None %fn_int
        - %p = OpFunctionParameter %int
        - %q = OpFunctionParameter %int
        - %start = OpLabel
        - %above = OpSGreaterThan %bool %p %q
        - OpSelectionMerge %take_q None
        - OpBranchConditional %above %take_p %take_q
        - %take_p = OpLabel
        - OpReturnValue %p
        - %take_q = OpLabel
        - OpReturnValue %q
          OpFunctionEnd
        ");
    }

    #[test]
    fn refuses_the_first_function() {
        assert!(refuses(&[r#"swap-functions {"end": %rgba+3}"#]));
    }
}
