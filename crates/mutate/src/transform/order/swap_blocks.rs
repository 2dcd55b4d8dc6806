//! Two neighbouring blocks change places.
//!
//! Only dominance constrains their order, and the first does not dominate the second.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SwapBlocks {
    second: Handle,
}

impl Rewrite for SwapBlocks {
    const SUMMARY: &str = "Exchanges two blocks in the text of a function";
    type Plan = [Block; 2];

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        draw.retry(|draw| {
            let it = Self { second: draft.handle(draw.with_op(&[Op::Label])?)? };
            it.plan(draft).map(|_| it)
        })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let label = draft.instruction(self.second)?;
        let (first, second) =
            (draft.reachable_block(draft.previous(label)?)?, draft.labelled(label)?);
        (!draft.dominates(first, second)).then_some([first, second])
    }

    fn apply(&self, [first, second]: Self::Plan, draft: &mut Draft) {
        let (start, middle, end) =
            (draft.label(first), draft.terminator(first), draft.terminator(second));
        draft.exchange(start, middle, end);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn puts_the_merge_block_before_an_arm() {
        assert_snapshot!(diff(&[r#"swap-blocks {"second": %join}"#]), @"
          OpBranch %join
        + %join = OpLabel
        + %chosen = OpPhi %int %doubled %then %negated %else
        + OpBranch %header
          %else = OpLabel
        ...
          OpBranch %join
        - %join = OpLabel
        - %chosen = OpPhi %int %doubled %then %negated %else
        - OpBranch %header
          %header = OpLabel
        ");
    }

    #[test]
    fn refuses_to_pass_a_dominator() {
        assert!(refuses(&[r#"swap-blocks {"second": %latch}"#]));
    }
}
