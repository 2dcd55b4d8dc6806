//! Blocks that nothing branches to are written after a block: a lone return, or a selection or a
//! loop that leads to one.
//!
//! They neither enter the function's other blocks nor use their values, so no dominator changes.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnreachableCode {
    /// An instruction of the block that it follows.
    after: Handle,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Form {
    Return,
    Selection,
    Loop,
}

impl Rewrite for UnreachableCode {
    const SUMMARY: &str = "Adds blocks that nothing branches to";
    const NEEDS: Option<Feature> = Some(Feature::UnreachableCode);
    type Plan = (Block, Ty);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let form = draw.one_of([Form::Return, Form::Selection, Form::Loop]);
        Some(Self { after: draw.place()?.1, form })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let block = draft.block(draft.instruction(self.after)?)?;
        let result = draft.ty(draft.function(block))?;
        (draft.is_void(result) || draft.is_data(result)).then_some((block, result))
    }

    fn apply(&self, (after, result): Self::Plan, draft: &mut Draft) {
        let (mut last, condition) = (after, draft.splat(Shape::BOOL, 1));
        let mut add = |draft: &mut Draft| {
            last = draft.add_block(last);
            last
        };
        let first = add(draft);
        match self.form {
            Form::Return => {}
            Form::Selection => {
                let [arm, merge] = [(); 2].map(|()| add(draft));
                draft.head_selection(first, merge);
                draft.branch_if(first, condition, arm, merge);
                draft.branch(arm, merge);
            }
            Form::Loop => {
                let [header, body, latch, merge] = [(); 4].map(|()| add(draft));
                draft.branch(first, header);
                draft.head_loop(header, merge, latch);
                draft.branch(header, body);
                draft.branch_if(body, condition, merge, latch);
                draft.branch(latch, header);
            }
        }
        let exit = draft.terminator(last);
        draft.return_zero(exit, result);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn writes_a_loop_between_two_blocks() {
        assert_snapshot!(diff(&[r#"unreachable-code {"after": %above, "form": "loop"}"#]), @"
          OpBranchConditional %above %take_p %take_q
        + %n1 = OpLabel
        + OpBranch %n2
        + %n2 = OpLabel
        + OpLoopMerge %n5 %n4 None
        + OpBranch %n3
        + %n3 = OpLabel
        + OpBranchConditional %true %n5 %n4
        + %n4 = OpLabel
        + OpBranch %n2
        + %n5 = OpLabel
        + OpReturnValue %i0
          %take_p = OpLabel
        ");
    }

    #[test]
    fn refuses_a_place_outside_functions() {
        assert!(refuses(&[r#"unreachable-code {"after": %i3, "form": "return"}"#]));
    }
}
