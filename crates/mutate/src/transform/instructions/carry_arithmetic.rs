//! `a + b` becomes the low member of `OpIAddCarry a b`; likewise for `-` and `*`.
//!
//! The low member is the wrapped result.

use crate::transform::kit::*;

pub type CarryArithmetic = Expand<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    /// Whether a product is extended with its sign.
    signed: bool,
}

impl Expansion for Form {
    const SUMMARY: &str = "Adds, subtracts or multiplies with a carry that is thrown away";
    const NEEDS: Option<Feature> = Some(Feature::CarryArithmetic);
    const OPS: &[Op] = &[Op::IAdd, Op::ISub, Op::IMul];

    fn draw(draw: &mut Draw, _: Node) -> Option<Self> {
        Some(Self { signed: draw.chance(1, 2) })
    }

    fn build<'b>(&self, old: &Original<'b>) -> Term<'b> {
        let (op, lane) = match old.op {
            Op::IAdd => (Op::IAddCarry, Lane::Uint),
            Op::ISub => (Op::ISubBorrow, Lane::Uint),
            _ if self.signed => (Op::SMulExtended, Lane::Int),
            _ => (Op::UMulExtended, Lane::Uint),
        };
        let [a, b] = old.inputs().map(|input| input.bitcast(lane));
        let half = a.ty();
        let pair = a.builder.with(|draft| draft.declare_type(Op::TypeStruct, &args![half, half]));
        a.builder.emit(op, pair, &args![a, b]).part(0)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn extends_a_product() {
        assert_snapshot!(diff(&[r#"carry-arithmetic {"instruction": %product, "form": {"signed": true}}"#]), @"
        + %n1 = OpTypeStruct %int %int
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n2 = OpSMulExtended %n1 %a %b
        + %product = OpCompositeExtract %int %n2 0
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_floats() {
        assert!(refuses(&[r#"carry-arithmetic {"instruction": %red, "form": {"signed": true}}"#]));
    }
}
