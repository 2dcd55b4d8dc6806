//! `*p = x; y = *q;` becomes `y = *q; *p = x;`. Likewise for two stores or two loads.
//!
//! The pointers lead into different variables, of which one is the invocation's own, and the second
//! access does not use the first.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SwapAccesses {
    second: Handle,
}

impl Rewrite for SwapAccesses {
    const SUMMARY: &str = "Moves a load or a store above another that it cannot affect";
    type Plan = (Node, Node);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let follows_access =
            |&it: &Node| draft.previous(it).is_some_and(|it| draft.is_plain_access(it));
        let second =
            draw.retry(|draw| draw.with_op(&[Op::Load, Op::Store]).filter(follows_access))?;
        Some(Self { second: draft.handle(second)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let second = draft.instruction(self.second).filter(|&it| draft.is_plain_access(it))?;
        let first = draft.previous(second).filter(|&it| draft.is_plain_access(it))?;
        let is_independent = draft.inputs(second).all(|input| input != first);
        (is_independent && draft.are_apart(draft.arg(first, 0)?, draft.arg(second, 0)?))
            .then_some((first, second))
    }

    fn apply(&self, (first, second): Self::Plan, draft: &mut Draft) {
        draft.move_before(second, first);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn exchanges_two_stores() {
        assert_snapshot!(diff(&[r#"swap-accesses {"second": %cell+2}"#]), @"
          %cell = OpAccessChain %ptr_int %table %index
        + OpStore %local %b
          OpStore %cell %product
        - OpStore %local %b
          %vague = OpIAdd %int %undef %i1
        ");
    }

    #[test]
    fn refuses_a_load_of_what_was_just_stored() {
        assert!(refuses(&[
            r#"through-variable {"operand": [%product, 0], "form": {"private": false, "copied": false}}"#,
            r#"swap-accesses {"second": "@0.2"}"#
        ]));
    }
}
