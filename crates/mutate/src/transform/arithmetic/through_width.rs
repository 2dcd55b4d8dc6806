//! `x` becomes `int(int64(x))`, or is cut into pieces of 16 or 8 bits, which are reversed twice and joined.
//!
//! No bit is lost either way.

use isoshade_spirv::Scalar;

use crate::transform::kit::*;

pub type ThroughWidth = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    bits: u8,
}

impl Identity for Form {
    const SUMMARY: &str = "Takes an integer through a wider type, or through narrower pieces";
    const NEEDS: Option<Feature> = Some(Feature::OtherWidths);

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, |it| it.is_integer() && it.is_scalar())
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        Some(Self {
            bits: if draw.allows(Feature::ShortIntegers) { draw.one_of([64, 16, 8]) } else { 64 },
        })
    }

    fn holds(&self, _: &Draft, _: Site) -> bool {
        [8, 16, 64].contains(&self.bits)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (builder, is_signed) = (x.builder, x.shape().lane == Lane::Int);
        let scalar = if is_signed { Scalar::Int(self.bits) } else { Scalar::Uint(self.bits) };
        let count = u32::from(32 / self.bits).max(1);
        let ty = builder.with(|draft| draft.vector_type(scalar, count));
        if count == 1 {
            let convert = if is_signed { Op::SConvert } else { Op::UConvert };
            return builder.emit(convert, x.ty(), &args![builder.emit(convert, ty, &args![x])]);
        }
        let reversed = |pieces: Term<'b>| {
            let operands = args![pieces, pieces].into_iter().chain((0..count).rev().map(Arg::from));
            builder.emit(Op::VectorShuffle, ty, &Args::from_iter(operands))
        };
        let pieces = reversed(reversed(builder.emit(Op::Bitcast, ty, &args![x])));
        builder.emit(Op::Bitcast, x.ty(), &args![pieces])
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn cuts_an_integer_in_two() {
        assert_snapshot!(diff(&[r#"through-width {"operand": [%product, 0], "form": {"bits": 16}}"#]), @"
        + OpCapability Int16
          OpCapability Shader
        ...
        + %n1 = OpTypeInt 16 1
        + %n2 = OpTypeVector %n1 2
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n3 = OpBitcast %n2 %a
        + %n4 = OpVectorShuffle %n2 %n3 %n3 1 0
        + %n5 = OpVectorShuffle %n2 %n4 %n4 1 0
        + %n6 = OpBitcast %int %n5
        + %product = OpIMul %int %n6 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_width_that_no_type_has() {
        assert!(refuses(&[r#"through-width {"operand": [%product, 0], "form": {"bits": 24}}"#]));
    }
}
