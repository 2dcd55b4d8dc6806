//! Adds a load whose result nothing uses yet.
//!
//! The pointer is within bounds, and no other invocation writes there. The memory may never have
//! been written, as with an output, so the result counts as exact only if it is a uniform's. In a
//! dead block any pointer will do.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeadLoad {
    before: Handle,
    pointer: Handle,
}

impl Rewrite for DeadLoad {
    const SUMMARY: &str = "Adds a load whose result is not needed";
    type Plan = (Node, Node, Ty);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (place, before) = draw.place()?;
        Some(Self { before, pointer: draw.draft.handle(draw.pointer(place)?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let (place, pointer) = (draft.place(self.before)?, draft.find(self.pointer)?);
        Some((place, pointer, draft.loadable(pointer, place)?))
    }

    fn apply(&self, (place, pointer, ty): Self::Plan, draft: &mut Draft) {
        draft.insert(place, Op::Load, Some(ty), &args![pointer]);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn loads_an_output_before_any_store() {
        assert_snapshot!(diff(&[r#"dead-load {"before": %a, "pointer": %color}"#]), @"
          %input = OpLoad %int %source
        + %n1 = OpLoad %vec4 %color
          %a = OpBitwiseAnd %int %input %i15
        ");
    }

    #[test]
    fn refuses_a_pointer_that_may_be_out_of_bounds() {
        assert!(refuses(&[r#"dead-load {"before": %less, "pointer": %cell}"#]));
    }
}
