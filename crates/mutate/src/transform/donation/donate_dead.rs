//! In a dead block, adds a call of a new function, whose body is a region of another shader.
//!
//! The call never runs, and the function uses nothing but its parameters and its own variables.

use super::piece::Piece;
use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DonateDead {
    before: Handle,
    pub(in crate::transform) arguments: Vec<Helper>,
    pub(in crate::transform) piece: Piece,
}

impl Rewrite for DonateDead {
    const SUMMARY: &str = "Calls a piece of another shader from a dead block";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (draft, donors) = (draw.draft, draw.palette.donors);
        let (place, piece) = (draft.end(draw.dead_block()?), draw.pick(&donors.wild)?.clone());
        Some(Self {
            before: draft.handle(place)?,
            arguments: piece.draw_arguments(draw, place),
            piece,
        })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        draft
            .place(self.before)
            .filter(|&it| draft.is_dead(it) && self.piece.takes(&self.arguments, draft, it))
    }

    fn apply(&self, place: Node, draft: &mut Draft) {
        draft.build(place, |builder| self.piece.call(builder, &self.arguments));
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn adds_the_function_and_a_call() {
        assert_snapshot!(diff(&[r#"dead-block {"before": %product, "guard": "constant", "otherwise": true}"#, r#"donate-dead {"before": "@0.3", "arguments": [%a], "piece": PIECE}"#]), @"
        + %n1 = OpTypeFunction %uint %uint
        ...
          %b = OpIAdd %int %a %i3
        + OpSelectionMerge %n5 None
        + OpBranchConditional %true %n5 %n2
        + %n2 = OpLabel
        + %n3 = OpBitcast %uint %a
        + %n4 = OpFunctionCall %uint %n6 %n3
        + OpBranch %n5
        + %n5 = OpLabel
          %product = OpIMul %int %a %b
        ...
          OpFunctionEnd
        + %n6 = OpFunction %uint None %n1
        + %n7 = OpFunctionParameter %uint
        + %n8 = OpLabel
        + %n9 = OpIMul %uint %n7 %n7
        + OpReturnValue %n9
        + OpFunctionEnd
        ");
    }

    #[test]
    fn refuses_live_code() {
        assert!(refuses(&[
            r#"donate-dead {"before": %product, "arguments": [%a], "piece": PIECE}"#
        ]));
    }
}
