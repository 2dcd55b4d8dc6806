//! A region `r` becomes `for (i = 0; i < 2; i++) if (i == (y & 1)) { r }`, where `y` differs
//! between invocations.
//!
//! Each invocation runs the region once, on its own trip, and keeps the results while the others
//! take theirs. The region has no instruction that needs its neighbours.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TakeTurns {
    region: Extent,
    turn: Helper,
    /// How many bits of `turn` count.
    bits: u32,
}

impl Rewrite for TakeTurns {
    const SUMMARY: &str = "Makes invocations run a region on different trips of a loop";
    type Plan = Region;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (region, first) = Extent::draw(draw)?;
        Some(Self { region, turn: Helper::divergent(draw, first), bits: draw.one_of([1, 1, 2]) })
    }

    fn plan(&self, draft: &Draft) -> Option<Region> {
        let region = self.region.find(draft)?;
        let holds = self.bits <= 2
            && region.can_diverge(draft)
            && draft.can_loop_at(region.first)
            && self.turn.is_available(draft, region.first);
        holds.then_some(region)
    }

    fn apply(&self, region: Region, draft: &mut Draft) {
        let turn = self.turn.insert(draft, region.first, self.bits);
        let Isolated { head, first, last, tail, .. } = region.isolate(draft);
        let (ask, done) = (draft.add_block(head), draft.add_block(last));
        let trips = draft.splat(Shape::UINT, 1 << self.bits);
        let counted = draft.count([head, ask, done, tail], trips);
        let is_mine =
            draft.append(ask, counted.counter, |i| i.compare(Op::IEqual, i.builder.term(turn)));
        draft.select(ask, is_mine, [first, done, done]);
        draft.branch(last, done);
        for escape in &region.escapes {
            let undefined = draft.undefined_like(escape.value);
            let kept = counted.carry(draft, undefined, |draft, kept| {
                draft.add_phi_like(done, kept, &[(kept, ask), (escape.value, last)])
            });
            escape.redirect(draft, kept);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn keeps_a_result_between_trips() {
        assert_snapshot!(diff(&[r#"take-turns {"region": [%b, %product], "turn": %a, "bits": 1}"#]), @"
        + %n1 = OpConstant %uint 1
        + %n2 = OpConstant %uint 2
        + %n3 = OpConstant %uint 0
        + %n4 = OpUndef %int
        ...
          %a = OpBitwiseAnd %int %input %i15
        + %n5 = OpBitcast %uint %a
        + %n6 = OpBitwiseAnd %uint %n5 %n1
        + OpBranch %n7
        + %n7 = OpLabel
        + %n8 = OpPhi %int %n4 %entry %n15 %n16
        + %n9 = OpPhi %uint %n3 %entry %n17 %n16
        + %n10 = OpULessThan %bool %n9 %n2
        + OpLoopMerge %n18 %n16 None
        + OpBranchConditional %n10 %n11 %n18
        + %n11 = OpLabel
        + %n12 = OpIEqual %bool %n9 %n6
        + OpSelectionMerge %n14 None
        + OpBranchConditional %n12 %n13 %n14
        + %n13 = OpLabel
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        - %index = OpBitwiseAnd %int %b %i3
        + OpBranch %n14
        + %n14 = OpLabel
        + %n15 = OpPhi %int %n8 %n11 %b %n13
        + OpBranch %n16
        + %n16 = OpLabel
        + %n17 = OpIAdd %uint %n9 %n1
        + OpBranch %n7
        + %n18 = OpLabel
        + %product = OpIMul %int %a %n8
        + %index = OpBitwiseAnd %int %n8 %i3
          %cell = OpAccessChain %ptr_int %table %index
          OpStore %cell %product
        - OpStore %local %b
        + OpStore %local %n8
          %vague = OpIAdd %int %undef %i1
        ...
          %else = OpLabel
        - %negated = OpSNegate %int %b
        + %negated = OpSNegate %int %n8
          OpBranch %join
        ...
          %result = OpLoad %int %total
        - %pair = OpCompositeConstruct %ivec2 %result %b
        + %pair = OpCompositeConstruct %ivec2 %result %n8
          %bumped = OpIAdd %ivec2 %pair %ones
        ");
    }

    #[test]
    fn refuses_a_kill() {
        assert!(refuses(&[r#"take-turns {"region": [%green, %rgba], "turn": %a, "bits": 1}"#]));
    }
}
