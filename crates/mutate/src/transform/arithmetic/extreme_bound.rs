//! `x` becomes `min(x, INT_MAX)`, `clamp(x, 0, UINT_MAX)` or `max(x, min(x, y))`.
//!
//! No integer lies beyond the extremes, and a minimum absorbs a maximum. The opcode's signedness
//! need not be that of the type.

use crate::transform::kit::*;

pub type ExtremeBound = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    signed: bool,
    bound: Bound,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Bound {
    Min,
    Max,
    Clamp,
    Absorb(Helper),
}

impl Identity for Form {
    const SUMMARY: &str = "Bounds an integer by the extremes of its range";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_integer)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        let bound = match draw.below(4) {
            0 => Bound::Min,
            1 => Bound::Max,
            2 => Bound::Clamp,
            _ => Bound::Absorb(Helper::beside(draw, site)),
        };
        Some(Self { signed: draw.signedness(site.ty)?, bound })
    }

    fn helper(&self) -> Option<&Helper> {
        if let Bound::Absorb(y) = &self.bound { Some(y) } else { None }
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (min, max, clamp, least) = match self.signed {
            true => (Glsl::SMin, Glsl::SMax, Glsl::SClamp, 1 << 31),
            false => (Glsl::UMin, Glsl::UMax, Glsl::UClamp, 0),
        };
        match &self.bound {
            Bound::Min => x.glsl(min, &[x.constant(!least)]),
            Bound::Max => x.glsl(max, &[x.constant(least)]),
            Bound::Clamp => x.glsl(clamp, &[x.constant(least), x.constant(!least)]),
            Bound::Absorb(y) => y.with(x, |y| x.glsl(max, &[x.glsl(min, &[y])])),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn clamps_to_the_whole_range() {
        assert_snapshot!(diff(&[r#"extreme-bound {"operand": [%product, 0], "form": {"signed": true, "bound": "clamp"}}"#]), @"
        + %n1 = OpConstant %int -2147483648
        + %n2 = OpConstant %int 2147483647
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n3 = OpExtInst %int %glsl SClamp %a %n1 %n2
        + %product = OpIMul %int %n3 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_float() {
        assert!(refuses(&[
            r#"extreme-bound {"operand": [%red, 0], "form": {"signed": true, "bound": "min"}}"#
        ]));
    }
}
