//! `if (c) a else b` becomes `if (!c) b else a`.
//!
//! The same arm runs. Branch weights go with their arms.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SwapArms {
    branch: Handle,
}

impl Rewrite for SwapArms {
    const SUMMARY: &str = "Negates a branch's condition and swaps its targets";
    type Plan = Site;

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { branch: draw.draft.handle(draw.with_op(&[Op::BranchConditional])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Site> {
        let condition = draft.data_site(Use(self.branch, 0))?;
        (draft.op(condition.user) == Op::BranchConditional).then_some(condition)
    }

    fn apply(&self, condition: Site, draft: &mut Draft) {
        let negated = draft.build(condition.before, |builder| !builder.term(condition.value));
        draft.edit_args(condition.user, |args| {
            args[0] = negated.into();
            args[1..].chunks_exact_mut(2).for_each(<[_]>::reverse);
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn negates_the_condition() {
        assert_snapshot!(diff(&[r#"swap-arms {"branch": %less+2}"#]), @"
          %less = OpSLessThan %bool %a %i15
        + %n1 = OpLogicalNot %bool %less
          OpSelectionMerge %join None
        - OpBranchConditional %less %then %else
        + OpBranchConditional %n1 %else %then
          %then = OpLabel
        ");
    }

    #[test]
    fn refuses_a_switch() {
        assert!(refuses(&[r#"swap-arms {"branch": %exit+3}"#]));
    }
}
