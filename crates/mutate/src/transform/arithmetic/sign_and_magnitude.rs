//! `x` becomes `abs(x) * sign(x)`, or `(abs(x) ^ s) - s` where `s` is `x >> 31`.
//!
//! Both hold for the least integer too, whose magnitude wraps to itself.

use crate::transform::kit::*;

pub type SignAndMagnitude = Rebuild<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Product,
    Mask,
    Select,
}

impl Identity for Form {
    const SUMMARY: &str = "Rebuilds a signed integer from its sign and its magnitude";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_integer)
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        Some(draw.one_of([Self::Product, Self::Mask, Self::Select]))
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let signed = x.bitcast(Lane::Int);
        let magnitude = signed.glsl(Glsl::SAbs, &[]);
        let rebuilt = match self {
            Self::Product => magnitude * signed.glsl(Glsl::SSign, &[]),
            Self::Mask => {
                let sign = signed.binary(Op::ShiftRightArithmetic, 31);
                (magnitude ^ sign) - sign
            }
            Self::Select => signed.compare(Op::SLessThan, 0).select(-magnitude, magnitude),
        };
        rebuilt.bitcast(x.shape().lane)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn multiplies_them() {
        assert_snapshot!(diff(&[r#"sign-and-magnitude {"operand": [%product, 0], "form": "product"}"#]), @"
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n1 = OpExtInst %int %glsl SAbs %a
        + %n2 = OpExtInst %int %glsl SSign %a
        + %n3 = OpIMul %int %n1 %n2
        + %product = OpIMul %int %n3 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_boolean() {
        assert!(refuses(&[r#"sign-and-magnitude {"operand": [%both, 0], "form": "product"}"#]));
    }
}
