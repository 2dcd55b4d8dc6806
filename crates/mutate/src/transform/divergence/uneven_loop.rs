//! `x` becomes `s = x; for (i = 0; i < n; i++) s += i;`, and then `s - n * (n - 1) / 2`, where `n`
//! is less than 4 and differs between invocations.
//!
//! The closed form takes off what the loop added. Each invocation must keep the sum that it left
//! the loop with, while the others go on.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnevenLoop {
    operand: Use,
    trips: Helper,
}

fn suits(draft: &Draft, site: Site) -> bool {
    site.has_shape(draft, Shape::is_integer)
        && draft.facts.interface.may_diverge
        && draft.can_loop_at(site.before)
}

impl Rewrite for UnevenLoop {
    const SUMMARY: &str =
        "Takes an integer through a loop that invocations leave at different times";
    type Plan = Site;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let site = draw.data_site(suits)?;
        Some(Self {
            operand: draw.draft.name_site(site)?,
            trips: Helper::divergent(draw, site.before),
        })
    }

    fn plan(&self, draft: &Draft) -> Option<Site> {
        draft
            .data_site(self.operand)
            .filter(|&it| suits(draft, it) && self.trips.is_available(draft, it.before))
    }

    fn apply(&self, site: Site, draft: &mut Draft) {
        let trips = self.trips.insert(draft, site.before, 2);
        let (head, tail) = draft.open(site.before);
        let body = draft.add_block(head);
        let counted = draft.count([head, body, body, tail], trips);
        let sum = counted.carry(draft, site.value, |draft, sum| {
            draft.append(body, sum, |sum| sum + sum.builder.term(counted.counter).fit(sum.shape()))
        });
        let same = draft.build(draft.top(tail), |builder| {
            let (sum, n) = (builder.term(sum), builder.term(trips));
            sum - ((n * (n - 1)) >> 1).fit(sum.shape())
        });
        draft.substitute(site, same);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn takes_off_the_closed_form() {
        assert_snapshot!(diff(&[r#"uneven-loop {"operand": [%product, 1], "trips": %a}"#]), @"
        + %n1 = OpConstant %uint 3
        + %n2 = OpConstant %uint 0
        + %n3 = OpConstant %uint 1
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n4 = OpBitcast %uint %a
        + %n5 = OpBitwiseAnd %uint %n4 %n1
        + OpBranch %n6
        + %n6 = OpLabel
        + %n7 = OpPhi %int %b %entry %n12 %n13
        + %n8 = OpPhi %uint %n2 %entry %n14 %n13
        + %n9 = OpULessThan %bool %n8 %n5
        + OpLoopMerge %n15 %n13 None
        + OpBranchConditional %n9 %n10 %n15
        + %n10 = OpLabel
        + %n11 = OpBitcast %int %n8
        + %n12 = OpIAdd %int %n7 %n11
        + OpBranch %n13
        + %n13 = OpLabel
        + %n14 = OpIAdd %uint %n8 %n3
        + OpBranch %n6
        + %n15 = OpLabel
        + %n16 = OpISub %uint %n5 %n3
        + %n17 = OpIMul %uint %n5 %n16
        + %n18 = OpShiftRightLogical %uint %n17 %n3
        + %n19 = OpBitcast %int %n18
        + %n20 = OpISub %int %n7 %n19
        + %product = OpIMul %int %a %n20
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_trips_that_may_be_undefined() {
        assert!(refuses(&[r#"uneven-loop {"operand": [%less, 0], "trips": %vague}"#]));
    }
}
