//! In a loop or a switch, `a; b` becomes `a; if (false) break; b`.
//!
//! The guard never takes the edge, and every use stays dominated by its definition. A break from a
//! loop may leave switches and selections on its way.

use super::jump::Jump;
use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeadBreak {
    jump: Jump,
    /// Whether it leaves the innermost loop, even from within a switch.
    from_loop: bool,
}

impl Rewrite for DeadBreak {
    const SUMMARY: &str = "Adds a break from a loop or a switch that is never taken";
    type Plan = (Node, Block);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let from_loop = draw.allows(Feature::BreakThroughSwitch) && draw.chance(1, 2);
        Some(Self { jump: Jump::draw(draw)?, from_loop })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        self.jump.plan(draft, !self.from_loop, 0)
    }

    fn apply(&self, plan: Self::Plan, draft: &mut Draft) {
        self.jump.apply(plan, draft);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn leaves_the_loop() {
        assert_snapshot!(diff(&[r#"dead-break {"jump": {"before": %item, "guard": "constant", "nested": false}, "from_loop": true}"#]), @"
          %slot = OpAccessChain %ptr_int %table %i
        + OpBranchConditional %false %exit %n1
        + %n1 = OpLabel
          %item = OpLoad %int %slot
        ");
    }

    #[test]
    fn refuses_to_leave_a_continue_construct() {
        assert!(refuses(&[
            r#"dead-break {"jump": {"before": %next, "guard": "constant", "nested": false}, "from_loop": true}"#
        ]));
    }
}
