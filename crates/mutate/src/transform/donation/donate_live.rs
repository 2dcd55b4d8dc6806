//! `x` becomes `(x & r) | (x & ~r)`, where `r` is what a new function returns, whose body is a
//! region of another shader.
//!
//! Any exact `r` will do. The function was made safe when it was cut out: it has only integers,
//! initialised variables, clamped indices, guarded divisions and shifts, and loops of a few trips.

use super::piece::Piece;
use crate::transform::kit::*;

pub type DonateLive = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    pub(in crate::transform) arguments: Vec<Helper>,
    pub(in crate::transform) piece: Piece,
}

impl Identity for Form {
    const SUMMARY: &str =
        "Runs a piece of another shader, made safe, and masks an operand with its result";

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, |shape| shape.lane != Lane::Float)
            && draft.facts.interface.may_diverge
            && draft.can_loop_at(site.before)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        let donors = draw.palette.donors;
        let piece = draw.pick(&donors.tame)?.clone();
        Some(Self { arguments: piece.draw_arguments(draw, site.before), piece })
    }

    fn holds(&self, draft: &Draft, site: Site) -> bool {
        self.piece.takes(&self.arguments, draft, site.before)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let result = self.piece.call(x.builder, &self.arguments);
        x.builder.with(|draft| draft.facts.mark_exact(result.node));
        let mask = result.fit(x.shape());
        (x & mask) | (x & !mask)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn masks_with_the_result() {
        assert_snapshot!(diff(&[r#"donate-live {"operand": [%product, 1], "form": {"arguments": [%a], "piece": PIECE}}"#]), @"
        + %n1 = OpTypeFunction %uint %uint
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n2 = OpBitcast %uint %a
        + %n3 = OpFunctionCall %uint %n9 %n2
        + %n4 = OpBitcast %int %n3
        + %n5 = OpBitwiseAnd %int %b %n4
        + %n6 = OpNot %int %n4
        + %n7 = OpBitwiseAnd %int %b %n6
        + %n8 = OpBitwiseOr %int %n5 %n7
        + %product = OpIMul %int %a %n8
          %index = OpBitwiseAnd %int %b %i3
        ...
          OpFunctionEnd
        + %n9 = OpFunction %uint None %n1
        + %n10 = OpFunctionParameter %uint
        + %n11 = OpLabel
        + %n12 = OpIMul %uint %n10 %n10
        + OpReturnValue %n12
        + OpFunctionEnd
        ");
    }

    #[test]
    fn refuses_an_argument_that_may_be_undefined() {
        assert!(refuses(&[
            r#"donate-live {"operand": [%less, 1], "form": {"arguments": [%vague], "piece": PIECE}}"#
        ]));
    }
}
