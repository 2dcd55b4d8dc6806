//! In a dead block, an arithmetic instruction gains `RelaxedPrecision`.
//!
//! It never runs. A compiler that lets precision spread to other instructions must stop at the
//! live ones.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RelaxedPrecision {
    instruction: Handle,
}

fn suits(draft: &Draft, node: Node) -> bool {
    draft.is_dead(node)
        && draft.is_pure(node)
        && !draft.is_decorated(node)
        && draft.shape_of(node).is_some_and(|shape| shape.lane != Lane::Bool)
}

impl Rewrite for RelaxedPrecision {
    const SUMMARY: &str = "Relaxes the precision of an instruction that never runs";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let node = draw
            .retry(|draw| draft.body(draw.dead_block()?).take(16).find(|&it| suits(draft, it)))?;
        Some(Self { instruction: draft.handle(node)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        draft.instruction(self.instruction).filter(|&node| suits(draft, node))
    }

    fn apply(&self, node: Node, draft: &mut Draft) {
        draft.decorate(node, Decoration::RelaxedPrecision, &[]);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn decorates_dead_code() {
        assert_snapshot!(diff(&[r#"dead-block {"before": %product, "guard": "constant", "otherwise": true}"#, r#"equation {"before": "@0.3", "op": "IAdd", "left": %a, "right": %a}"#, r#"relaxed-precision {"instruction": "@1.0"}"#]), @"
          OpDecorate %rough RelaxedPrecision
        + OpDecorate %n2 RelaxedPrecision
          %void = OpTypeVoid
        ...
          %b = OpIAdd %int %a %i3
        + OpSelectionMerge %n3 None
        + OpBranchConditional %true %n3 %n1
        + %n1 = OpLabel
        + %n2 = OpIAdd %int %a %a
        + OpBranch %n3
        + %n3 = OpLabel
          %product = OpIMul %int %a %b
        ");
    }

    #[test]
    fn refuses_live_code() {
        assert!(refuses(&[r#"relaxed-precision {"instruction": %red}"#]));
    }
}
