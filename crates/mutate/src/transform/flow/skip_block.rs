//! The edges `a → b → c`, where `b` is empty, become `a → c`.
//!
//! Nothing ran in `b`. An arm of a selection thus becomes a bare break or continue, a loop loses the
//! block before it, and a loop's header becomes the merge block of the construct before it.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SkipBlock {
    branch: Handle,
}

fn is_alone(draft: &Draft, branch: Node) -> bool {
    draft.op(branch) == Op::Branch
        && draft.previous(branch).is_some_and(|it| draft.op(it) == Op::Label)
}

impl Rewrite for SkipBlock {
    const SUMMARY: &str = "Sends the edges to an empty block straight to its successor";
    const SHARE: usize = 2;
    /// The empty block, its predecessors and its successor.
    type Plan = (Block, Vec<Block>, Block);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let branch =
            draw.retry(|draw| draw.with_op(&[Op::Branch]).filter(|&it| is_alone(draft, it)));
        Some(Self { branch: draft.handle(branch?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let branch = draft.instruction(self.branch).filter(|&it| is_alone(draft, it))?;
        let (empty, next) = (draft.block(branch)?, draft.target(branch, 0)?);
        let (sources, others) =
            (draft.distinct_predecessors(empty)?, draft.distinct_predecessors(next)?);
        let is_plain = |block| draft.merging_at(block).or(draft.continuing_at(block)).is_none();
        let is_switch = |block| draft.op(draft.terminator(block)) == Op::Switch;
        let fits = match (draft.merging_at(empty), &sources[..]) {
            (Some(_), _) => {
                is_plain(next) && others.iter().all(|&it| it == empty || draft.dominates(next, it))
            }
            // A switch goes only to its cases and its merge block, and only a case falls into one.
            (None, &[source]) if is_switch(source) => {
                draft.merging_at(next) == Some(draft.end(source))
            }
            (None, &[_]) => !is_plain(next) || !others.iter().any(|&it| is_switch(it)),
            _ => false,
        };
        let holds = fits
            && draft.continuing_at(empty).is_none()
            && !draft.dominates(next, empty)
            && !sources.iter().any(|it| others.contains(it));
        holds.then(|| (empty, sources.to_vec(), next))
    }

    fn apply(&self, (empty, sources, next): Self::Plan, draft: &mut Draft) {
        for phi in draft.phis(next) {
            let value = draft.incoming(phi, empty);
            draft.remove_incoming(phi, empty);
            for &source in &sources {
                value.into_iter().for_each(|value| draft.add_incoming(phi, value, source));
            }
        }
        if let Some(merge) = draft.merging_at(empty) {
            let label = draft.label(next);
            draft.set_arg(merge, 0, label);
        }
        sources.into_iter().for_each(|source| draft.retarget(source, empty, next));
        draft.remove_block(empty);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn makes_a_loop_header_the_merge_block_of_a_selection() {
        assert_snapshot!(diff(&[
            r#"dead-block {"before": %chosen+1, "guard": "constant", "otherwise": true}"#,
            r#"skip-block {"branch": %chosen+1}"#,
        ]), @"
          %chosen = OpPhi %int %doubled %then %negated %else
        + OpSelectionMerge %header None
        + OpBranchConditional %true %header %n1
        + %n1 = OpLabel
          OpBranch %header
          %header = OpLabel
        - %i = OpPhi %int %i0 %join %next %latch
        - %sum = OpPhi %int %chosen %join %grown %latch
        + %i = OpPhi %int %next %latch %i0 %join %i0 %n1
        + %sum = OpPhi %int %grown %latch %chosen %join %chosen %n1
          %more = OpSLessThan %bool %i %i3
        ");
    }

    #[test]
    fn refuses_a_block_with_a_phi() {
        assert!(refuses(&[r#"skip-block {"branch": %chosen+1}"#]));
    }
}
