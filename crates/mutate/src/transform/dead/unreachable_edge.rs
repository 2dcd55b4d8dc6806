//! A block that nothing branches to is written, and branches to where a selection merges. Each phi there takes
//! an undefined value from it.
//!
//! The rules of structure and of dominance look only at blocks that can be reached.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnreachableEdge {
    /// The merge instruction of the selection.
    selection: Handle,
}

impl Rewrite for UnreachableEdge {
    const SUMMARY: &str = "Adds a block that nothing branches to, and that enters live code";
    const NEEDS: Option<Feature> = Some(Feature::UnreachableCode);
    type Plan = [Block; 2];

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { selection: draw.draft.handle(draw.with_op(&[Op::SelectionMerge])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let selection =
            draft.instruction(self.selection).filter(|&it| draft.op(it) == Op::SelectionMerge)?;
        let (header, merge) = (draft.block(selection)?, draft.target(selection, 0)?);
        let has_data = |&phi: &Node| draft.ty(phi).is_some_and(|it| draft.is_data(it));
        let is_plain = draft.is_reachable(merge)
            && !draft.is_loop_header(merge)
            && !draft.is_continuing(merge);
        (is_plain && draft.phis(merge).iter().all(has_data)).then_some([header, merge])
    }

    fn apply(&self, [header, merge]: Self::Plan, draft: &mut Draft) {
        let block = draft.add_step(header, merge);
        for phi in draft.phis(merge) {
            let undefined = draft.undefined_like(phi);
            draft.add_incoming(phi, undefined, block);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn gives_a_phi_a_third_value() {
        assert_snapshot!(diff(&[r#"unreachable-edge {"selection": %less+1}"#]), @"
        + %n1 = OpUndef %int
        ...
          OpBranchConditional %less %then %else
        + %n2 = OpLabel
        + OpBranch %join
          %then = OpLabel
        ...
          %join = OpLabel
        - %chosen = OpPhi %int %doubled %then %negated %else
        + %chosen = OpPhi %int %doubled %then %negated %else %n1 %n2
          OpBranch %header
        ");
    }

    #[test]
    fn refuses_what_is_no_selection() {
        assert!(refuses(&[r#"unreachable-edge {"selection": %above}"#]));
    }
}
