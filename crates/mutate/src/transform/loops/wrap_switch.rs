//! A region `r` becomes `switch (y) { case 3: case 7: default: r }`.
//!
//! `y` is exact, and every case leads to the region. Unless `y` is a constant, the region must be
//! one that may run divergently.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrapSwitch {
    region: Extent,
    selector: Helper,
    /// In rising order.
    literals: Vec<u32>,
}

impl Rewrite for WrapSwitch {
    const SUMMARY: &str = "Puts a region into the only case of a switch";
    type Plan = Region;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (region, first) = Extent::draw(draw)?;
        let mut literals: Vec<_> = (0..draw.one_of([0, 0, 1, 3])).map(|_| draw.integer()).collect();
        literals.sort_unstable();
        literals.dedup();
        Some(Self { region, selector: Helper::draw(draw, first, Shape::INT), literals })
    }

    fn plan(&self, draft: &Draft) -> Option<Region> {
        let region = self.region.find(draft)?;
        // Invocations are sure to stay together only if they share the selector's value.
        let is_uniform = matches!(self.selector, Helper::Value(Value::Constant(_)));
        let holds = self.selector.is_available(draft, region.first)
            && self.literals.is_sorted_by(|a, b| a < b)
            && self.literals.len() <= 64
            && (is_uniform || region.can_diverge(draft));
        holds.then_some(region)
    }

    fn apply(&self, region: Region, draft: &mut Draft) {
        let selector = draft.build(region.first, |it| self.selector.build(it).fit(Shape::INT));
        let Isolated { head, first, tail, .. } = region.isolate(draft);
        let cases: Vec<_> = self.literals.iter().map(|&literal| (literal, first)).collect();
        draft.switch(head, selector, [first, tail], &cases);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn leads_every_case_to_the_region() {
        assert_snapshot!(diff(&[r#"wrap-switch {"region": [%b, %product], "selector": %a, "literals": [2, 4294967295]}"#]), @"
          %a = OpBitwiseAnd %int %input %i15
        + OpSelectionMerge %n2 None
        + OpSwitch %a %n1 2 %n1 -1 %n1
        + %n1 = OpLabel
          %b = OpIAdd %int %a %i3
        + OpBranch %n2
        + %n2 = OpLabel
          %product = OpIMul %int %a %b
        ");
    }

    #[test]
    fn refuses_a_literal_twice() {
        assert!(refuses(&[
            r#"wrap-switch {"region": [%b, %product], "selector": %a, "literals": [2, 2]}"#
        ]));
    }
}
