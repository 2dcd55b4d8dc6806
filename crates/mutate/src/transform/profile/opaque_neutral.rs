//! `x` becomes `x + (y - 7)`, `x * (y - 6)` or `x << (y - 7)`, where `y` is always 7 on these
//! inputs.
//!
//! The right operand is the neutral element, which no reasoning about the text can show.

use crate::transform::kit::*;

pub type OpaqueNeutral = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    op: Op,
    observation: Observation,
}

const OPS: [Op; 8] = [
    Op::IAdd,
    Op::ISub,
    Op::BitwiseXor,
    Op::BitwiseOr,
    Op::BitwiseAnd,
    Op::IMul,
    Op::SDiv,
    Op::ShiftLeftLogical,
];

impl Identity for Form {
    const SUMMARY: &str = "Combines an integer with a value that is neutral on these inputs";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_integer)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        Some(Self { observation: Observation::draw(draw, site.before)?, op: draw.one_of(OPS) })
    }

    fn holds(&self, draft: &Draft, site: Site) -> bool {
        OPS.contains(&self.op) && self.observation.find(draft, site.before).is_some()
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let neutral = match self.op {
            Op::IMul | Op::SDiv => 1,
            Op::BitwiseAnd => u32::MAX,
            _ => 0,
        };
        let (number, known) = self.observation.build(x.builder);
        x.binary(self.op, (number - known.wrapping_sub(neutral)).fit(x.shape()))
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn divides_by_one() {
        assert_snapshot!(diff(&[r#"opaque-neutral {"operand": [%product, 1], "form": {"op": "SDiv", "observation": {"instruction": %seven, "value": ["int", [7]]}}}"#]), @"
        + %n1 = OpConstant %uint 6
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n2 = OpBitcast %uint %seven
        + %n3 = OpISub %uint %n2 %n1
        + %n4 = OpBitcast %int %n3
        + %n5 = OpSDiv %int %b %n4
        + %product = OpIMul %int %a %n5
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_an_observation_from_the_other_arm() {
        assert!(refuses(&[
            r#"opaque-neutral {"operand": [%negated, 0], "form": {"op": "IAdd", "observation": {"instruction": %doubled, "value": ["int", [2]]}}}"#
        ]));
    }
}
