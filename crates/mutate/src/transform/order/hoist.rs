//! An instruction moves up, to a place that dominates it.
//!
//! Its operands are available there, and it has no effect and no undefined behaviour whatever they
//! are. What was known of its value where it stood is forgotten.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hoist {
    instruction: Handle,
    before: Handle,
}

fn can_go(draft: &Draft, node: Node, place: Node) -> bool {
    draft.inputs(node).all(|input| draft.block(input).is_none() || draft.is_available(input, place))
}

impl Rewrite for Hoist {
    const SUMMARY: &str = "Moves an instruction up, also out of selections and loops";
    type Plan = (Node, Node);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let node = draw.instruction(|node| draft.can_speculate(node))?;
        let block = draft.block(node)?;
        let earlier = std::iter::successors(draft.previous(node), |&it| draft.previous(it));
        let earlier =
            earlier.take_while(|&it| draft.can_insert_before(it)).take(draw.between(1, 6));
        let above = std::iter::successors(draft.dominator(block), |&it| draft.dominator(it));
        let places = earlier.chain(above.take(draw.below(5)).map(|it| draft.end(it)));
        let place = places.take_while(|&place| can_go(draft, node, place)).last()?;
        Some(Self { instruction: draft.handle(node)?, before: draft.handle(place)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let (node, place) = (draft.instruction(self.instruction)?, draft.place(self.before)?);
        (draft.can_speculate(node) && draft.is_available(place, node) && can_go(draft, node, place))
            .then_some((node, place))
    }

    fn apply(&self, (node, place): Self::Plan, draft: &mut Draft) {
        draft.speculate(node, place);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn leaves_an_arm() {
        assert_snapshot!(diff(&[r#"hoist {"instruction": %negated, "before": %product}"#]), @"
          %b = OpIAdd %int %a %i3
        + %negated = OpSNegate %int %b
          %product = OpIMul %int %a %b
        ...
          %else = OpLabel
        - %negated = OpSNegate %int %b
          OpBranch %join
        ");
    }

    #[test]
    fn refuses_a_load() {
        assert!(refuses(&[r#"hoist {"instruction": %again, "before": %less}"#]));
    }

    #[test]
    fn refuses_to_pass_an_operand() {
        assert!(refuses(&[r#"hoist {"instruction": %negated, "before": %b}"#]));
    }
}
