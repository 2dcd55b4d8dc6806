//! `if (c) a else b` becomes `switch (c ? k : 0) { case k: a; break; default: b }`.
//!
//! The same arm runs. No switch is around it, whose breaks the new one would capture.

use crate::transform::kit::*;
use isoshade_spirv::edit::ConstructKind;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BranchToSwitch {
    selection: Handle,
    literal: u32,
}

impl Rewrite for BranchToSwitch {
    const SUMMARY: &str = "Replaces a two-way selection by a switch";
    type Plan = (Site, [Node; 2]);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let selection = draw.with_op(&[Op::SelectionMerge])?;
        // A break from the loop around it would then leave a switch too.
        let mut around = draw.draft.constructs(draw.draft.block(selection)?);
        let is_in_loop = around.any(|it| it.kind == ConstructKind::Loop);
        (!is_in_loop || draw.allows(Feature::BreakThroughSwitch)).then_some(())?;
        Some(Self { selection: draw.draft.handle(selection)?, literal: draw.integer() })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let selection =
            draft.instruction(self.selection).filter(|&it| draft.op(it) == Op::SelectionMerge)?;
        let header = draft.block(selection)?;
        let branch =
            Some(draft.terminator(header)).filter(|&it| draft.op(it) == Op::BranchConditional)?;
        let (condition, arms) =
            (draft.site_at(branch, 0)?, [draft.arg(branch, 1)?, draft.arg(branch, 2)?]);
        let is_case = |arm| {
            draft.arg(selection, 0) == Some(arm)
                || draft.users(arm).all(|user| user == branch || draft.op(user) == Op::Phi)
        };
        let around = draft.constructs(header).find(|it| it.kind != ConstructKind::Selection);
        let holds = self.literal != 0
            && arms[0] != arms[1]
            && arms.into_iter().all(is_case)
            && draft.facts.is_exact(condition.value)
            && around.is_none_or(|it| it.kind != ConstructKind::Switch);
        holds.then_some((condition, arms))
    }

    fn apply(&self, (condition, [then, otherwise]): Self::Plan, draft: &mut Draft) {
        let selector = draft.build(condition.before, |builder| {
            builder.term(condition.value).select(builder.splat(Shape::INT, self.literal), 0)
        });
        draft.rewrite(condition.user, Op::Switch, &args![selector, otherwise, self.literal, then]);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn switches_on_the_condition() {
        assert_snapshot!(diff(&[r#"branch-to-switch {"selection": %less+1, "literal": 2}"#]), @"
          %less = OpSLessThan %bool %a %i15
        + %n1 = OpSelect %int %less %i2 %i0
          OpSelectionMerge %join None
        - OpBranchConditional %less %then %else
        + OpSwitch %n1 %else 2 %then
          %then = OpLabel
        ");
    }

    #[test]
    fn refuses_a_selection_in_a_switch() {
        assert!(refuses(&[
            r#"dead-block {"before": %again, "guard": "constant", "otherwise": false}"#,
            r#"branch-to-switch {"selection": "@0.4", "literal": 2}"#
        ]));
    }
}
