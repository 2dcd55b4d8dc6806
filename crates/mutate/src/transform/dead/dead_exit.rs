//! `if (false) { a }` becomes `if (false) { a; return; }`, or ends in a kill or `OpUnreachable`.
//!
//! The block never runs. Its header branches to the merge block too, so no dominator changes.

use crate::transform::kit::*;
use isoshade_spirv::{ExecutionModel, Version};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeadExit {
    branch: Handle,
    exit: Op,
}

impl Rewrite for DeadExit {
    const SUMMARY: &str = "Ends a dead block with a return, a kill or `OpUnreachable`";
    type Plan = (Block, Block, Ty);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let branch = draft.terminator(draw.dead_block()?);
        let exit = match draw.one_of([Op::Return, Op::Return, Op::Kill, Op::Unreachable]) {
            Op::Kill
                if draft.version() >= Version::V1_6
                    && draw.allows(Feature::TerminateInvocation)
                    && draw.chance(1, 2) =>
            {
                Op::TerminateInvocation
            }
            exit => exit,
        };
        Some(Self { branch: draft.handle(branch)?, exit })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let branch = draft.instruction(self.branch).filter(|&it| draft.op(it) == Op::Branch)?;
        let (block, merge) = (draft.block(branch)?, draft.target(branch, 0)?);
        let selection = draft.constructs(block).next()?.merge;
        let is_fragment = draft.facts.interface.stage == Some(ExecutionModel::Fragment);
        let is_allowed = match self.exit {
            Op::Return | Op::Unreachable => true,
            Op::Kill => is_fragment,
            Op::TerminateInvocation => is_fragment && draft.version() >= Version::V1_6,
            _ => false,
        };
        let holds = is_allowed
            && draft.facts.is_dead(block)
            && draft.merge_instruction(block).is_none()
            && draft.merging_at(merge) == Some(selection)
            && draft.successors(draft.block(selection)?).any(|to| to == merge)
            && !draft.is_continuing(block);
        let result =
            draft.ty(draft.function(block)).filter(|&ty| draft.is_void(ty) || draft.is_data(ty))?;
        holds.then_some((block, merge, result))
    }

    fn apply(&self, (block, merge, result): Self::Plan, draft: &mut Draft) {
        for phi in draft.phis(merge) {
            draft.remove_incoming(phi, block);
        }
        let branch = draft.terminator(block);
        if self.exit == Op::Return {
            draft.return_zero(branch, result);
        } else {
            draft.rewrite(branch, self.exit, &[]);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn returns_a_value() {
        assert_snapshot!(diff(&[r#"dead-block {"before": %above, "guard": "constant", "otherwise": false}"#, r#"dead-exit {"branch": "@0.3", "exit": "Return"}"#]), @"
          %start = OpLabel
        + OpSelectionMerge %n2 None
        + OpBranchConditional %false %n1 %n2
        + %n1 = OpLabel
        + OpReturnValue %i0
        + %n2 = OpLabel
          %above = OpSGreaterThan %bool %p %q
        ");
    }

    #[test]
    fn refuses_to_leave_a_continue_construct() {
        assert!(refuses(&[
            r#"dead-block {"before": %next, "guard": "constant", "otherwise": false}"#,
            r#"dead-exit {"branch": "@0.3", "exit": "Kill"}"#
        ]));
    }
}
