//! `if (c) return a; return b;` becomes `switch (0) { default: if (c) break; break; }` and a return
//! of the phi of `a` and `b`.
//!
//! Each return lies in selections at most, so a break from the new switch can take its place.

use crate::transform::kit::*;
use isoshade_spirv::edit::ConstructKind;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MergeReturns {
    function: Handle,
}

const MOST_BLOCKS: usize = 48;

impl Rewrite for MergeReturns {
    const SUMMARY: &str = "Makes a function return in one place";
    /// The blocks of the function, and those that return.
    type Plan = (Vec<Block>, Vec<Block>);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let block = draft.block(draw.with_op(&[Op::Return, Op::ReturnValue])?)?;
        Some(Self { function: draft.handle(draft.function(block))? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let function = draft.find(self.function)?;
        let blocks: Vec<_> = draft.blocks_of(function).take(MOST_BLOCKS + 1).collect();
        let returns = |&it: &Block| draft.op(draft.terminator(it)).is_return();
        let returning: Vec<_> = blocks.iter().copied().filter(returns).collect();
        let can_break = |&block: &Block| {
            draft.is_reachable(block)
                && draft.constructs(block).all(|it| it.kind == ConstructKind::Selection)
        };
        let holds = blocks.len() <= MOST_BLOCKS
            && returning.len() > 1
            && returning.iter().all(can_break)
            && draft.can_open(draft.start(blocks[0]))
            && draft.ty(function).is_some_and(|ty| draft.is_void(ty) || draft.is_data(ty));
        holds.then_some((blocks, returning))
    }

    fn apply(&self, (blocks, returning): Self::Plan, draft: &mut Draft) {
        let start = draft.start(blocks[0]);
        let (head, body) = draft.open(start);
        let exit = draft.add_block(blocks[blocks.len() - 1]);
        let returned = |&block: &Block| Some((draft.arg(draft.terminator(block), 0)?, block));
        let incoming: Vec<_> = returning.iter().filter_map(returned).collect();
        let result =
            incoming.first().map(|&(like, _)| Arg::from(draft.add_phi_like(exit, like, &incoming)));
        let (end, zero) = (draft.terminator(exit), draft.splat(Shape::INT, 0));
        draft.rewrite(
            end,
            if result.is_some() { Op::ReturnValue } else { Op::Return },
            result.as_slice(),
        );
        draft.switch(head, zero, [body, exit], &[]);
        returning.into_iter().for_each(|block| draft.branch(block, exit));
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn breaks_to_one_return() {
        assert_snapshot!(diff(&[r#"merge-returns {"function": %larger}"#]), @"
          %start = OpLabel
        + OpSelectionMerge %n2 None
        + OpSwitch %i0 %n1
        + %n1 = OpLabel
          %above = OpSGreaterThan %bool %p %q
        ...
          %take_p = OpLabel
        - OpReturnValue %p
        + OpBranch %n2
          %take_q = OpLabel
        - OpReturnValue %q
        + OpBranch %n2
        + %n2 = OpLabel
        + %n3 = OpPhi %int %p %take_p %q %take_q
        + OpReturnValue %n3
          OpFunctionEnd
        ");
    }

    #[test]
    fn refuses_a_return_in_a_loop() {
        assert!(refuses(&[
            r#"dead-block {"before": %item, "guard": "constant", "otherwise": false}"#,
            r#"dead-exit {"branch": "@0.3", "exit": "Return"}"#,
            r#"merge-returns {"function": %main}"#
        ]));
    }
}
