//! `x` becomes `uint(float(x & 0xffff)) | (x & ~0xffff)`, with some exact operation on the float.
//!
//! A float holds 16 bits exactly. Scaling by a power of two, adding a half and rounding down, and
//! negating need no rounding in any order.

use crate::transform::kit::*;

pub type ExactFloat = Rebuild<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Convert,
    Scale,
    Floor,
    Ceiling,
    Truncate,
    Negative,
}

impl Identity for Form {
    const SUMMARY: &str = "Takes half of an integer through exact float arithmetic";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_integer)
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        use Form::*;
        Some(draw.one_of([Convert, Scale, Floor, Ceiling, Truncate, Negative]))
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (builder, shape) = (x.builder, x.shape());
        let (there, back) = match shape.lane {
            Lane::Int => (Op::ConvertSToF, Op::ConvertFToS),
            _ => (Op::ConvertUToF, Op::ConvertFToU),
        };
        let real = builder.op(there, shape.of(Lane::Float), &args![x & 0xffff]);
        let half = 0.5f32.to_bits();
        let same = match self {
            Self::Convert => real,
            Self::Scale => (real * 256f32.to_bits()) * (1.0f32 / 256.0).to_bits(),
            Self::Floor => (real + half).glsl(Glsl::Floor, &[]),
            Self::Ceiling => (real - half).glsl(Glsl::Ceil, &[]).glsl(Glsl::FAbs, &[]),
            Self::Truncate => real + half,
            Self::Negative => (-real - half).glsl(Glsl::Trunc, &[]).glsl(Glsl::FAbs, &[]),
        };
        builder.op(back, shape, &args![same]) | (x & !0xffff)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn rounds_a_half_down() {
        assert_snapshot!(diff(&[r#"exact-float {"operand": [%product, 0], "form": "floor"}"#]), @"
        + %n1 = OpConstant %int 65535
        + %n2 = OpConstant %float 0.5
        + %n3 = OpConstant %int -65536
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n4 = OpBitwiseAnd %int %a %n1
        + %n5 = OpConvertSToF %float %n4
        + %n6 = OpFAdd %float %n5 %n2
        + %n7 = OpExtInst %float %glsl Floor %n6
        + %n8 = OpConvertFToS %int %n7
        + %n9 = OpBitwiseAnd %int %a %n3
        + %n10 = OpBitwiseOr %int %n8 %n9
        + %product = OpIMul %int %n10 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_float() {
        assert!(refuses(&[r#"exact-float {"operand": [%red, 0], "form": "convert"}"#]));
    }
}
