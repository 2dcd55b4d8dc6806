//! Adds `old = *p; *p = y; *p = old;`.
//!
//! The memory is the invocation's own, the pointer is within bounds, and nothing reads it in
//! between: each kind that adds a live load ignores what it gets, or has a variable of its own.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OverwriteAndRestore {
    before: Handle,
    pointer: Handle,
    value: Helper,
}

impl Rewrite for OverwriteAndRestore {
    const SUMMARY: &str = "Overwrites a variable, and puts back what it held";
    type Plan = (Node, Node);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (place, before) = draw.place()?;
        let pointer = draw.draft.handle(draw.pointer(place)?)?;
        Some(Self { before, pointer, value: Helper::draw(draw, place, Shape::INT) })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let (place, pointer) = (draft.place(self.before)?, draft.find(self.pointer)?);
        draft.loadable(pointer, place)?;
        // A load may round a variable of relaxed precision.
        let is_relaxed = draft
            .decoration(pointers::root(draft, pointer), Decoration::RelaxedPrecision)
            .is_some();
        (draft.is_writable(pointer) && !is_relaxed && self.value.is_available(draft, place))
            .then_some((place, pointer))
    }

    fn apply(&self, (place, pointer): Self::Plan, draft: &mut Draft) {
        draft.build(place, |builder| {
            let (pointer, old) = (builder.term(pointer), builder.term(pointer).load());
            let ty = old.ty();
            pointer.store(match builder.with(|draft| draft.shape(ty)) {
                Some(shape) => self.value.build(builder).fit(shape),
                None => builder.zero(ty),
            });
            pointer.store(old);
            old
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn spoils_a_variable_for_a_moment() {
        assert_snapshot!(diff(&[r#"overwrite-and-restore {"before": %again, "pointer": %local, "value": %a}"#]), @"
          %two = OpLabel
        + %n1 = OpLoad %int %local
        + OpStore %local %a
        + OpStore %local %n1
          %again = OpLoad %int %local
        ");
    }

    #[test]
    fn refuses_a_uniform() {
        assert!(refuses(&[
            r#"overwrite-and-restore {"before": %again, "pointer": %source, "value": %a}"#
        ]));
    }
}
