//! A vector `v` becomes `v.yzwx.wxyz`, with the spare components taken from zeros.
//!
//! The second shuffle undoes the first, and reads no spare component.

use crate::transform::kit::*;

pub type ShuffleTwice = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    /// How far the components move within a vector of four.
    rotation: u8,
    /// Whether the spare components are undefined.
    undefined: bool,
}

impl Identity for Form {
    const SUMMARY: &str = "Shuffles a vector into a wider one and back";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, |shape| !shape.is_scalar())
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        Some(Self { rotation: draw.below(4) as u8, undefined: draw.chance(1, 4) })
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (builder, shape) = (x.builder, x.shape());
        let (lanes, rotation) = (u32::from(shape.lanes), u32::from(self.rotation % 4));
        let spare = if self.undefined { u32::MAX } else { 0 };
        let there = (0..4).map(|at| match (at + 4 - rotation) % 4 {
            from if from < lanes => Arg::Word(lanes + from),
            _ => Arg::Word(spare),
        });
        let there: Args = args![x.constant(0), x].into_iter().chain(there).collect();
        let wide = builder.op(Op::VectorShuffle, Shape { lanes: 4, ..shape }, &there);
        let back = (0..lanes).map(|at| Arg::Word((at + rotation) % 4 + at % 2 * 4));
        let back: Args = args![wide, wide].into_iter().chain(back).collect();
        builder.op(Op::VectorShuffle, shape, &back)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn rotates_by_three() {
        assert_snapshot!(diff(&[r#"shuffle-twice {"operand": [%first, 0], "form": {"rotation": 3, "undefined": true}}"#]), @"
        + %n1 = OpConstantComposite %ivec2 %i0 %i0
        + %n2 = OpTypeVector %int 4
        ...
          %bumped = OpIAdd %ivec2 %pair %ones
        - %first = OpCompositeExtract %int %bumped 0
        + %n3 = OpVectorShuffle %n2 %n1 %bumped 3 4294967295 4294967295 2
        + %n4 = OpVectorShuffle %ivec2 %n3 %n3 3 4
        + %first = OpCompositeExtract %int %n4 0
          %same = OpIEqual %bvec2 %pair %bumped
        ");
    }

    #[test]
    fn refuses_a_scalar() {
        assert!(refuses(&[
            r#"shuffle-twice {"operand": [%b, 0], "form": {"rotation": 3, "undefined": true}}"#
        ]));
    }
}
