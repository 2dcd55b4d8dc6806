//! `while (c) { b }` becomes `while (c) { b; if (!c) break; b }`.
//!
//! Each trip does two of the old ones, with all their exits. The loop has no `continue`.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnrollLoop {
    declaration: Handle,
}

impl Rewrite for UnrollLoop {
    const SUMMARY: &str = "Makes each trip of a loop do two";
    type Plan = Loop;

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { declaration: draw.draft.handle(draw.with_op(&[Op::LoopMerge])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Loop> {
        Loop::find(draft, self.declaration)
            .filter(|it| it.has_no_continue(draft) && draft.can_leave_loop_header(it.header))
    }

    fn apply(&self, it: Loop, draft: &mut Draft) {
        it.close(draft);
        let mut copies = Copies::default();
        copies.add(draft, &it.blocks, it.blocks[it.blocks.len() - 1]);
        let [header, latch] = [it.header, it.latch].map(|block| copies.block(draft, block));
        for phi in draft.phis(it.header) {
            let Some(next) = draft.incoming(phi, it.latch) else { continue };
            let from_latch = args![next, draft.label(it.latch)];
            draft.rewrite(copies.of(phi), Op::Phi, &from_latch);
            draft.remove_incoming(phi, it.latch);
            draft.add_incoming(phi, copies.of(next), latch);
        }
        for phi in draft.phis(it.merge) {
            for (value, from) in it.copied_exits(draft, &copies, phi) {
                draft.add_incoming(phi, value, from);
            }
        }
        draft.retarget(it.latch, it.header, header);
        draft.retarget(latch, header, it.header);
        draft.remove(copies.of(it.declaration));
        let continuing = copies.of(draft.label(it.continuing));
        draft.set_arg(it.declaration, 1, continuing);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn copies_the_test_and_the_body() {
        assert_snapshot!(diff(&[r#"unroll-loop {"declaration": %more+1}"#]), @"
          %header = OpLabel
        - %i = OpPhi %int %i0 %join %next %latch
        - %sum = OpPhi %int %chosen %join %grown %latch
        + %i = OpPhi %int %i0 %join %n10 %n9
        + %sum = OpPhi %int %chosen %join %n8 %n9
          %more = OpSLessThan %bool %i %i3
        - OpLoopMerge %exit %latch None
        + OpLoopMerge %exit %n9 None
          OpBranchConditional %more %body %exit
        ...
          %next = OpIAdd %int %i %i1
        + OpBranch %n1
        + %n1 = OpLabel
        + %n2 = OpPhi %int %next %latch
        + %n3 = OpPhi %int %grown %latch
        + %n4 = OpSLessThan %bool %n2 %i3
        + OpBranchConditional %n4 %n5 %exit
        + %n5 = OpLabel
        + %n6 = OpAccessChain %ptr_int %table %n2
        + %n7 = OpLoad %int %n6
        + %n8 = OpISub %int %n3 %n7
        + OpBranch %n9
        + %n9 = OpLabel
        + %n10 = OpIAdd %int %n2 %i1
          OpBranch %header
          %exit = OpLabel
        - OpStore %total %sum
        + %n11 = OpPhi %int %sum %header %n3 %n1
        + OpStore %total %n11
          OpSelectionMerge %after None
        ");
    }

    #[test]
    fn refuses_a_loop_with_a_continue() {
        assert!(refuses(&[
            r#"dead-continue {"jump": {"before": %grown+1, "guard": "constant", "nested": true}}"#,
            r#"unroll-loop {"declaration": %more+1}"#
        ]));
    }
}
