//! A region `r` becomes `while (true) { r; switch (0) { default: if (true) goto out; } } out:`.
//!
//! The region runs once. The way out leaves a selection, a switch and a loop in one branch, which
//! no shading language can write. The rest of the loop is dead.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeepBreak {
    region: Extent,
    guard: Guard,
}

impl Rewrite for DeepBreak {
    const SUMMARY: &str = "Puts a region into a loop that is left from within a switch";
    const NEEDS: Option<Feature> = Some(Feature::BreakThroughSwitch);
    type Plan = Region;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (region, first) = Extent::draw(draw)?;
        Some(Self { region, guard: Guard::draw(draw, first) })
    }

    fn plan(&self, draft: &Draft) -> Option<Region> {
        self.region.find(draft).filter(|region| self.guard.is_available(draft, region.first))
    }

    fn apply(&self, region: Region, draft: &mut Draft) {
        let condition = self.guard.insert(draft, region.first, true);
        let Isolated { head, first, last, tail, .. } = region.isolate(draft);
        let header = draft.add_step(head, first);
        let case = draft.add_block(last);
        let out = draft.add_step(case, tail);
        let stay = draft.add_block(out);
        let switched = draft.add_block(stay);
        let latch = draft.add_step(switched, header);
        let zero = draft.splat(Shape::INT, 0);
        draft.branch(head, header);
        draft.head_loop(header, tail, latch);
        draft.switch(last, zero, [case, switched], &[]);
        draft.select(case, condition, [out, stay, stay]);
        draft.branch(stay, switched);
        draft.branch(switched, latch);
        draft.facts.mark_dead(stay);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn leaves_three_constructs() {
        assert_snapshot!(diff(&[r#"deep-break {"region": [%b, %product], "guard": "constant"}"#]), @"
          %a = OpBitwiseAnd %int %input %i15
        + OpBranch %n1
        + %n1 = OpLabel
        + OpLoopMerge %n8 %n7 None
        + OpBranch %n2
        + %n2 = OpLabel
          %b = OpIAdd %int %a %i3
        + OpSelectionMerge %n6 None
        + OpSwitch %i0 %n3
        + %n3 = OpLabel
        + OpSelectionMerge %n5 None
        + OpBranchConditional %true %n4 %n5
        + %n4 = OpLabel
        + OpBranch %n8
        + %n5 = OpLabel
        + OpBranch %n6
        + %n6 = OpLabel
        + OpBranch %n7
        + %n7 = OpLabel
        + OpBranch %n1
        + %n8 = OpLabel
          %product = OpIMul %int %a %b
        ");
    }

    #[test]
    fn refuses_a_region_that_runs_backwards() {
        assert!(refuses(&[r#"deep-break {"region": [%product, %b], "guard": "constant"}"#]));
    }
}
