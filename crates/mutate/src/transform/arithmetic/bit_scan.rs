//! `x` becomes `(x & (x - 1)) | (x & (1 << findLSB(x)))`, or the like with the highest bit or the
//! number of bits.
//!
//! The position is masked, so the -1 that stands for no bit is a defined shift, whose bit `x`
//! lacks.

use crate::transform::kit::*;

pub type BitScan = Rebuild<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Lowest,
    Highest,
    HighestSigned,
    Count,
}

impl Identity for Form {
    const SUMMARY: &str = "Rebuilds an integer by finding or counting its bits";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_integer)
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        Some(draw.one_of([Self::Lowest, Self::Highest, Self::HighestSigned, Self::Count]))
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let lane = if *self == Self::HighestSigned { Lane::Int } else { Lane::Uint };
        let n = x.bitcast(lane);
        let position = |scan| n.glsl(scan, &[]) & 31;
        let rebuilt = match self {
            Self::Lowest => (n & (n - 1)) | (n & (n.constant(1) << position(Glsl::FindILsb))),
            Self::Highest => n & ((n.constant(2) << position(Glsl::FindUMsb)) - 1),
            Self::HighestSigned => {
                // All the bits above the one that is found repeat the sign.
                let below = (n.constant(2) << position(Glsl::FindSMsb)) - 1;
                (n & below) | (n.binary(Op::ShiftRightArithmetic, 31) & !below)
            }
            Self::Count => n + ((n.unary(Op::BitCount) + (!n).unary(Op::BitCount)) - 32),
        };
        rebuilt.bitcast(x.shape().lane)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn masks_up_to_the_highest_bit() {
        assert_snapshot!(diff(&[r#"bit-scan {"operand": [%product, 0], "form": "highest"}"#]), @"
        + %n1 = OpConstant %uint 2
        + %n2 = OpConstant %uint 31
        + %n3 = OpConstant %uint 1
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n4 = OpBitcast %uint %a
        + %n5 = OpExtInst %uint %glsl FindUMsb %n4
        + %n6 = OpBitwiseAnd %uint %n5 %n2
        + %n7 = OpShiftLeftLogical %uint %n1 %n6
        + %n8 = OpISub %uint %n7 %n3
        + %n9 = OpBitwiseAnd %uint %n4 %n8
        + %n10 = OpBitcast %int %n9
        + %product = OpIMul %int %n10 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_float() {
        assert!(refuses(&[r#"bit-scan {"operand": [%red, 0], "form": "count"}"#]));
    }
}
