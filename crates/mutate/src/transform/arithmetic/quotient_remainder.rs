//! `x` becomes `(x / d) * d + x % d`.
//!
//! `d` is exact, and is made odd so that it is not 0. Vulkan leaves a signed remainder of a
//! negative number undefined, so the signed forms divide the low 31 bits by a positive `d`, or
//! divide by a negative `d` other than -1 and work the remainder out.

use crate::transform::kit::*;

pub type QuotientRemainder = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    division: Division,
    divisor: Helper,
    /// How far the divisor is shifted left, modulo 31, so that powers of two occur.
    scale: u32,
    /// Whether a signed division is done on an unsigned type.
    mixed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Division {
    Unsigned,
    Remainder,
    Modulo,
    Negative,
}

const SIGN: u32 = 1 << 31;

impl Identity for Form {
    const SUMMARY: &str = "Rebuilds an integer from a quotient and a remainder";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_integer)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        use Division::*;
        Some(Self {
            division: draw.one_of([Unsigned, Unsigned, Remainder, Modulo, Negative]),
            divisor: Helper::beside(draw, site),
            scale: draw.one_of([0, 0, 0, 1, 4, 30]),
            mixed: draw.mixes_signs(),
        })
    }

    fn helper(&self) -> Option<&Helper> {
        Some(&self.divisor)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let odd = self.divisor.with(x, |y| y | 1);
        let d = if self.scale.is_multiple_of(31) { odd } else { odd << (self.scale % 31) };
        let is_unsigned = self.division == Division::Unsigned || self.mixed;
        let (own, lane) = (x.shape().lane, if is_unsigned { Lane::Uint } else { Lane::Int });
        let (x, d) = (x.bitcast(lane), d.bitcast(lane));
        let signed = |remainder| {
            let (low, d) = (x & !SIGN, d & !SIGN);
            (low.binary(Op::SDiv, d) * d + low.binary(remainder, d)) | (x & SIGN)
        };
        let rebuilt = match self.division {
            Division::Unsigned => x.binary(Op::UDiv, d) * d + x.binary(Op::UMod, d),
            Division::Remainder => signed(Op::SRem),
            Division::Modulo => signed(Op::SMod),
            Division::Negative => {
                // `x / d` is `-(x / -d)`, also for the least `x`; `-d` is at least 2.
                let positive = ((d & !SIGN) >> 1) | 2;
                x + (x.binary(Op::SDiv, -positive) + x.binary(Op::SDiv, positive))
            }
        };
        rebuilt.bitcast(own)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn divides_without_a_sign() {
        assert_snapshot!(diff(&[r#"quotient-remainder {"operand": [%product, 1], "form": {"division": "unsigned", "divisor": %a, "scale": 0, "mixed": false}}"#]), @"
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n1 = OpBitwiseOr %int %a %i1
        + %n2 = OpBitcast %uint %b
        + %n3 = OpBitcast %uint %n1
        + %n4 = OpUDiv %uint %n2 %n3
        + %n5 = OpIMul %uint %n4 %n3
        + %n6 = OpUMod %uint %n2 %n3
        + %n7 = OpIAdd %uint %n5 %n6
        + %n8 = OpBitcast %int %n7
        + %product = OpIMul %int %a %n8
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_to_divide_by_an_undefined_value() {
        assert!(refuses(&[
            r#"quotient-remainder {"operand": [%less, 0], "form": {"division": "unsigned", "divisor": %vague, "scale": 0, "mixed": false}}"#
        ]));
    }
}
