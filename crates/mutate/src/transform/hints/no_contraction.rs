//! A float operation gains `NoContraction`.
//!
//! The decoration only takes freedom away from a compiler.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NoContraction {
    instruction: Handle,
}

const OPS: &[Op] = &[
    Op::FAdd,
    Op::FSub,
    Op::FMul,
    Op::FDiv,
    Op::Dot,
    Op::VectorTimesScalar,
    Op::MatrixTimesVector,
];

impl Rewrite for NoContraction {
    const SUMMARY: &str = "Forbids fusing a float operation with others";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { instruction: draw.draft.handle(draw.with_op(OPS)?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        draft.instruction(self.instruction).filter(|&node| {
            OPS.contains(&draft.op(node))
                && draft.decoration(node, Decoration::NoContraction).is_none()
        })
    }

    fn apply(&self, node: Node, draft: &mut Draft) {
        draft.decorate(node, Decoration::NoContraction, &[]);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn decorates_a_product() {
        assert_snapshot!(diff(&[r#"no-contraction {"instruction": %red}"#]), @"
          OpDecorate %rough RelaxedPrecision
        + OpDecorate %red NoContraction
          %void = OpTypeVoid
        ");
    }

    #[test]
    fn refuses_integers() {
        assert!(refuses(&[r#"no-contraction {"instruction": %product}"#]));
    }
}
