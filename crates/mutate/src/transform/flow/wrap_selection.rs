//! A region `r` becomes `if (true) { r } else {}`.
//!
//! The guard always takes the region. What escapes it goes through phis, which are undefined for
//! the dead arm.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrapSelection {
    region: Extent,
    guard: Guard,
    /// The value of the condition.
    outcome: bool,
}

impl Rewrite for WrapSelection {
    const SUMMARY: &str = "Puts a region into the arm of a selection that always runs";
    type Plan = Region;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (region, first) = Extent::draw(draw)?;
        Some(Self { region, guard: Guard::draw(draw, first), outcome: draw.chance(1, 2) })
    }

    fn plan(&self, draft: &Draft) -> Option<Region> {
        self.region
            .find(draft)
            .filter(|it| it.can_bypass(draft) && self.guard.is_available(draft, it.first))
    }

    fn apply(&self, region: Region, draft: &mut Draft) {
        let condition = self.guard.insert(draft, region.first, self.outcome);
        let Isolated { head, first, last, tail, .. } = region.isolate(draft);
        let dead = draft.add_step(last, tail);
        draft.facts.mark_dead(dead);
        draft.select(
            head,
            condition,
            if self.outcome { [first, dead, tail] } else { [dead, first, tail] },
        );
        for escape in &region.escapes {
            let undefined = draft.undefined_like(escape.value);
            escape.merge(draft, tail, &[(escape.value, last), (undefined, dead)]);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn wraps_a_whole_selection() {
        assert_snapshot!(diff(&[r#"wrap-selection {"region": [%less+1, %chosen+1], "guard": "constant", "outcome": true}"#]), @"
        + %n1 = OpUndef %int
        ...
          %less = OpSLessThan %bool %a %i15
        + OpSelectionMerge %n4 None
        + OpBranchConditional %true %n2 %n3
        + %n2 = OpLabel
          OpSelectionMerge %join None
        ...
          %chosen = OpPhi %int %doubled %then %negated %else
        + OpBranch %n4
        + %n3 = OpLabel
        + OpBranch %n4
        + %n4 = OpLabel
        + %n5 = OpPhi %int %chosen %join %n1 %n3
          OpBranch %header
          %header = OpLabel
        - %i = OpPhi %int %i0 %join %next %latch
        - %sum = OpPhi %int %chosen %join %grown %latch
        + %i = OpPhi %int %i0 %n4 %next %latch
        + %sum = OpPhi %int %n5 %n4 %grown %latch
          %more = OpSLessThan %bool %i %i3
        ");
    }

    #[test]
    fn refuses_a_pointer_that_escapes() {
        assert!(refuses(&[
            r#"wrap-selection {"region": [%cell, %cell+1], "guard": "constant", "outcome": true}"#
        ]));
    }
}
