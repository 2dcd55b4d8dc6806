//! `c ? a : b` becomes `if (c) {} else {}` and a phi of `a` and `b`.
//!
//! `c` is exact, so it is safe to branch on.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SelectToBranch {
    select: Handle,
}

impl Rewrite for SelectToBranch {
    const SUMMARY: &str = "Replaces a selection of values by a branch and a phi";
    type Plan = [Node; 4];

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { select: draw.draft.handle(draw.with_op(&[Op::Select])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let select = draft.instruction(self.select).filter(|&it| draft.op(it) == Op::Select)?;
        let condition =
            draft.arg(select, 0).filter(|&it| draft.shape_of(it) == Some(Shape::BOOL))?;
        let holds = draft.is_pure(select)
            && draft.facts.is_exact(condition)
            && draft.facts.interface.may_diverge
            && draft.can_open(select);
        holds.then_some([select, condition, draft.arg(select, 1)?, draft.arg(select, 2)?])
    }

    fn apply(&self, [select, condition, a, b]: Self::Plan, draft: &mut Draft) {
        let (head, tail) = draft.open(select);
        let then = draft.add_step(head, tail);
        let otherwise = draft.add_step(then, tail);
        draft.select(head, condition, [then, otherwise, tail]);
        let args = args![a, draft.label(then), b, draft.label(otherwise)];
        draft.rewrite(select, Op::Phi, &args);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn branches_on_an_exact_condition() {
        assert_snapshot!(diff(&[r#"hide-index {"index": [%cell, 1]}"#, r#"select-to-branch {"select": "@0.1"}"#]), @"
          %index = OpBitwiseAnd %int %b %i3
        - %cell = OpAccessChain %ptr_int %table %index
        + %n1 = OpULessThanEqual %bool %index %i3
        + OpSelectionMerge %n4 None
        + OpBranchConditional %n1 %n2 %n3
        + %n2 = OpLabel
        + OpBranch %n4
        + %n3 = OpLabel
        + OpBranch %n4
        + %n4 = OpLabel
        + %n5 = OpPhi %int %index %n2 %i3 %n3
        + %cell = OpAccessChain %ptr_int %table %n5
          OpStore %cell %product
        ");
    }

    #[test]
    fn refuses_a_condition_that_may_be_undefined() {
        assert!(refuses(&[r#"select-to-branch {"select": %picked}"#]));
    }
}
