//! `f(phi(a, b))` becomes `phi(f(a), f(b))`.
//!
//! Each predecessor computes what the block would have on that edge. The instruction has no effect
//! and no undefined behaviour, since a predecessor may go elsewhere.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PushThroughPhi {
    instruction: Handle,
}

impl Rewrite for PushThroughPhi {
    const SUMMARY: &str = "Copies an instruction into each predecessor, and merges the results";
    /// The instruction, its block, and its operands in each predecessor.
    type Plan = (Node, Block, Vec<(Block, Args)>);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let node = draw.retry(|draw| {
            let phi = draw.with_op(&[Op::Phi])?;
            draft
                .users(phi)
                .take(4)
                .find(|&it| draft.block(it) == draft.block(phi) && draft.is_pure(it))
        })?;
        Some(Self { instruction: draft.handle(node)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let node = draft
            .instruction(self.instruction)
            .filter(|&it| draft.can_speculate(it) && !draft.is_decorated(it))?;
        let block = draft.block(node)?;
        let on_edge = |from| {
            let operand = |&arg: &Arg| match arg.node().filter(|&it| draft.block(it) == Some(block))
            {
                Some(phi) if draft.op(phi) == Op::Phi => draft.incoming(phi, from).map(Arg::from),
                Some(_) => None,
                None => Some(arg),
            };
            Some((from, draft.args(node).iter().map(operand).collect::<Option<_>>()?))
        };
        let edges = draft.distinct_predecessors(block).filter(|all| all.len() <= 8)?;
        Some((node, block, edges.into_iter().map(on_edge).collect::<Option<_>>()?))
    }

    fn apply(&self, (node, block, edges): Self::Plan, draft: &mut Draft) {
        let (op, ty, top) = (draft.op(node), draft.ty(node), draft.top(block));
        let mut incoming = Args::new();
        for (from, args) in edges {
            let end = draft.end(from);
            incoming.extend(args![draft.insert(end, op, ty, &args), draft.label(from)]);
        }
        draft.move_before(node, top);
        draft.rewrite(node, Op::Phi, &incoming);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn tests_before_the_loop_and_in_its_latch() {
        assert_snapshot!(diff(&[r#"push-through-phi {"instruction": %more}"#]), @"
          %chosen = OpPhi %int %doubled %then %negated %else
        + %n1 = OpSLessThan %bool %i0 %i3
          OpBranch %header
          %header = OpLabel
        + %more = OpPhi %bool %n1 %join %n2 %latch
          %i = OpPhi %int %i0 %join %next %latch
          %sum = OpPhi %int %chosen %join %grown %latch
        - %more = OpSLessThan %bool %i %i3
          OpLoopMerge %exit %latch None
        ...
          %next = OpIAdd %int %i %i1
        + %n2 = OpSLessThan %bool %next %i3
          OpBranch %header
        ");
    }

    #[test]
    fn refuses_an_operand_that_the_block_computes() {
        assert!(refuses(&[r#"push-through-phi {"instruction": %pair}"#]));
    }
}
