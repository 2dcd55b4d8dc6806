//! `a > b` becomes `!(a <= b)`.
//!
//! For floats an ordered comparison becomes an unordered one, and the other way round, so that a
//! NaN gives the same result.

use crate::transform::kit::*;

pub type InvertComparison = Expand<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Negated,
}

/// Opposites are neighbours.
const OPPOSITES: &[Op] = &[
    Op::IEqual,
    Op::INotEqual,
    Op::LogicalEqual,
    Op::LogicalNotEqual,
    Op::SLessThan,
    Op::SGreaterThanEqual,
    Op::SGreaterThan,
    Op::SLessThanEqual,
    Op::ULessThan,
    Op::UGreaterThanEqual,
    Op::UGreaterThan,
    Op::ULessThanEqual,
    Op::FOrdEqual,
    Op::FUnordNotEqual,
    Op::FOrdNotEqual,
    Op::FUnordEqual,
    Op::FOrdLessThan,
    Op::FUnordGreaterThanEqual,
    Op::FOrdGreaterThan,
    Op::FUnordLessThanEqual,
    Op::FOrdLessThanEqual,
    Op::FUnordGreaterThan,
    Op::FOrdGreaterThanEqual,
    Op::FUnordLessThan,
];

impl Expansion for Form {
    const SUMMARY: &str = "Replaces a comparison by the negation of its opposite";
    const OPS: &[Op] = OPPOSITES;

    fn draw(_: &mut Draw, _: Node) -> Option<Self> {
        Some(Self::Negated)
    }

    fn build<'b>(&self, old: &Original<'b>) -> Term<'b> {
        let [a, b] = old.inputs();
        let at = OPPOSITES.iter().position(|&op| op == old.op).unwrap_or(0);
        !a.compare(OPPOSITES[at ^ 1], b)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn keeps_the_result_for_a_nan() {
        assert_snapshot!(diff(&[r#"invert-comparison {"instruction": %dark, "form": "negated"}"#]), @"
          %rough = OpFMul %float %red %f1
        - %dark = OpFOrdLessThan %bool %red %f0
        + %n1 = OpFUnordGreaterThanEqual %bool %red %f0
        + %dark = OpLogicalNot %bool %n1
          %column = OpCompositeConstruct %vec2 %red %sixteenth
        ");
    }

    #[test]
    fn refuses_a_sum() {
        assert!(refuses(&[r#"invert-comparison {"instruction": %b, "form": "negated"}"#]));
    }
}
