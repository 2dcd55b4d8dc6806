//! `x = *q; *p = x;` becomes `OpCopyMemory p q`.
//!
//! Nothing comes between the two, the variables differ, and nothing else uses `x`.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CopyMemory {
    store: Handle,
}

fn load_of(draft: &Draft, store: Node) -> Option<Node> {
    draft.previous(store).filter(|&it| draft.op(it) == Op::Load && draft.arg(store, 1) == Some(it))
}

impl Rewrite for CopyMemory {
    const SUMMARY: &str = "Fuses a load and a store into `OpCopyMemory`";
    type Plan = [Node; 4];

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let store = draw
            .retry(|draw| draw.with_op(&[Op::Store]).filter(|&it| load_of(draft, it).is_some()))?;
        Some(Self { store: draft.handle(store)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let store = draft.instruction(self.store).filter(|&it| draft.op(it) == Op::Store)?;
        let load = load_of(draft, store)?;
        let (to, from) = (draft.arg(store, 0)?, draft.arg(load, 0)?);
        let holds = [load, store].iter().all(|&access| draft.is_plain_access(access))
            && draft.is_plain(draft.ty(load)?)
            && draft.users(load).count() == 1
            && draft.are_apart(to, from);
        holds.then_some([store, load, to, from])
    }

    fn apply(&self, [store, load, to, from]: Self::Plan, draft: &mut Draft) {
        draft.rewrite(store, Op::CopyMemory, &args![to, from]);
        draft.remove(load);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn fuses_them() {
        assert_snapshot!(diff(&[r#"copy-memory {"store": %again+1}"#]), @"
          %two = OpLabel
        - %again = OpLoad %int %local
        - OpStore %total %again
        + OpCopyMemory %total %local
          OpBranch %after
        ");
    }

    #[test]
    fn refuses_a_value_that_is_used_again() {
        assert!(refuses(&[
            r#"equation {"before": %again+2, "op": "IAdd", "left": %again, "right": %i1}"#,
            r#"copy-memory {"store": %again+1}"#
        ]));
    }
}
