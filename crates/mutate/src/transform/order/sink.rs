//! An instruction moves down, to a place that still dominates its uses.
//!
//! It has no effect, and its operands have the same values there.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sink {
    instruction: Handle,
    before: Handle,
}

/// The last places at which `node` must be available, unless it has many uses.
fn needs(draft: &Draft, node: Node) -> Option<Vec<Node>> {
    let mut places = Vec::new();
    for user in draft.users(node) {
        for (at, _) in draft.args(user).iter().enumerate().filter(|&(_, &arg)| arg == node.into()) {
            places.push(draft.site_at(user, at)?.before);
        }
        (places.len() <= 16).then_some(())?;
    }
    Some(places)
}

impl Rewrite for Sink {
    const SUMMARY: &str =
        "Moves an instruction down to its first use, also into selections and loops";
    type Plan = (Node, Node);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let (node, place) = draw.retry(|draw| {
            let node = draw.instruction(|node| draft.is_pure(node))?;
            let place = needs(draft, node)?.into_iter().min_by_key(|&place| draft.rank(place))?;
            (draft.next(node) != Some(place)).then_some((node, place))
        })?;
        Some(Self { instruction: draft.handle(node)?, before: draft.handle(place)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let node = draft.instruction(self.instruction).filter(|&it| draft.is_pure(it))?;
        let place = draft.place(self.before).filter(|&it| draft.is_available(node, it))?;
        let is_served = |need| need == place || draft.is_available(place, need);
        needs(draft, node)?.into_iter().all(is_served).then_some((node, place))
    }

    fn apply(&self, (node, place): Self::Plan, draft: &mut Draft) {
        draft.move_before(node, place);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn goes_into_a_loop() {
        assert_snapshot!(diff(&[r#"sink {"instruction": %vague, "before": %item}"#]), @"
          OpStore %local %b
        - %vague = OpIAdd %int %undef %i1
          %less = OpSLessThan %bool %a %i15
        ...
          %slot = OpAccessChain %ptr_int %table %i
        + %vague = OpIAdd %int %undef %i1
          %item = OpLoad %int %slot
        ");
    }

    #[test]
    fn refuses_to_pass_a_use() {
        assert!(refuses(&[r#"sink {"instruction": %b, "before": %negated}"#]));
    }
}
