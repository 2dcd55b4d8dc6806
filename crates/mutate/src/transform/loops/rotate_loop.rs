//! `while (c) { b }` becomes `if (c) do { b } while (c);`.
//!
//! The header runs once before the loop, and a copy of it at the end of each trip. Its test is
//! the only way out.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RotateLoop {
    declaration: Handle,
}

impl Rewrite for RotateLoop {
    const SUMMARY: &str = "Moves the test of a loop from its top to its bottom";
    /// The loop, the first block of its body, and what the body takes from the header.
    type Plan = (Loop, Block, Vec<Escape>);

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { declaration: draw.draft.handle(draw.with_op(&[Op::LoopMerge])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let it = Loop::find(draft, self.declaration).filter(|it| it.exits == [it.header])?;
        let body = draft.successors(it.header).find(|&to| to != it.merge)?;
        let nodes: Vec<_> = draft.body(it.header).collect();
        let taken = Escape::all(draft, &nodes, |user| match draft.block(user) {
            Some(block) if block == it.header => draft.op(user) != Op::Phi,
            block => block.is_some_and(|block| !it.blocks.contains(&block)),
        })?;
        let holds = draft.op(draft.terminator(it.latch)) == Op::Branch
            && draft.phis(body).is_empty()
            && draft.can_nest_in(it.header)
            && taken.iter().all(|escape| escape.can_merge(draft));
        holds.then_some((it, body, taken))
    }

    fn apply(&self, (it, body, taken): Self::Plan, draft: &mut Draft) {
        it.close(draft);
        let header = draft.add_step(it.header, body);
        let carried: Vec<_> = taken
            .iter()
            .map(|escape| escape.merge(draft, header, &[(escape.value, it.header)]))
            .collect();
        let mut copies = Copies::default();
        let test = copies.add(draft, &[it.header], it.latch);
        let exit = draft.add_step(test, it.merge);
        for (escape, phi) in taken.iter().zip(carried) {
            draft.add_incoming(phi, copies.of(escape.value), test);
        }
        for phi in draft.phis(it.header) {
            it.entries.iter().for_each(|&entry| draft.remove_incoming(copies.of(phi), entry));
            draft.remove_incoming(phi, it.latch);
        }
        for phi in draft.phis(it.merge) {
            for (value, _) in it.copied_exits(draft, &copies, phi) {
                draft.add_incoming(phi, value, exit);
            }
        }
        draft.remove(copies.of(it.declaration));
        draft.remove(it.declaration);
        draft.head_selection(it.header, it.merge);
        draft.head_loop(header, exit, it.continuing);
        draft.branch(it.latch, test);
        draft.retarget(it.header, body, header);
        draft.retarget(test, body, header);
        draft.retarget(test, it.merge, exit);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn tests_before_and_after() {
        assert_snapshot!(diff(&[r#"rotate-loop {"declaration": %more+1}"#]), @"
          %header = OpLabel
        - %i = OpPhi %int %i0 %join %next %latch
        - %sum = OpPhi %int %chosen %join %grown %latch
        + %i = OpPhi %int %i0 %join
        + %sum = OpPhi %int %chosen %join
          %more = OpSLessThan %bool %i %i3
        - OpLoopMerge %exit %latch None
        - OpBranchConditional %more %body %exit
        + OpSelectionMerge %exit None
        + OpBranchConditional %more %n1 %exit
        + %n1 = OpLabel
        + %n2 = OpPhi %int %sum %header %n6 %n4
        + %n3 = OpPhi %int %i %header %n5 %n4
        + OpLoopMerge %n8 %latch None
        + OpBranch %body
          %body = OpLabel
        - %slot = OpAccessChain %ptr_int %table %i
        + %slot = OpAccessChain %ptr_int %table %n3
          %item = OpLoad %int %slot
        - %grown = OpISub %int %sum %item
        + %grown = OpISub %int %n2 %item
          OpBranch %latch
          %latch = OpLabel
        - %next = OpIAdd %int %i %i1
        - OpBranch %header
        + %next = OpIAdd %int %n3 %i1
        + OpBranch %n4
        + %n4 = OpLabel
        + %n5 = OpPhi %int %next %latch
        + %n6 = OpPhi %int %grown %latch
        + %n7 = OpSLessThan %bool %n5 %i3
        + OpBranchConditional %n7 %n1 %n8
        + %n8 = OpLabel
        + OpBranch %exit
          %exit = OpLabel
        - OpStore %total %sum
        + %n9 = OpPhi %int %sum %header %n6 %n8
        + OpStore %total %n9
          OpSelectionMerge %after None
        ");
    }

    #[test]
    fn refuses_a_loop_with_a_break() {
        assert!(refuses(&[
            r#"dead-break {"jump": {"before": %item, "guard": "constant", "nested": false}, "from_loop": true}"#,
            r#"rotate-loop {"declaration": %more+1}"#
        ]));
    }
}
