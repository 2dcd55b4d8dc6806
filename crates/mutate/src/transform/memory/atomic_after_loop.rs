//! In a compute shader, `x` becomes `do { p = &s[local_index]; } while (false); atomicStore(p, x);` and then
//! `atomicLoad(p)`. No source language has such a pointer, so a writer must move it or compute it again.
//!
//! The array is new, and each invocation has its own element.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AtomicAfterLoop {
    operand: Use,
    guard: Guard,
}

impl Rewrite for AtomicAfterLoop {
    const SUMMARY: &str = "Takes an integer through atomics on a pointer that a loop has made";
    const NEEDS: Option<Feature> = Some(Feature::EscapingPointer);
    type Plan = Site;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let site = draw.data_site(super::through_workgroup::Form::suits)?;
        Some(Self { operand: draw.draft.name_site(site)?, guard: Guard::draw(draw, site.before) })
    }

    fn plan(&self, draft: &Draft) -> Option<Site> {
        draft.data_site(self.operand).filter(|&site| {
            super::through_workgroup::Form::suits(draft, site)
                && site.before == site.user
                && draft.can_open(site.before)
                && self.guard.is_available(draft, site.before)
        })
    }

    fn apply(&self, site: Site, draft: &mut Draft) {
        let (head, tail) = draft.open(site.before);
        let header = draft.add_block(head);
        let body = draft.add_block(header);
        let latch = draft.add_step(body, header);
        draft.branch(head, header);
        draft.branch(header, body);
        draft.branch(body, latch);
        draft.head_loop(header, tail, latch);
        let end = draft.end(latch);
        let again = self.guard.insert(draft, end, false);
        draft.branch_if(latch, again, header, tail);
        let word = draft.build(draft.end(body), |builder| builder.shared_word(site.ty, false));
        let same = draft.build(site.before, |builder| {
            let [scope, relaxed] =
                [spirv::Scope::Workgroup as u32, 0].map(|it| builder.splat(Shape::UINT, it));
            builder.statement(Op::AtomicStore, &args![word, scope, relaxed, site.value]);
            builder.emit(Op::AtomicLoad, site.ty, &args![word, scope, relaxed])
        });
        draft.substitute(site, same);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn makes_the_pointer_inside_the_loop() {
        assert_snapshot!(compute().diff(&[r#"atomic-after-loop {"operand": [%sum, 1], "guard": "constant"}"#]), @"
        + %n1 = OpTypeBool
        + %n2 = OpConstantFalse %n1
        + %n3 = OpTypeArray %uint %u8
        + %n4 = OpTypePointer Workgroup %n3
        + %n5 = OpVariable %n4 Workgroup
        + %n6 = OpTypePointer Workgroup %uint
        ...
          %old = OpLoad %uint %word
        - %sum = OpIAdd %uint %index %old
        + OpBranch %n7
        + %n7 = OpLabel
        + OpLoopMerge %n12 %n11 None
        + OpBranch %n8
        + %n8 = OpLabel
        + %n9 = OpLoad %uint %id
        + %n10 = OpAccessChain %n6 %n5 %n9
        + OpBranch %n11
        + %n11 = OpLabel
        + OpBranchConditional %n2 %n7 %n12
        + %n12 = OpLabel
        + OpAtomicStore %n10 %u2 %u0 %old
        + %n13 = OpAtomicLoad %uint %n10 %u2 %u0
        + %sum = OpIAdd %uint %index %n13
          OpStore %word %sum
        ");
    }

    #[test]
    fn refuses_a_fragment_shader() {
        assert!(refuses(&[r#"atomic-after-loop {"operand": [%product, 0], "guard": "constant"}"#]));
    }
}
