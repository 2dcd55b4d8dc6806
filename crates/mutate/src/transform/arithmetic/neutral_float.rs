//! A float `x` becomes `x * 1.0`, `x - 0.0`, `-(-x)` or `max(x, x)`.
//!
//! None of them rounds. They may flush a denormal or lose a NaN, so `x` must be on its way into
//! arithmetic that may do the same.

use crate::transform::kit::*;

pub type NeutralFloat = Rebuild<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Multiply,
    Subtract,
    Negate,
    Min,
    Max,
}

impl Identity for Form {
    const SUMMARY: &str = "Combines a float with a neutral element";

    fn suits(draft: &Draft, site: Site) -> bool {
        use Op::*;
        matches!(draft.op(site.user), FAdd | FSub | FMul | FDiv | Dot | VectorTimesScalar)
            && site.has_shape(draft, |shape| shape.lane == Lane::Float)
            && !draft.is_decorated(site.user)
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        Some(draw.one_of([Self::Multiply, Self::Subtract, Self::Negate, Self::Min, Self::Max]))
    }

    // The result may stand in for `x` only here.
    const IS_SYNONYM: bool = false;

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        match self {
            Self::Multiply => x * 1f32.to_bits(),
            Self::Subtract => x - 0,
            Self::Negate => x.unary(Op::FNegate).unary(Op::FNegate),
            Self::Min => x.glsl(Glsl::FMin, &[x]),
            Self::Max => x.glsl(Glsl::FMax, &[x]),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn multiplies_by_one() {
        assert_snapshot!(diff(&[r#"neutral-float {"operand": [%red, 0], "form": "multiply"}"#]), @"
          %real = OpConvertSToF %float %low
        - %red = OpFMul %float %real %sixteenth
        + %n1 = OpFMul %float %real %f1
        + %red = OpFMul %float %n1 %sixteenth
          %rough = OpFMul %float %red %f1
        ");
    }

    #[test]
    fn refuses_a_float_that_is_only_copied() {
        assert!(refuses(&[r#"neutral-float {"operand": [%rgba, 0], "form": "multiply"}"#]));
    }
}
