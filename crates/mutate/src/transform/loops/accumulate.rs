//! `x` becomes `s = x - n * k; for (i = 0; i < n; i++) s += k;`, and then `s`.
//!
//! The loop adds back what was taken off. `n` is a small constant, so a compiler may unroll the
//! loop or find its closed form.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accumulate {
    operand: Use,
    trips: u32,
    step: u32,
}

fn suits(draft: &Draft, site: Site) -> bool {
    site.has_shape(draft, Shape::is_integer) && draft.can_loop_at(site.before)
}

impl Rewrite for Accumulate {
    const SUMMARY: &str = "Computes an integer with a short loop";
    type Plan = Site;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let operand = draw.draft.name_site(draw.data_site(suits)?)?;
        Some(Self { operand, trips: draw.below(5) as u32, step: draw.integer() })
    }

    fn plan(&self, draft: &Draft) -> Option<Site> {
        draft.data_site(self.operand).filter(|&site| self.trips <= 8 && suits(draft, site))
    }

    fn apply(&self, site: Site, draft: &mut Draft) {
        let (head, tail) = draft.open(site.before);
        let start = draft.append(head, site.value, |x| x - self.trips.wrapping_mul(self.step));
        let (body, trips) = (draft.add_block(head), draft.splat(Shape::UINT, self.trips));
        let counted = draft.count([head, body, body, tail], trips);
        let sum =
            counted.carry(draft, start, |draft, sum| draft.append(body, sum, |it| it + self.step));
        // No synonym: within the loop the sum is on its way.
        draft.set_arg(site.user, site.at, sum);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn adds_one_three_times() {
        assert_snapshot!(diff(&[r#"accumulate {"operand": [%product, 0], "trips": 3, "step": 1}"#]), @"
        + %n1 = OpConstant %uint 3
        + %n2 = OpConstant %uint 0
        + %n3 = OpConstant %uint 1
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n4 = OpISub %int %a %i3
        + OpBranch %n5
        + %n5 = OpLabel
        + %n6 = OpPhi %int %n4 %entry %n10 %n11
        + %n7 = OpPhi %uint %n2 %entry %n12 %n11
        + %n8 = OpULessThan %bool %n7 %n1
        + OpLoopMerge %n13 %n11 None
        + OpBranchConditional %n8 %n9 %n13
        + %n9 = OpLabel
        + %n10 = OpIAdd %int %n6 %i1
        + OpBranch %n11
        + %n11 = OpLabel
        + %n12 = OpIAdd %uint %n7 %n3
        + OpBranch %n5
        + %n13 = OpLabel
        + %product = OpIMul %int %n6 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_long_loop() {
        assert!(refuses(&[r#"accumulate {"operand": [%product, 0], "trips": 100000, "step": 1}"#]));
    }
}
