//! `x` becomes `(x >> n << n) | (x & ((1 << n) - 1))`, or is rotated by `n` and back.
//!
//! `n` is exact and is masked to less than 32, so every shift is defined. The bits that one half
//! loses, the other keeps.

use crate::transform::kit::*;

pub type ShiftAndRestore = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    shift: Shift,
    amount: Helper,
    /// Whether it is done on a signed type.
    signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Shift {
    Logical,
    Arithmetic,
    Left,
    Rotate,
}

impl Identity for Form {
    const SUMMARY: &str = "Shifts or rotates an integer, and restores the lost bits";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_integer)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        let shift = draw.one_of([Shift::Logical, Shift::Arithmetic, Shift::Left, Shift::Rotate]);
        let signed = (shift == Shift::Arithmetic) != draw.mixes_signs();
        Some(Self { shift, amount: Helper::beside(draw, site), signed })
    }

    fn helper(&self) -> Option<&Helper> {
        Some(&self.amount)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (own, lane) = (x.shape().lane, if self.signed { Lane::Int } else { Lane::Uint });
        let (n, x) = (self.amount.with(x, |y| y & 31).bitcast(lane), x.bitcast(lane));
        let low = || x & ((x.constant(1) << n) - 1);
        let restored = match self.shift {
            Shift::Logical => ((x >> n) << n) | low(),
            Shift::Arithmetic => (x.binary(Op::ShiftRightArithmetic, n) << n) + low(),
            Shift::Left => ((x << n) >> n) ^ (x & !(x.constant(u32::MAX) >> n)),
            Shift::Rotate => {
                let rest = -n & 31;
                let rotated = (x << n) | (x >> rest);
                (rotated >> n) | (rotated << rest)
            }
        };
        restored.bitcast(own)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn rotates_there_and_back() {
        assert_snapshot!(diff(&[r#"shift-and-restore {"operand": [%product, 1], "form": {"shift": "rotate", "amount": %a, "signed": true}}"#]), @"
        + %n1 = OpConstant %int 31
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n2 = OpBitwiseAnd %int %a %n1
        + %n3 = OpSNegate %int %n2
        + %n4 = OpBitwiseAnd %int %n3 %n1
        + %n5 = OpShiftLeftLogical %int %b %n2
        + %n6 = OpShiftRightLogical %int %b %n4
        + %n7 = OpBitwiseOr %int %n5 %n6
        + %n8 = OpShiftRightLogical %int %n7 %n2
        + %n9 = OpShiftLeftLogical %int %n7 %n4
        + %n10 = OpBitwiseOr %int %n8 %n9
        + %product = OpIMul %int %a %n10
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_an_amount_that_comes_later() {
        assert!(refuses(&[
            r#"shift-and-restore {"operand": [%product, 1], "form": {"shift": "left", "amount": %index, "signed": true}}"#
        ]));
    }
}
