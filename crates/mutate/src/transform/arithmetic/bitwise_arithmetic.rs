//! `a + b` becomes `(a ^ b) + ((a & b) << 1)`, `a & b` becomes `~(~a | ~b)`, and so on.
//!
//! These hold for all integers, with wrapping. The logical operations get De Morgan's laws, or a
//! selection.

use crate::transform::kit::*;

pub type BitwiseArithmetic = Expand<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Bitwise,
    Mixed,
}

impl Expansion for Form {
    const SUMMARY: &str = "Trades arithmetic for bitwise operations, and the other way round";
    const OPS: &[Op] = &[
        Op::IAdd,
        Op::ISub,
        Op::SNegate,
        Op::Not,
        Op::BitwiseAnd,
        Op::BitwiseOr,
        Op::BitwiseXor,
        Op::LogicalAnd,
        Op::LogicalOr,
    ];

    fn draw(draw: &mut Draw, _: Node) -> Option<Self> {
        Some(draw.one_of([Self::Bitwise, Self::Mixed]))
    }

    fn build<'b>(&self, old: &Original<'b>) -> Term<'b> {
        let [a, b] = old.inputs();
        let b = b.bitcast(a.shape().lane);
        match (old.op, self) {
            (Op::IAdd, Self::Bitwise) => (a ^ b) + ((a & b) << 1),
            (Op::IAdd, Self::Mixed) => (a | b) + (a & b),
            (Op::ISub, Self::Bitwise) => (a ^ b) - ((!a & b) << 1),
            (Op::ISub, Self::Mixed) => !(!a + b),
            (Op::SNegate, Self::Bitwise) => !a + 1,
            (Op::SNegate, Self::Mixed) => a * u32::MAX,
            (Op::Not, Self::Bitwise) => a ^ u32::MAX,
            (Op::Not, Self::Mixed) => -a - 1,
            (Op::BitwiseAnd | Op::LogicalAnd, Self::Bitwise) => !(!a | !b),
            (Op::BitwiseOr | Op::LogicalOr, Self::Bitwise) => !(!a & !b),
            (Op::BitwiseAnd, Self::Mixed) => (a + b) - (a | b),
            (Op::BitwiseOr, Self::Mixed) => (a & !b) + b,
            (Op::LogicalAnd, Self::Mixed) => a.select(b, a),
            (Op::LogicalOr, Self::Mixed) => a.select(a, b),
            (_, Self::Bitwise) => (a | b) & !(a & b),
            (_, Self::Mixed) => (a | b) - (a & b),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn adds_the_carries() {
        assert_snapshot!(diff(&[r#"bitwise-arithmetic {"instruction": %b, "form": "bitwise"}"#]), @"
          %a = OpBitwiseAnd %int %input %i15
        - %b = OpIAdd %int %a %i3
        + %n1 = OpBitwiseXor %int %a %i3
        + %n2 = OpBitwiseAnd %int %a %i3
        + %n3 = OpShiftLeftLogical %int %n2 %i1
        + %b = OpIAdd %int %n1 %n3
          %product = OpIMul %int %a %b
        ");
    }

    #[test]
    fn refuses_a_product() {
        assert!(refuses(&[r#"bitwise-arithmetic {"instruction": %product, "form": "bitwise"}"#]));
    }
}
