//! A private variable that only the entry point's own function uses becomes a local one.
//!
//! That function runs once, so the variable lives as long.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrivateToLocal {
    variable: Handle,
}

impl Rewrite for PrivateToLocal {
    const SUMMARY: &str = "Makes a private variable local to the entry point";
    /// The variable and the pointers into it, and the first block.
    type Plan = (Vec<Node>, Block);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let variable = draw
            .retry(|draw| draw.with_op(&[Op::Variable]).filter(|&it| draft.block(it).is_none()))?;
        Some(Self { variable: draft.handle(variable)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let variable = draft.find(self.variable)?;
        draft.pointee(variable).filter(|&(class, _)| class == StorageClass::Private)?;
        let main = draft.facts.interface.main?;
        let is_local = |user| draft.block(user).is_none_or(|block| draft.function(block) == main);
        let pointers =
            draft.pointers_into(variable).filter(|_| draft.users(variable).all(is_local))?;
        Some((pointers, draft.blocks_of(main).next()?))
    }

    fn apply(&self, (pointers, entry): Self::Plan, draft: &mut Draft) {
        let (variable, top) = (pointers[0], draft.top(entry));
        draft.reclassify(&pointers, StorageClass::Function);
        draft.move_before(variable, top);
        draft.unlist_from_interfaces(variable);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn moves_the_declaration() {
        assert_snapshot!(diff(&[r#"private-to-local {"variable": %total}"#]), @"
          %inputs = OpVariable %ptr_inputs Uniform
        - %total = OpVariable %ptr_private Private
          %color = OpVariable %ptr_color Output
        ...
          %entry = OpLabel
        + %total = OpVariable %ptr_int Function
          %local = OpVariable %ptr_int Function
        ");
    }

    #[test]
    fn refuses_a_variable_that_another_function_uses() {
        assert!(refuses(&[
            r#"dead-load {"before": %above, "pointer": %total}"#,
            r#"private-to-local {"variable": %total}"#
        ]));
    }
}
