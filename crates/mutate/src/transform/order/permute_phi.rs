//! `phi(a, A, b, B)` becomes `phi(b, B, a, A)`.
//!
//! Each value stays with its block.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PermutePhi {
    phi: Handle,
}

impl Rewrite for PermutePhi {
    const SUMMARY: &str = "Rotates the operands of a phi";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { phi: draw.draft.handle(draw.with_op(&[Op::Phi])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        draft
            .instruction(self.phi)
            .filter(|&it| draft.op(it) == Op::Phi && draft.args(it).len() > 2)
    }

    fn apply(&self, phi: Node, draft: &mut Draft) {
        draft.edit_args(phi, |args| args.rotate_left(2));
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn puts_the_back_edge_first() {
        assert_snapshot!(diff(&[r#"permute-phi {"phi": %sum}"#]), @"
          %i = OpPhi %int %i0 %join %next %latch
        - %sum = OpPhi %int %chosen %join %grown %latch
        + %sum = OpPhi %int %grown %latch %chosen %join
          %more = OpSLessThan %bool %i %i3
        ");
    }

    #[test]
    fn refuses_a_selection() {
        assert!(refuses(&[r#"permute-phi {"phi": %picked}"#]));
    }
}
