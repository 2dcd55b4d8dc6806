//! In a dead block, adds a store of any value to a variable that the shader uses.
//!
//! The store never runs, but a compiler must assume that it may.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeadStore {
    before: Handle,
    pointer: Handle,
    /// With none, zeros are stored.
    value: Option<Handle>,
}

impl Rewrite for DeadStore {
    const SUMMARY: &str = "Adds a store that never runs";
    type Plan = (Node, Node, Ty, Option<Node>);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let place = draft.end(draw.dead_block()?);
        let pointer = draw.pointer(place)?;
        let (_, ty) = draft.pointee(pointer)?;
        let value =
            draw.value(place, |it| draft.ty(it) == Some(ty)).and_then(|it| draft.handle(it));
        Some(Self { before: draft.handle(place)?, pointer: draft.handle(pointer)?, value })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let place = draft.place(self.before).filter(|&it| draft.is_dead(it))?;
        let pointer = draft.find(self.pointer).filter(|&it| draft.is_writable(it))?;
        let ty = draft.loadable(pointer, place)?;
        let value = match self.value {
            Some(value) => {
                Some(draft.available(value, place).filter(|&it| draft.ty(it) == Some(ty))?)
            }
            None => None,
        };
        Some((place, pointer, ty, value))
    }

    fn apply(&self, (place, pointer, ty, value): Self::Plan, draft: &mut Draft) {
        let value = value.unwrap_or_else(|| draft.zero(ty));
        draft.insert(place, Op::Store, None, &args![pointer, value]);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn spoils_a_variable() {
        assert_snapshot!(diff(&[r#"dead-block {"before": %again, "guard": "constant", "otherwise": false}"#, r#"dead-store {"before": "@0.3", "pointer": %local, "value": %a}"#]), @"
          %two = OpLabel
        + OpSelectionMerge %n2 None
        + OpBranchConditional %false %n1 %n2
        + %n1 = OpLabel
        + OpStore %local %a
        + OpBranch %n2
        + %n2 = OpLabel
          %again = OpLoad %int %local
        ");
    }

    #[test]
    fn refuses_a_uniform() {
        assert!(refuses(&[
            r#"dead-block {"before": %again, "guard": "constant", "otherwise": false}"#,
            r#"dead-store {"before": "@0.3", "pointer": %source, "value": %a}"#
        ]));
    }
}
