//! The blocks `a` and `b`, where `a` branches to `b` and nothing else does, become `a; b`.
//!
//! The same instructions run in the same order. Neither block may have a part in a construct that
//! the joined block could not keep.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MergeBlocks {
    branch: Handle,
}

impl Rewrite for MergeBlocks {
    const SUMMARY: &str = "Joins a block to its only predecessor";
    type Plan = (Block, Block);

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { branch: draw.draft.handle(draw.with_op(&[Op::Branch])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let branch = draft.instruction(self.branch).filter(|&it| draft.op(it) == Op::Branch)?;
        let (block, tail) = (draft.block(branch)?, draft.target(branch, 0)?);
        let mut others = draft.users(draft.label(tail)).filter(|&user| user != branch);
        let holds = others.all(|user| draft.op(user) == Op::Phi)
            && (draft.merge_instruction(block).is_none()
                || (draft.merge_instruction(tail).is_none()
                    && draft.successors(tail).next().is_some()))
            && draft.phis(tail).is_empty()
            && draft.facts.is_dead(block) == draft.facts.is_dead(tail);
        holds.then_some((block, tail))
    }

    fn apply(&self, (block, tail): Self::Plan, draft: &mut Draft) {
        draft.join(block, tail);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn undoes_a_split() {
        assert_snapshot!(diff(&[r#"split-block {"before": %doubled}"#, r#"split-block {"before": %doubled+1}"#, r#"merge-blocks {"branch": "@0.1"}"#]), @"
          %doubled = OpShiftLeftLogical %int %a %i1
        + OpBranch %n1
        + %n1 = OpLabel
          OpBranch %join
        ...
          %join = OpLabel
        - %chosen = OpPhi %int %doubled %then %negated %else
        + %chosen = OpPhi %int %doubled %n1 %negated %else
          OpBranch %header
        ");
    }

    #[test]
    fn refuses_a_continue_target() {
        assert!(refuses(&[r#"merge-blocks {"branch": %grown+1}"#]));
    }
}
