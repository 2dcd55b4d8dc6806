//! A region `r` becomes `if (y & 1) { r } else { r }`, where `y` differs between invocations.
//!
//! Both arms do the same. The region has no derivative, barrier, call or other instruction that
//! needs its neighbours.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DuplicateRegion {
    region: Extent,
    selector: Helper,
}

impl Rewrite for DuplicateRegion {
    const SUMMARY: &str = "Runs a region or its copy, as the invocation's position decides";
    type Plan = Region;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (region, first) = Extent::draw(draw)?;
        Some(Self { region, selector: Helper::divergent(draw, first) })
    }

    fn plan(&self, draft: &Draft) -> Option<Region> {
        self.region
            .find(draft)
            .filter(|it| it.can_diverge(draft) && self.selector.is_available(draft, it.first))
    }

    fn apply(&self, region: Region, draft: &mut Draft) {
        let condition = draft.build(region.first, |it| self.selector.build(it).fit(Shape::BOOL));
        let Isolated { head, first, last, tail, blocks } = region.isolate(draft);
        let mut copies = Copies::default();
        copies.add(draft, &blocks, last);
        let [other_first, other_last] = [first, last].map(|block| copies.block(draft, block));
        draft.select(head, condition, [first, other_first, tail]);
        for escape in &region.escapes {
            escape.merge(
                draft,
                tail,
                &[(escape.value, last), (copies.of(escape.value), other_last)],
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn branches_on_the_pixel() {
        assert_snapshot!(diff(&[r#"duplicate-region {"region": [%b, %product], "selector": {"shift": 0}}"#]), @r#"
          OpMemoryModel Logical GLSL450
        - OpEntryPoint Fragment %main "main" %color
        + OpEntryPoint Fragment %main "main" %color %n2
          OpExecutionMode %main OriginUpperLeft
        ...
          OpDecorate %rough RelaxedPrecision
        + OpDecorate %n2 BuiltIn FragCoord
          %void = OpTypeVoid
        ...
        + %n1 = OpTypePointer Input %vec4
        + %n2 = OpVariable %n1 Input
        + %n3 = OpConstant %uint 1
        + %n4 = OpConstant %uint 0
        ...
          %a = OpBitwiseAnd %int %input %i15
        + %n5 = OpLoad %vec4 %n2
        + %n6 = OpCompositeExtract %float %n5 0
        + %n7 = OpConvertFToU %uint %n6
        + %n8 = OpCompositeExtract %float %n5 1
        + %n9 = OpConvertFToU %uint %n8
        + %n10 = OpIAdd %uint %n7 %n9
        + %n11 = OpBitwiseAnd %uint %n10 %n3
        + %n12 = OpINotEqual %bool %n11 %n4
        + OpSelectionMerge %n16 None
        + OpBranchConditional %n12 %n13 %n14
        + %n13 = OpLabel
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        - %index = OpBitwiseAnd %int %b %i3
        + OpBranch %n16
        + %n14 = OpLabel
        + %n15 = OpIAdd %int %a %i3
        + OpBranch %n16
        + %n16 = OpLabel
        + %n17 = OpPhi %int %b %n13 %n15 %n14
        + %product = OpIMul %int %a %n17
        + %index = OpBitwiseAnd %int %n17 %i3
          %cell = OpAccessChain %ptr_int %table %index
          OpStore %cell %product
        - OpStore %local %b
        + OpStore %local %n17
          %vague = OpIAdd %int %undef %i1
        ...
          %else = OpLabel
        - %negated = OpSNegate %int %b
        + %negated = OpSNegate %int %n17
          OpBranch %join
        ...
          %result = OpLoad %int %total
        - %pair = OpCompositeConstruct %ivec2 %result %b
        + %pair = OpCompositeConstruct %ivec2 %result %n17
          %bumped = OpIAdd %ivec2 %pair %ones
        "#);
    }

    #[test]
    fn refuses_a_call() {
        assert!(refuses(&[
            r#"duplicate-region {"region": [%called, %called+1], "selector": {"shift": 0}}"#
        ]));
    }
}
