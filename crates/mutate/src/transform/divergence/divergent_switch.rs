//! `x` becomes `switch (y & 3) { case 0: s = x; break; case 1: s = x ^ 1; break; ... }`, and then
//! `s ^ (y & 3)`, where `y` differs between invocations.
//!
//! Each case marks the value with its own literal, which the selector then removes.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DivergentSwitch {
    operand: Use,
    selector: Helper,
    /// The value of the selector that has no literal, modulo 4.
    default: u32,
}

fn suits(draft: &Draft, site: Site) -> bool {
    site.has_shape(draft, Shape::is_integer)
        && draft.facts.interface.may_diverge
        && draft.can_open(site.before)
}

impl Rewrite for DivergentSwitch {
    const SUMMARY: &str = "Takes an integer through the case that the invocation's position picks";
    type Plan = Site;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let site = draw.data_site(suits)?;
        let selector = Helper::divergent(draw, site.before);
        Some(Self { operand: draw.draft.name_site(site)?, selector, default: draw.below(4) as u32 })
    }

    fn plan(&self, draft: &Draft) -> Option<Site> {
        draft
            .data_site(self.operand)
            .filter(|&it| suits(draft, it) && self.selector.is_available(draft, it.before))
    }

    fn apply(&self, site: Site, draft: &mut Draft) {
        let selector = self.selector.insert(draft, site.before, 2);
        let (head, tail) = draft.open(site.before);
        let mut cases = Vec::new();
        let mut incoming = Vec::new();
        for literal in 0..4 {
            let case = draft.add_step(cases.last().map_or(head, |&(_, last)| last), tail);
            incoming.push((draft.append(case, site.value, |x| x ^ literal), case));
            cases.push((literal, case));
        }
        let (_, default) = cases.remove(self.default as usize % 4);
        draft.switch(head, selector, [default, tail], &cases);
        let marked = draft.add_phi(tail, site.ty, &incoming);
        let same = draft.build(draft.start(tail), |builder| {
            let marked = builder.term(marked);
            marked ^ builder.term(selector).fit(marked.shape())
        });
        draft.substitute(site, same);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn marks_the_value_in_each_case() {
        assert_snapshot!(diff(&[r#"divergent-switch {"operand": [%product, 1], "selector": %a, "default": 2}"#]), @"
        + %n1 = OpConstant %uint 3
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n2 = OpBitcast %uint %a
        + %n3 = OpBitwiseAnd %uint %n2 %n1
        + OpSelectionMerge %n12 None
        + OpSwitch %n3 %n8 0 %n4 1 %n6 3 %n10
        + %n4 = OpLabel
        + %n5 = OpBitwiseXor %int %b %i0
        + OpBranch %n12
        + %n6 = OpLabel
        + %n7 = OpBitwiseXor %int %b %i1
        + OpBranch %n12
        + %n8 = OpLabel
        + %n9 = OpBitwiseXor %int %b %i2
        + OpBranch %n12
        + %n10 = OpLabel
        + %n11 = OpBitwiseXor %int %b %i3
        + OpBranch %n12
        + %n12 = OpLabel
        + %n13 = OpPhi %int %n5 %n4 %n7 %n6 %n9 %n8 %n11 %n10
        + %n14 = OpBitcast %int %n3
        + %n15 = OpBitwiseXor %int %n13 %n14
        + %product = OpIMul %int %a %n15
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_boolean() {
        assert!(refuses(&[
            r#"divergent-switch {"operand": [%both, 1], "selector": %a, "default": 2}"#
        ]));
    }
}
