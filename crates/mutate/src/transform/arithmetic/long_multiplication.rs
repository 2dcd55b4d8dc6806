//! `a * b` becomes `a * (b & mask) + ((a * (b >> n)) << n)`.
//!
//! Multiplication distributes over the two parts of `b`, modulo 2³².

use crate::transform::kit::*;

pub type LongMultiplication = Expand<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    low_bits: u32,
}

impl Expansion for Form {
    const SUMMARY: &str = "Multiplies by the low and the high bits of a factor in turn";
    const OPS: &[Op] = &[Op::IMul];

    fn draw(draw: &mut Draw, _: Node) -> Option<Self> {
        // Hardware has multipliers of 16 and 24 bits.
        Some(Self { low_bits: draw.one_of([1, 8, 16, 23, 24, 31]) })
    }

    fn holds(&self, _: &Draft, _: Node) -> bool {
        self.low_bits < 32
    }

    fn build<'b>(&self, old: &Original<'b>) -> Term<'b> {
        let ([a, b], n) = (old.inputs(), self.low_bits);
        a * (b & ((1 << n) - 1)) + ((a * (b >> n)) << n)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn splits_at_24_bits() {
        assert_snapshot!(diff(&[r#"long-multiplication {"instruction": %product, "form": {"low_bits": 24}}"#]), @"
        + %n1 = OpConstant %int 16777215
        + %n2 = OpConstant %int 24
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n3 = OpBitwiseAnd %int %b %n1
        + %n4 = OpIMul %int %a %n3
        + %n5 = OpShiftRightLogical %int %b %n2
        + %n6 = OpIMul %int %a %n5
        + %n7 = OpShiftLeftLogical %int %n6 %n2
        + %product = OpIAdd %int %n4 %n7
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_shift_by_the_width() {
        assert!(refuses(&[
            r#"long-multiplication {"instruction": %product, "form": {"low_bits": 32}}"#
        ]));
    }
}
