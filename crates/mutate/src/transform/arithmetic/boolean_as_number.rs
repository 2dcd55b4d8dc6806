//! A boolean `b` becomes `(b ? high : low) > low`, for two constants in that order.
//!
//! The comparison tells the two apart. They are neighbours at an edge of the integers, or two
//! floats.

use crate::transform::kit::*;

pub type BooleanAsNumber = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    lane: Lane,
    /// The bits of the lower integer; the higher is one more.
    low: u32,
}

impl Identity for Form {
    const SUMMARY: &str = "Takes a boolean through a number and a comparison";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, |shape| shape.lane == Lane::Bool)
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        Some(Self { lane: draw.one_of([Lane::Int, Lane::Uint, Lane::Float]), low: draw.integer() })
    }

    fn holds(&self, _: &Draft, _: Site) -> bool {
        match self.lane {
            Lane::Bool => false,
            Lane::Int => self.low.cast_signed() != i32::MAX,
            Lane::Uint => self.low != u32::MAX,
            Lane::Float => true,
        }
    }

    fn build<'b>(&self, b: Term<'b>) -> Term<'b> {
        let real = f32::from(self.low as i16);
        let (op, low, high) = match self.lane {
            Lane::Float => (Op::FOrdGreaterThan, real.to_bits(), (real + 1.0).to_bits()),
            Lane::Int => (Op::SGreaterThan, self.low, self.low.wrapping_add(1)),
            _ => (Op::UGreaterThan, self.low, self.low + 1),
        };
        b.select(b.builder.splat(b.shape().of(self.lane), high), low).compare(op, low)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn straddles_the_sign_bit() {
        assert_snapshot!(diff(&[r#"boolean-as-number {"operand": [%both, 0], "form": {"lane": "uint", "low": 2147483647}}"#]), @"
        + %n1 = OpConstant %uint 2147483648
        + %n2 = OpConstant %uint 2147483647
        ...
          %any = OpAny %bool %same
        - %both = OpLogicalAnd %bool %any %less
        + %n3 = OpSelect %uint %any %n1 %n2
        + %n4 = OpUGreaterThan %bool %n3 %n2
        + %both = OpLogicalAnd %bool %n4 %less
          %picked = OpSelect %int %both %a %first
        ");
    }

    #[test]
    fn refuses_neighbours_that_wrap() {
        assert!(refuses(&[
            r#"boolean-as-number {"operand": [%both, 0], "form": {"lane": "int", "low": 2147483647}}"#
        ]));
    }
}
