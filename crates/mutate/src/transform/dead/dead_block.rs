//! `a; b` becomes `a; if (false) {} b`.
//!
//! The guard never takes the new arm, which is recorded as dead: later transformations may put
//! anything there.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeadBlock {
    before: Handle,
    guard: Guard,
    /// Whether the dead arm is the one for false.
    otherwise: bool,
}

impl Rewrite for DeadBlock {
    const SUMMARY: &str = "Adds a selection with an arm that never runs";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (place, before) = draw.place()?;
        Some(Self { before, guard: Guard::draw(draw, place), otherwise: draw.chance(1, 2) })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        draft
            .find(self.before)
            .filter(|&it| draft.can_open(it) && self.guard.is_available(draft, it))
    }

    fn apply(&self, place: Node, draft: &mut Draft) {
        let condition = self.guard.insert(draft, place, self.otherwise);
        let (head, tail) = draft.open(place);
        let dead = draft.add_block(head);
        draft.branch(dead, tail);
        draft.head_selection(head, tail);
        let (then, otherwise) = if self.otherwise { (tail, dead) } else { (dead, tail) };
        draft.branch_if(head, condition, then, otherwise);
        draft.facts.mark_dead(dead);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn guards_an_empty_block() {
        assert_snapshot!(diff(&[r#"dead-block {"before": %b, "guard": {"odd": %a}, "otherwise": false}"#]), @"
        + %n1 = OpConstant %uint 1
        + %n2 = OpConstant %uint 0
        ...
          %a = OpBitwiseAnd %int %input %i15
        + %n3 = OpBitcast %uint %a
        + %n4 = OpBitwiseOr %uint %n3 %n1
        + %n5 = OpIEqual %bool %n4 %n2
        + OpSelectionMerge %n7 None
        + OpBranchConditional %n5 %n6 %n7
        + %n6 = OpLabel
        + OpBranch %n7
        + %n7 = OpLabel
          %b = OpIAdd %int %a %i3
        ");
    }

    #[test]
    fn leaves_a_loop_merge_in_the_header() {
        assert_snapshot!(diff(&[r#"dead-block {"before": %more, "guard": "constant", "otherwise": true}"#]), @"
          %sum = OpPhi %int %chosen %join %grown %latch
        - %more = OpSLessThan %bool %i %i3
          OpLoopMerge %exit %latch None
        + OpBranch %n1
        + %n1 = OpLabel
        + OpSelectionMerge %n3 None
        + OpBranchConditional %true %n3 %n2
        + %n2 = OpLabel
        + OpBranch %n3
        + %n3 = OpLabel
        + %more = OpSLessThan %bool %i %i3
          OpBranchConditional %more %body %exit
        ");
    }

    #[test]
    fn refuses_a_guard_that_may_be_undefined() {
        assert!(refuses(&[
            r#"dead-block {"before": %less, "guard": {"odd": %vague}, "otherwise": true}"#
        ]));
    }
}
