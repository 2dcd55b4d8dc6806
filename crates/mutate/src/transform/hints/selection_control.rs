//! A selection gains or loses `Flatten` or `DontFlatten`.
//!
//! They are requests.

use super::Preference;
use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SelectionControl {
    selection: Handle,
    control: Preference,
}

impl Rewrite for SelectionControl {
    const SUMMARY: &str = "Asks for a selection to be flattened, or not to be";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let selection = draw.draft.handle(draw.with_op(&[Op::SelectionMerge])?)?;
        Some(Self { selection, control: Preference::draw(draw) })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        let selection =
            draft.instruction(self.selection).filter(|&it| draft.op(it) == Op::SelectionMerge)?;
        (draft.word(selection, 1)? != self.control as u32).then_some(selection)
    }

    fn apply(&self, selection: Node, draft: &mut Draft) {
        draft.set_arg(selection, 1, self.control as u32);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn asks_for_flattening() {
        assert_snapshot!(diff(&[r#"selection-control {"selection": %less+1, "control": "for"}"#]), @"
          %less = OpSLessThan %bool %a %i15
        - OpSelectionMerge %join None
        + OpSelectionMerge %join Flatten
          OpBranchConditional %less %then %else
        ");
    }

    #[test]
    fn refuses_a_loop() {
        assert!(refuses(&[r#"selection-control {"selection": %more+1, "control": "for"}"#]));
    }
}
