//! Two neighbouring local variables, or two neighbouring phis, change places.
//!
//! Variables all come into being at once, and phis all read their operands at once.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SwapDeclarations {
    second: Handle,
}

const OPS: &[Op] = &[Op::Variable, Op::Phi];

impl Rewrite for SwapDeclarations {
    const SUMMARY: &str = "Exchanges two local variables or two phis";
    type Plan = (Node, Node);

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { second: draw.draft.handle(draw.with_op(OPS)?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let second = draft.instruction(self.second).filter(|&it| OPS.contains(&draft.op(it)))?;
        Some((draft.previous(second).filter(|&it| draft.op(it) == draft.op(second))?, second))
    }

    fn apply(&self, (first, second): Self::Plan, draft: &mut Draft) {
        draft.move_before(second, first);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn exchanges_two_phis() {
        assert_snapshot!(diff(&[r#"swap-declarations {"second": %sum}"#]), @"
          %header = OpLabel
        + %sum = OpPhi %int %chosen %join %grown %latch
          %i = OpPhi %int %i0 %join %next %latch
        - %sum = OpPhi %int %chosen %join %grown %latch
          %more = OpSLessThan %bool %i %i3
        ");
    }

    #[test]
    fn refuses_a_global_variable() {
        assert!(refuses(&[r#"swap-declarations {"second": %total}"#]));
    }
}
