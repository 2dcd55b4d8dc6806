//! `x` becomes `int(uint(x))`, or the sum of `x` and 0 in the other signedness, cast back.
//!
//! The bits stay the same. SPIR-V lets the signedness of an operand and of a result differ, which
//! few front ends make use of.

use crate::transform::kit::*;

pub type FlipSignedness = Rebuild<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Bitcast,
    Add,
    Or,
    Not,
    Negate,
}

impl Identity for Form {
    const SUMMARY: &str = "Takes an integer through the other signedness";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_integer)
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        if draw.allows(Feature::UnsignedNegation) && draw.chance(1, 5) {
            return Some(Self::Negate);
        }
        Some(match draw.allows(Feature::MixedSignedness) {
            true => draw.one_of([Self::Bitcast, Self::Add, Self::Or, Self::Not]),
            false => Self::Bitcast,
        })
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (builder, own) = (x.builder, x.shape());
        let other = own.of(if own.lane == Lane::Int { Lane::Uint } else { Lane::Int });
        let with_zero = |op| builder.op(op, other, &args![x, builder.splat(other, 0)]);
        match self {
            Self::Bitcast => x.bitcast(other.lane).bitcast(own.lane),
            Self::Negate => {
                x.bitcast(other.lane).unary(Op::SNegate).bitcast(own.lane).unary(Op::SNegate)
            }
            Self::Add => with_zero(Op::IAdd).bitcast(own.lane),
            Self::Or => with_zero(Op::BitwiseOr).bitcast(own.lane),
            Self::Not => builder.op(Op::Not, own, &args![builder.op(Op::Not, other, &args![x])]),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn complements_across_types() {
        assert_snapshot!(diff(&[r#"flip-signedness {"operand": [%product, 0], "form": "not"}"#]), @"
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n1 = OpNot %uint %a
        + %n2 = OpNot %int %n1
        + %product = OpIMul %int %n2 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_float() {
        assert!(refuses(&[r#"flip-signedness {"operand": [%red, 0], "form": "bitcast"}"#]));
    }
}
