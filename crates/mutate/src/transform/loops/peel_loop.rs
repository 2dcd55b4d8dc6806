//! `while (c) { b }` becomes `do { if (!c) break; b; while (c) { b } } while (false)`.
//!
//! The first trip runs in a copy, whose exits leave a new loop of one trip. The loop has no
//! `continue`.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PeelLoop {
    declaration: Handle,
}

impl Rewrite for PeelLoop {
    const SUMMARY: &str = "Runs the first trip of a loop before it";
    type Plan = (Loop, Block);

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { declaration: draw.draft.handle(draw.with_op(&[Op::LoopMerge])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let it = Loop::find(draft, self.declaration)?;
        let &[entry] = &it.entries[..] else { return None };
        let holds = it.has_no_continue(draft)
            && draft.op(draft.terminator(entry)) == Op::Branch
            && draft.merging_at(it.header).is_none()
            && [it.header, it.merge].iter().all(|&block| draft.continuing_at(block).is_none())
            && !draft.is_loop_header(it.merge)
            && draft.can_open(draft.start(it.merge));
        holds.then_some((it, entry))
    }

    fn apply(&self, (it, entry): Self::Plan, draft: &mut Draft) {
        it.close(draft);
        let start = draft.start(it.merge);
        let after = draft.split(it.merge, start);
        let mut copies = Copies::default();
        copies.add(draft, &it.blocks, entry);
        let [header, latch] = [it.header, it.latch].map(|block| copies.block(draft, block));
        let unreached = draft.add_step(it.merge, header);
        for phi in draft.phis(it.header) {
            let (Some(initial), Some(next)) =
                (draft.incoming(phi, entry), draft.incoming(phi, it.latch))
            else {
                continue;
            };
            draft.remove_incoming(copies.of(phi), latch);
            draft.add_incoming(copies.of(phi), initial, unreached);
            draft.remove_incoming(phi, entry);
            draft.add_incoming(phi, copies.of(next), latch);
        }
        for phi in draft.phis(it.merge) {
            let users: Vec<_> = draft.users(phi).collect();
            let mut incoming = it.copied_exits(draft, &copies, phi);
            incoming.push((phi, it.merge));
            let joined = draft.add_phi_like(after, phi, &incoming);
            draft.facts.inherit(joined, phi);
            users.into_iter().for_each(|user| draft.replace_in(user, phi, joined));
        }
        for &exit in &it.exits {
            let exit = copies.block(draft, exit);
            draft.retarget(exit, it.merge, after);
        }
        draft.branch(entry, header);
        draft.retarget(latch, header, it.header);
        let outer = args![draft.label(after), draft.label(unreached), 0];
        draft.rewrite(copies.of(it.declaration), Op::LoopMerge, &outer);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn copies_the_first_trip() {
        assert_snapshot!(diff(&[r#"peel-loop {"declaration": %more+1}"#]), @"
          %chosen = OpPhi %int %doubled %then %negated %else
        + OpBranch %n1
        + %n1 = OpLabel
        + %n2 = OpPhi %int %i0 %join %i0 %n12
        + %n3 = OpPhi %int %chosen %join %chosen %n12
        + %n4 = OpSLessThan %bool %n2 %i3
        + OpLoopMerge %n13 %n12 None
        + OpBranchConditional %n4 %n5 %n13
        + %n5 = OpLabel
        + %n6 = OpAccessChain %ptr_int %table %n2
        + %n7 = OpLoad %int %n6
        + %n8 = OpISub %int %n3 %n7
        + OpBranch %n9
        + %n9 = OpLabel
        + %n10 = OpIAdd %int %n2 %i1
          OpBranch %header
          %header = OpLabel
        - %i = OpPhi %int %i0 %join %next %latch
        - %sum = OpPhi %int %chosen %join %grown %latch
        + %i = OpPhi %int %next %latch %n10 %n9
        + %sum = OpPhi %int %grown %latch %n8 %n9
          %more = OpSLessThan %bool %i %i3
        ...
          %exit = OpLabel
        - OpStore %total %sum
        + %n11 = OpPhi %int %sum %header
        + OpBranch %n13
        + %n12 = OpLabel
        + OpBranch %n1
        + %n13 = OpLabel
        + %n14 = OpPhi %int %n3 %n1 %n11 %exit
        + OpStore %total %n14
          OpSelectionMerge %after None
        ");
    }

    #[test]
    fn refuses_a_loop_with_a_continue() {
        assert!(refuses(&[
            r#"dead-continue {"jump": {"before": %grown+1, "guard": "constant", "nested": true}}"#,
            r#"peel-loop {"declaration": %more+1}"#
        ]));
    }
}
