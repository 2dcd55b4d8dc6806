//! `if (c) { x = f() } else { x = g() }` becomes `x = c ? f() : g()`.
//!
//! Each arm is at most one block, of instructions that have no effect and no undefined behaviour
//! whatever their operands.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlattenBranch {
    selection: Handle,
}

pub struct Plan {
    selection: Node,
    header: Block,
    merge: Block,
    condition: Node,
    /// Where the merge block is entered from, when the condition is true and when it is false.
    arms: [Block; 2],
}

impl Rewrite for FlattenBranch {
    const SUMMARY: &str = "Runs both arms of a selection, and selects between their results";
    type Plan = Plan;

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { selection: draw.draft.handle(draw.with_op(&[Op::SelectionMerge])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Plan> {
        let selection =
            draft.instruction(self.selection).filter(|&it| draft.op(it) == Op::SelectionMerge)?;
        let (header, merge) = (draft.block(selection)?, draft.target(selection, 0)?);
        let branch =
            Some(draft.terminator(header)).filter(|&it| draft.op(it) == Op::BranchConditional)?;
        let arm = |at| match draft.target(branch, at)? {
            arm if arm == merge => Some(header),
            arm => is_flat(draft, arm, branch, merge).then_some(arm),
        };
        let arms = [arm(1)?, arm(2)?];
        let holds = arms[0] != arms[1]
            && draft.predecessors(merge).count() == 2
            && draft.phis(merge).iter().all(|&phi| {
                draft.shape_of(phi).is_some()
                    && arms.iter().all(|&arm| draft.incoming(phi, arm).is_some())
            });
        holds.then_some(Plan { selection, header, merge, condition: draft.arg(branch, 0)?, arms })
    }

    fn apply(&self, Plan { selection, header, merge, condition, arms }: Plan, draft: &mut Draft) {
        let start = draft.start(merge);
        for phi in draft.phis(merge) {
            let [a, b] = arms.map(|arm| draft.incoming(phi, arm).unwrap_or(phi));
            let lanes = draft.shape_of(phi).map_or(1, |shape| shape.lanes);
            let each = draft.build(start, |builder| builder.term(condition).broadcast(lanes));
            draft.move_before(phi, start);
            draft.rewrite(phi, Op::Select, &args![each, a, b]);
        }
        for arm in arms.into_iter().filter(|&arm| arm != header) {
            let end = draft.terminator(arm);
            for node in draft.body(arm).filter(|&node| node != end).collect::<Vec<_>>() {
                draft.speculate(node, selection);
            }
        }
        draft.remove(selection);
        draft.branch(header, merge);
        for arm in arms.into_iter().filter(|&arm| arm != header) {
            draft.remove_block(arm);
        }
    }
}

/// Whether only `branch` leads to `arm`, which can run unasked and goes on to `merge`.
fn is_flat(draft: &Draft, arm: Block, branch: Node, merge: Block) -> bool {
    let end = draft.terminator(arm);
    draft.op(end) == Op::Branch
        && draft.target(end, 0) == Some(merge)
        && draft.users(draft.label(arm)).all(|user| user == branch || draft.op(user) == Op::Phi)
        && draft.body(arm).all(|node| node == end || draft.can_speculate(node))
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn selects_between_both_arms() {
        assert_snapshot!(diff(&[r#"flatten-branch {"selection": %less+1}"#]), @"
          %less = OpSLessThan %bool %a %i15
        - OpSelectionMerge %join None
        - OpBranchConditional %less %then %else
        - %then = OpLabel
          %doubled = OpShiftLeftLogical %int %a %i1
        - OpBranch %join
        - %else = OpLabel
          %negated = OpSNegate %int %b
        ...
          %join = OpLabel
        - %chosen = OpPhi %int %doubled %then %negated %else
        + %chosen = OpSelect %int %less %doubled %negated
          OpBranch %header
        ");
    }

    #[test]
    fn refuses_an_arm_that_loads() {
        assert!(refuses(&[
            r#"dead-load {"before": %doubled, "pointer": %local}"#,
            r#"flatten-branch {"selection": %less+1}"#
        ]));
    }
}
