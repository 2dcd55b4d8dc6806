//! `x` becomes `(x & y) | (x & ~y)`, `x & (x | y)` or another law of Boolean algebra.
//!
//! The laws hold bit by bit, for integers and booleans, whatever the exact `y` is.

use crate::transform::kit::*;

pub type MaskAndMerge = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    law: Law,
    mask: Helper,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Law {
    Partition,
    Resolution,
    Absorption,
    Parity,
}

impl Identity for Form {
    const SUMMARY: &str = "Splits an integer or a boolean by a mask, and merges the parts";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, |shape| shape.lane != Lane::Float)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        let law = draw.one_of([Law::Partition, Law::Resolution, Law::Absorption, Law::Parity]);
        Some(Self { law, mask: Helper::beside(draw, site) })
    }

    fn helper(&self) -> Option<&Helper> {
        Some(&self.mask)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        self.mask.with(x, |y| match self.law {
            Law::Partition => (x & y) | (x & !y),
            Law::Resolution => (x | y) & (x | !y),
            Law::Absorption => x & (x | y),
            Law::Parity => ((x | y) ^ (x & y)) ^ y,
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn partitions_a_boolean() {
        assert_snapshot!(diff(&[r#"mask-and-merge {"operand": [%both, 0], "form": {"law": "partition", "mask": %less}}"#]), @"
          %any = OpAny %bool %same
        - %both = OpLogicalAnd %bool %any %less
        + %n1 = OpLogicalAnd %bool %any %less
        + %n2 = OpLogicalNot %bool %less
        + %n3 = OpLogicalAnd %bool %any %n2
        + %n4 = OpLogicalOr %bool %n1 %n3
        + %both = OpLogicalAnd %bool %n4 %less
          %picked = OpSelect %int %both %a %first
        ");
    }

    #[test]
    fn refuses_a_mask_that_hangs_on_rounding() {
        assert!(refuses(&[
            r#"mask-and-merge {"operand": [%dark+6, 0], "form": {"law": "parity", "mask": %dark}}"#
        ]));
    }
}
