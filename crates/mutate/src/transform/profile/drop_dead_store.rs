//! In a dead block, a store is removed.
//!
//! It never runs. The variable may then look unwritten on that path, which changes what a compiler
//! can assume of it.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DropDeadStore {
    store: Handle,
}

impl Rewrite for DropDeadStore {
    const SUMMARY: &str = "Removes a store that never runs";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let store = draw
            .retry(|draw| draft.body(draw.dead_block()?).find(|&it| draft.op(it) == Op::Store))?;
        Some(Self { store: draft.handle(store)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        let store = draft.instruction(self.store).filter(|&it| draft.op(it) == Op::Store)?;
        // What a shader stores to elsewhere is part of its interface.
        (draft.is_dead(store) && draft.is_own(draft.arg(store, 0)?)).then_some(store)
    }

    fn apply(&self, store: Node, draft: &mut Draft) {
        draft.remove(store);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn empties_a_cold_case() {
        assert_snapshot!(diff(&[r#"never-runs {"block": %two}"#, r#"drop-dead-store {"store": %again+1}"#]), @"
          %again = OpLoad %int %local
        - OpStore %total %again
          OpBranch %after
        ");
    }

    #[test]
    fn refuses_a_live_store() {
        assert!(refuses(&[r#"drop-dead-store {"store": %again+1}"#]));
    }
}
