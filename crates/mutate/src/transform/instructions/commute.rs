//! `a + b` becomes `b + a`, and `a < b` becomes `b > a`.
//!
//! Each operation gives the same result with its operands exchanged, rounding included.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commute {
    instruction: Handle,
}

/// First the pairs that mirror each other, then those that mirror themselves.
const OPS: &[Op] = &[
    Op::SLessThan,
    Op::SGreaterThan,
    Op::SLessThanEqual,
    Op::SGreaterThanEqual,
    Op::ULessThan,
    Op::UGreaterThan,
    Op::ULessThanEqual,
    Op::UGreaterThanEqual,
    Op::FOrdLessThan,
    Op::FOrdGreaterThan,
    Op::FOrdLessThanEqual,
    Op::FOrdGreaterThanEqual,
    Op::IAdd,
    Op::IMul,
    Op::FAdd,
    Op::FMul,
    Op::Dot,
    Op::BitwiseAnd,
    Op::BitwiseOr,
    Op::BitwiseXor,
    Op::LogicalAnd,
    Op::LogicalOr,
    Op::LogicalEqual,
    Op::LogicalNotEqual,
    Op::IEqual,
    Op::INotEqual,
    Op::FOrdEqual,
    Op::FOrdNotEqual,
];
const PAIRED: usize = 12;

impl Rewrite for Commute {
    const SUMMARY: &str = "Exchanges the operands of a commutative operation or a comparison";
    type Plan = (Node, Op, [Arg; 2]);

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { instruction: draw.draft.handle(draw.with_op(OPS)?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let node = draft.instruction(self.instruction)?;
        let at = OPS.iter().position(|&op| op == draft.op(node))?;
        let &[a, b] = draft.args(node) else { return None };
        (a != b).then_some((node, OPS[if at < PAIRED { at ^ 1 } else { at }], [b, a]))
    }

    fn apply(&self, (node, op, args): Self::Plan, draft: &mut Draft) {
        draft.rewrite(node, op, &args);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn mirrors_a_comparison() {
        assert_snapshot!(diff(&[r#"commute {"instruction": %less}"#]), @"
          %vague = OpIAdd %int %undef %i1
        - %less = OpSLessThan %bool %a %i15
        + %less = OpSGreaterThan %bool %i15 %a
          OpSelectionMerge %join None
        ");
    }

    #[test]
    fn refuses_a_difference() {
        assert!(refuses(&[r#"commute {"instruction": %grown}"#]));
    }
}
