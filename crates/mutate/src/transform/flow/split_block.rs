//! A block `a; b` becomes the blocks `a` and `b`, joined by a branch.
//!
//! The same instructions run in the same order. An `OpSampledImage` stays with its uses.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SplitBlock {
    before: Handle,
}

impl Rewrite for SplitBlock {
    const SUMMARY: &str = "Splits a block in two";
    type Plan = (Block, Node);

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { before: draw.place()?.1 })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let place = draft.find(self.before).filter(|&place| draft.can_split(place))?;
        Some((draft.block(place)?, place))
    }

    fn apply(&self, (block, place): Self::Plan, draft: &mut Draft) {
        draft.split(block, place);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn renames_the_block_in_phis() {
        assert_snapshot!(diff(&[r#"split-block {"before": %doubled}"#]), @"
          %then = OpLabel
        + OpBranch %n1
        + %n1 = OpLabel
          %doubled = OpShiftLeftLogical %int %a %i1
        ...
          %join = OpLabel
        - %chosen = OpPhi %int %doubled %then %negated %else
        + %chosen = OpPhi %int %doubled %n1 %negated %else
          OpBranch %header
        ");
    }

    #[test]
    fn refuses_a_phi() {
        assert!(refuses(&[r#"split-block {"before": %sum}"#]));
    }
}
