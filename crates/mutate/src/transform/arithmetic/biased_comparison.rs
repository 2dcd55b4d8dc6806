//! A signed `a < b` becomes the unsigned `(a ^ 2³¹) < (b ^ 2³¹)`, or `~a > ~b`; `a == b` becomes
//! `(a - b) == 0` or `(a ^ b) == 0`.
//!
//! Flipping the sign bit maps one order onto the other, and complementing reverses either.

use crate::transform::kit::*;

pub type BiasedComparison = Expand<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Bias,
    Complement,
}

/// A comparison's neighbour has the other signedness.
const OPS: &[Op] = &[
    Op::SLessThan,
    Op::ULessThan,
    Op::SGreaterThan,
    Op::UGreaterThan,
    Op::SLessThanEqual,
    Op::ULessThanEqual,
    Op::SGreaterThanEqual,
    Op::UGreaterThanEqual,
    Op::IEqual,
    Op::INotEqual,
];

impl Expansion for Form {
    const SUMMARY: &str = "Compares integers in the other signedness, or by their difference";
    const OPS: &[Op] = OPS;

    fn draw(draw: &mut Draw, _: Node) -> Option<Self> {
        Some(draw.one_of([Self::Bias, Self::Complement]))
    }

    fn build<'b>(&self, old: &Original<'b>) -> Term<'b> {
        let [a, b] = old.inputs();
        let at = OPS.iter().position(|&op| op == old.op).unwrap_or(0);
        match (old.op, self) {
            (Op::IEqual | Op::INotEqual, Self::Bias) => (a - b).compare(old.op, 0),
            (Op::IEqual | Op::INotEqual, Self::Complement) => (a ^ b).compare(old.op, 0),
            (_, Self::Bias) => (a ^ (1 << 31)).compare(OPS[at ^ 1], b ^ (1 << 31)),
            (_, Self::Complement) => (!a).compare(OPS[at ^ 2], !b),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn flips_the_sign_bits() {
        assert_snapshot!(diff(&[r#"biased-comparison {"instruction": %less, "form": "bias"}"#]), @"
        + %n1 = OpConstant %int -2147483648
        ...
          %vague = OpIAdd %int %undef %i1
        - %less = OpSLessThan %bool %a %i15
        + %n2 = OpBitwiseXor %int %a %n1
        + %n3 = OpBitwiseXor %int %i15 %n1
        + %less = OpULessThan %bool %n2 %n3
          OpSelectionMerge %join None
        ");
    }

    #[test]
    fn refuses_floats() {
        assert!(refuses(&[r#"biased-comparison {"instruction": %dark, "form": "bias"}"#]));
    }
}
