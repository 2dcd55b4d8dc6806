//! `a + b` becomes `(ivec2(a) + ivec2(b)).y`.
//!
//! The operation works on each component alike, and all components are the same.

use crate::transform::kit::*;

pub type ScalarAsVector = Expand<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    lanes: u8,
    lane: u8,
}

/// The operations that work on each component alone.
pub const COMPONENTWISE: &[Op] = &[
    Op::IAdd,
    Op::ISub,
    Op::IMul,
    Op::UDiv,
    Op::SDiv,
    Op::UMod,
    Op::SNegate,
    Op::FAdd,
    Op::FSub,
    Op::FMul,
    Op::FDiv,
    Op::FNegate,
    Op::Not,
    Op::BitwiseAnd,
    Op::BitwiseOr,
    Op::BitwiseXor,
    Op::ShiftLeftLogical,
    Op::ShiftRightLogical,
    Op::ShiftRightArithmetic,
    Op::LogicalAnd,
    Op::LogicalOr,
    Op::LogicalNot,
    Op::Select,
    Op::IEqual,
    Op::INotEqual,
    Op::SLessThan,
    Op::SLessThanEqual,
    Op::SGreaterThan,
    Op::ULessThan,
    Op::UGreaterThan,
    Op::FOrdLessThan,
    Op::FOrdGreaterThan,
    Op::ConvertSToF,
    Op::ConvertUToF,
    Op::ConvertFToS,
    Op::ConvertFToU,
];

impl Expansion for Form {
    const SUMMARY: &str = "Does a scalar operation on vectors";
    const OPS: &[Op] = COMPONENTWISE;

    fn draw(draw: &mut Draw, _: Node) -> Option<Self> {
        let lanes = draw.between(2, 4);
        Some(Self { lanes: lanes as u8, lane: draw.below(lanes) as u8 })
    }

    fn holds(&self, draft: &Draft, node: Node) -> bool {
        (2..=4).contains(&self.lanes)
            && self.lane < self.lanes
            && draft.shape_of(node).is_some_and(Shape::is_scalar)
    }

    fn build<'b>(&self, old: &Original<'b>) -> Term<'b> {
        let builder = old.inputs[0].builder;
        let shape = builder.with(|draft| draft.shape(old.ty)).unwrap_or(Shape::UINT);
        let args: Args =
            old.inputs.iter().map(|input| input.broadcast(self.lanes).into()).collect();
        builder.op(old.op, Shape { lanes: self.lanes, ..shape }, &args).part(self.lane.into())
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn multiplies_pairs() {
        assert_snapshot!(diff(&[r#"scalar-as-vector {"instruction": %product, "form": {"lanes": 2, "lane": 1}}"#]), @"
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n1 = OpCompositeConstruct %ivec2 %a %a
        + %n2 = OpCompositeConstruct %ivec2 %b %b
        + %n3 = OpIMul %ivec2 %n1 %n2
        + %product = OpCompositeExtract %int %n3 1
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_component_past_the_end() {
        assert!(refuses(&[
            r#"scalar-as-vector {"instruction": %product, "form": {"lanes": 2, "lane": 2}}"#
        ]));
    }
}
