//! A region `r` becomes `switch (true ? 1 : 0) { case 0: case 1: r; case 2: break; default: }`,
//! where each case is a block that falls through to the next.
//!
//! The guard always enters at the region. Case 0 and the default are dead.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FallThrough {
    region: Extent,
    guard: Guard,
    /// The literal of the first case. The others follow it.
    base: u32,
}

impl Rewrite for FallThrough {
    const SUMMARY: &str = "Puts a region into a case that others fall into and out of";
    const NEEDS: Option<Feature> = Some(Feature::FallThrough);
    type Plan = Region;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (region, first) = Extent::draw(draw)?;
        Some(Self { region, guard: Guard::draw(draw, first), base: draw.integer() })
    }

    fn plan(&self, draft: &Draft) -> Option<Region> {
        self.region
            .find(draft)
            .filter(|it| it.can_bypass(draft) && self.guard.is_available(draft, it.first))
    }

    fn apply(&self, region: Region, draft: &mut Draft) {
        let literals = [0, 1, 2].map(|at| self.base.wrapping_add(at));
        let selector = draft.build(region.first, |builder| {
            self.guard
                .build(builder, true)
                .select(builder.splat(Shape::INT, literals[1]), literals[0])
        });
        let Isolated { head, first, last, tail, .. } = region.isolate(draft);
        let before = draft.add_step(head, first);
        let after = draft.add_step(last, tail);
        let default = draft.add_step(after, tail);
        draft.branch(last, after);
        let cases = [(literals[0], before), (literals[1], first), (literals[2], after)];
        draft.switch(head, selector, [default, tail], &cases);
        draft.facts.mark_dead(before);
        draft.facts.mark_dead(default);
        for escape in &region.escapes {
            let undefined = draft.undefined_like(escape.value);
            let fallen =
                draft.add_phi_like(after, undefined, &[(undefined, head), (escape.value, last)]);
            escape.merge(draft, tail, &[(fallen, after), (undefined, default)]);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn enters_in_the_middle() {
        assert_snapshot!(diff(&[r#"fall-through {"region": [%b, %product], "guard": "constant", "base": 0}"#]), @"
        + %n1 = OpUndef %int
        ...
          %a = OpBitwiseAnd %int %input %i15
        + %n2 = OpSelect %int %true %i1 %i0
        + OpSelectionMerge %n8 None
        + OpSwitch %n2 %n7 0 %n3 1 %n4 2 %n5
        + %n3 = OpLabel
        + OpBranch %n4
        + %n4 = OpLabel
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        - %index = OpBitwiseAnd %int %b %i3
        + OpBranch %n5
        + %n5 = OpLabel
        + %n6 = OpPhi %int %n1 %entry %b %n4
        + OpBranch %n8
        + %n7 = OpLabel
        + OpBranch %n8
        + %n8 = OpLabel
        + %n9 = OpPhi %int %n6 %n5 %n1 %n7
        + %product = OpIMul %int %a %n9
        + %index = OpBitwiseAnd %int %n9 %i3
          %cell = OpAccessChain %ptr_int %table %index
          OpStore %cell %product
        - OpStore %local %b
        + OpStore %local %n9
          %vague = OpIAdd %int %undef %i1
        ...
          %else = OpLabel
        - %negated = OpSNegate %int %b
        + %negated = OpSNegate %int %n9
          OpBranch %join
        ...
          %result = OpLoad %int %total
        - %pair = OpCompositeConstruct %ivec2 %result %b
        + %pair = OpCompositeConstruct %ivec2 %result %n9
          %bumped = OpIAdd %ivec2 %pair %ones
        ");
    }

    #[test]
    fn refuses_a_pointer_that_escapes() {
        assert!(refuses(&[
            r#"fall-through {"region": [%slot, %item], "guard": "constant", "base": 0}"#
        ]));
    }
}
