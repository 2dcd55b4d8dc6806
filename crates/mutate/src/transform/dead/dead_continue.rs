//! In a loop, `a; b` becomes `a; if (false) continue; b`.
//!
//! The guard never takes the edge, and every use stays dominated by its definition.

use super::jump::Jump;
use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeadContinue {
    jump: Jump,
}

impl Rewrite for DeadContinue {
    const SUMMARY: &str = "Adds a jump to a loop's continue target that is never taken";
    type Plan = (Node, Block);

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { jump: Jump::draw(draw)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        self.jump.plan(draft, false, 1)
    }

    fn apply(&self, plan: Self::Plan, draft: &mut Draft) {
        self.jump.apply(plan, draft);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn jumps_from_a_dead_block() {
        assert_snapshot!(diff(&[r#"dead-continue {"jump": {"before": %grown+1, "guard": "constant", "nested": true}}"#]), @"
          %grown = OpISub %int %sum %item
        + OpSelectionMerge %n2 None
        + OpBranchConditional %false %n1 %n2
        + %n1 = OpLabel
        + OpBranch %latch
        + %n2 = OpLabel
          OpBranch %latch
        ");
    }

    #[test]
    fn refuses_to_skip_what_the_next_iteration_needs() {
        assert!(refuses(&[
            r#"dead-continue {"jump": {"before": %grown, "guard": "constant", "nested": true}}"#
        ]));
    }
}
