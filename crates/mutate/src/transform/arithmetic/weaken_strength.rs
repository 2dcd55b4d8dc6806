//! `x << n` becomes `x * 2ⁿ`, `x >> n` becomes `x / 2ⁿ`, and `x & (2ⁿ - 1)` becomes `x % 2ⁿ`.
//!
//! The right operand is a constant, and the division is unsigned. It is strength reduction in
//! reverse, which a compiler will do again.

use crate::transform::kit::*;

pub type WeakenStrength = Expand<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    PowerOfTwo,
}

/// The power of two that the right operand of `op` stands for.
fn power(draft: &Draft, op: Op, right: Node) -> Option<u32> {
    let literal = draft.literal(right)?;
    let bits =
        Some(literal.bits()[0]).filter(|first| literal.bits().iter().all(|it| it == first))?;
    match op {
        Op::BitwiseAnd => bits.checked_add(1).filter(|it| it.is_power_of_two()),
        _ => 1u32.checked_shl(bits),
    }
}

impl Expansion for Form {
    const SUMMARY: &str = "Replaces a shift or a mask by a product, a quotient or a remainder";
    const OPS: &[Op] = &[Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::BitwiseAnd];

    fn draw(_: &mut Draw, _: Node) -> Option<Self> {
        Some(Self::PowerOfTwo)
    }

    fn holds(&self, draft: &Draft, node: Node) -> bool {
        draft.arg(node, 1).and_then(|right| power(draft, draft.op(node), right)).is_some()
    }

    fn build<'b>(&self, old: &Original<'b>) -> Term<'b> {
        let [x, right] = old.inputs();
        let power = x.builder.with(|draft| power(draft, old.op, right.node)).unwrap_or(1);
        match old.op {
            Op::ShiftLeftLogical => x * power,
            Op::ShiftRightLogical => x.bitcast(Lane::Uint).binary(Op::UDiv, power),
            _ => x.bitcast(Lane::Uint).binary(Op::UMod, power),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn takes_a_remainder() {
        assert_snapshot!(diff(&[r#"weaken-strength {"instruction": %a, "form": "power-of-two"}"#]), @"
        + %n1 = OpConstant %uint 16
        ...
          %input = OpLoad %int %source
        - %a = OpBitwiseAnd %int %input %i15
        + %n2 = OpBitcast %uint %input
        + %n3 = OpUMod %uint %n2 %n1
        + %a = OpBitcast %int %n3
          %b = OpIAdd %int %a %i3
        ");
    }

    #[test]
    fn refuses_a_mask_that_is_no_constant() {
        assert!(refuses(&[
            r#"commute {"instruction": %a}"#,
            r#"weaken-strength {"instruction": %a, "form": "power-of-two"}"#
        ]));
    }
}
