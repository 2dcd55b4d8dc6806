//! `x` becomes `(x + y) - y`, `(x ^ y) ^ y`, `~(-x) + 1` or `(x * k) * k⁻¹`.
//!
//! Integer arithmetic wraps, so each step is undone for every `x`. `y` is exact and most often
//! large enough to overflow; `k` is odd, and so has an inverse modulo 2³².

use crate::transform::kit::*;

pub type WrapAround = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Add(Helper),
    Subtract(Helper),
    Xor(Helper),
    Complement,
    Multiply(u32),
}

impl Identity for Form {
    const SUMMARY: &str = "Takes an integer through an overflow and back";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_integer)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        Some(match draw.below(6) {
            0 => Self::Complement,
            1 => Self::Multiply(draw.integer()),
            _ => draw.one_of([Self::Add, Self::Subtract, Self::Xor])(Helper::beside(draw, site)),
        })
    }

    fn helper(&self) -> Option<&Helper> {
        match self {
            Self::Add(y) | Self::Subtract(y) | Self::Xor(y) => Some(y),
            Self::Complement | Self::Multiply(_) => None,
        }
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        match self {
            Self::Add(y) => y.with(x, |y| (x + y) - y),
            Self::Subtract(y) => y.with(x, |y| y - (y - x)),
            Self::Xor(y) => y.with(x, |y| (x ^ y) ^ y),
            Self::Complement => !-x + 1,
            Self::Multiply(k) => (x * (k | 1)) * inverse(k | 1),
        }
    }
}

/// By Newton's method, which doubles the number of right bits each time.
fn inverse(odd: u32) -> u32 {
    (0..4).fold(odd, |guess, _| guess.wrapping_mul(2u32.wrapping_sub(odd.wrapping_mul(guess))))
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn multiplies_by_an_inverse() {
        assert_snapshot!(diff(&[r#"wrap-around {"operand": [%product, 0], "form": {"multiply": 3}}"#]), @"
        + %n1 = OpConstant %int -1431655765
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n2 = OpIMul %int %a %i3
        + %n3 = OpIMul %int %n2 %n1
        + %product = OpIMul %int %n3 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_to_cancel_an_undefined_value() {
        assert!(refuses(&[r#"wrap-around {"operand": [%less, 0], "form": {"add": %vague}}"#]));
    }
}
