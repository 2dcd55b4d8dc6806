//! Records that a block of the reference, and all that it dominates, is dead. The text does not
//! change until the kinds for dead code get to work there.
//!
//! The judge saw no invocation enter it, helper invocations and doubtful branches included.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NeverRuns {
    block: Handle,
}

/// The most blocks that one transformation marks.
const MOST_BLOCKS: usize = 32;

impl Rewrite for NeverRuns {
    const SUMMARY: &str = "Opens a block that these inputs never reach to the kinds for dead code";
    type Plan = Block;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        Some(Self { block: draft.handle(*draw.pick(&draft.facts.observed.dead)?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Block> {
        let label =
            draft.instruction(self.block).filter(|it| it.index() < draft.original_count())?;
        draft.labelled(label).filter(|&block| !draft.facts.is_dead(block))
    }

    fn apply(&self, block: Block, draft: &mut Draft) {
        let mut blocks = vec![block];
        for at in 0..MOST_BLOCKS {
            let Some(&block) = blocks.get(at) else { break };
            draft.facts.mark_dead(block);
            blocks.extend(draft.children(block));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn lets_the_block_be_scrambled() {
        assert_snapshot!(diff(&[r#"never-runs {"block": %discard}"#, r#"dead-store {"before": %discard+1, "pointer": %color, "value": null}"#]), @"
        + %n1 = OpConstantComposite %vec4 %f0 %f0 %f0 %f0
        ...
          %discard = OpLabel
        + OpStore %color %n1
          OpKill
        ");
    }

    #[test]
    fn refuses_a_block_that_the_profile_cannot_have_seen() {
        assert!(refuses(&[
            r#"split-block {"before": %negated}"#,
            r#"never-runs {"block": "@0.0"}"#
        ]));
    }
}
