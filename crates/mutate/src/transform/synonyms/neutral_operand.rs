//! `x` becomes `x + 0`, `x * 1`, `x & ~0`, `x || false` or the like.
//!
//! Each constant is the neutral element of its operation, and is a site for later
//! transformations to hide.

use crate::transform::kit::*;

pub type NeutralOperand = Rebuild<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    And,
    Or,
    Xor,
    Add,
    Subtract,
    Multiply,
    ShiftLeft,
    ShiftRight,
}

impl Identity for Form {
    const SUMMARY: &str = "Combines an integer or a boolean with a neutral element";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, |shape| shape.lane != Lane::Float)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        use Form::*;
        Some(match site.has_shape(draw.draft, Shape::is_integer) {
            true => draw.one_of([And, Or, Xor, Add, Subtract, Multiply, ShiftLeft, ShiftRight]),
            false => draw.one_of([And, Or, Xor]),
        })
    }

    fn holds(&self, draft: &Draft, site: Site) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor) || site.has_shape(draft, Shape::is_integer)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        match self {
            Self::And => x & u32::MAX,
            Self::Or => x | 0,
            Self::Xor => x ^ 0,
            Self::Add => x + 0,
            Self::Subtract => x - 0,
            Self::Multiply => x * 1,
            Self::ShiftLeft => x << 0,
            Self::ShiftRight => x.binary(Op::ShiftRightArithmetic, 0),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn multiplies_a_vector_by_ones() {
        assert_snapshot!(diff(&[r#"neutral-operand {"operand": [%first, 0], "form": "multiply"}"#]), @"
          %bumped = OpIAdd %ivec2 %pair %ones
        - %first = OpCompositeExtract %int %bumped 0
        + %n1 = OpIMul %ivec2 %bumped %ones
        + %first = OpCompositeExtract %int %n1 0
          %same = OpIEqual %bvec2 %pair %bumped
        ");
    }

    #[test]
    fn refuses_to_add_booleans() {
        assert!(refuses(&[r#"neutral-operand {"operand": [%both, 0], "form": "add"}"#]));
    }
}
