//! A conditional branch gains weights.
//!
//! They are guesses, and may be wrong. One is not zero, and their sum fits 32 bits.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BranchWeights {
    branch: Handle,
    weights: [u32; 2],
}

impl Rewrite for BranchWeights {
    const SUMMARY: &str = "Says how likely each side of a branch is";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let branch = draw.draft.handle(draw.with_op(&[Op::BranchConditional])?)?;
        Some(Self { branch, weights: [draw.integer() / 2, draw.integer() / 2] })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        self.weights[0].checked_add(self.weights[1]).filter(|&sum| sum > 0)?;
        draft.instruction(self.branch).filter(|&it| draft.op(it) == Op::BranchConditional)
    }

    fn apply(&self, branch: Node, draft: &mut Draft) {
        draft.edit_args(branch, |args| {
            args.truncate(3);
            args.extend(self.weights.map(Arg::Word));
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn favours_the_second_side() {
        assert_snapshot!(diff(&[r#"branch-weights {"branch": %less+2, "weights": [0, 9]}"#]), @"
          OpSelectionMerge %join None
        - OpBranchConditional %less %then %else
        + OpBranchConditional %less %then %else 0 9
          %then = OpLabel
        ");
    }

    #[test]
    fn refuses_two_zeros() {
        assert!(refuses(&[r#"branch-weights {"branch": %less+2, "weights": [0, 0]}"#]));
    }
}
