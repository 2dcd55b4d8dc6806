//! `discard;` becomes `kill(); return;`, where the new function `kill` holds the `discard`.
//!
//! The invocation ends as before, one call deeper.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrapKill {
    kill: Handle,
}

impl Rewrite for WrapKill {
    const SUMMARY: &str = "Moves a kill into a function of its own";
    type Plan = (Node, Ty);

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { kill: draw.draft.handle(draw.with_op(&[Op::Kill])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let kill = draft.instruction(self.kill).filter(|&it| draft.op(it) == Op::Kill)?;
        let block = draft.block(kill).filter(|&block| draft.entry(block) != block)?;
        let result = draft.ty(draft.function(block))?;
        (draft.is_void(result) || draft.is_data(result)).then_some((kill, result))
    }

    fn apply(&self, (kill, result): Self::Plan, draft: &mut Draft) {
        let void = draft.declare_type(Op::TypeVoid, &[]);
        let new = draft.add_function(void, &[]);
        let end = draft.terminator(new.entry);
        draft.rewrite(end, Op::Kill, &[]);
        draft.insert(kill, Op::FunctionCall, Some(void), &args![new.function]);
        draft.return_zero(kill, result);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn calls_and_returns() {
        assert_snapshot!(diff(&[r#"wrap-kill {"kill": %discard+1}"#]), @"
          %discard = OpLabel
        - OpKill
        + %n1 = OpFunctionCall %void %n2
        + OpReturn
          %write = OpLabel
        ...
          OpFunctionEnd
        + %n2 = OpFunction %void None %fn_void
        + %n3 = OpLabel
        + OpKill
        + OpFunctionEnd
        ");
    }

    #[test]
    fn refuses_a_kill_that_is_wrapped_already() {
        assert!(refuses(&[r#"wrap-kill {"kill": %discard+1}"#, r#"wrap-kill {"kill": "@0.2"}"#]));
    }
}
