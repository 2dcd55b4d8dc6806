//! Early on, `y` starts a chain `y1 = y * y + 1`, `y2 = y1 * y1 + 2` and so on. Later, `x` becomes
//! `x + y1 + y2 + ... - y1 - y2 - ...`.
//!
//! The links are exact, and cancel. All are live in between, and none is cheap to compute again.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LiveChain {
    operand: Use,
    from: Handle,
    seed: Helper,
    links: u32,
}

fn suits(draft: &Draft, site: Site) -> bool {
    site.has_shape(draft, Shape::is_integer)
}

impl Rewrite for LiveChain {
    const SUMMARY: &str = "Keeps a chain of values live over a stretch of code, then cancels them";
    type Plan = (Site, Node);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let site = draw.data_site(suits)?;
        let above =
            std::iter::successors(draft.block(site.before), |&block| draft.dominator(block));
        let early = draft.start(above.take(draw.between(1, 8)).last()?);
        let most = if draw.allows(Feature::LongChain) { u32::MAX } else { 4 };
        Some(Self {
            operand: draft.name_site(site)?,
            from: draft.handle(early)?,
            seed: Helper::draw(draw, early, draft.shape(site.ty)?),
            links: draw.one_of([2, 2, 3, 4, 4, 8, 12, 24]).min(most),
        })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let site = draft.data_site(self.operand).filter(|&site| suits(draft, site))?;
        let early = draft.place(self.from)?;
        let holds = (1..=64).contains(&self.links)
            && draft.is_available(early, site.before)
            && self.seed.is_available(draft, early);
        holds.then_some((site, early))
    }

    fn apply(&self, (site, early): Self::Plan, draft: &mut Draft) {
        let mut links = Vec::new();
        draft.build(early, |builder| {
            let seed = self.seed.with(builder.term(site.value), |y| y);
            (1..=self.links).fold(seed, |y, step| {
                let next = y * y + step;
                links.push(next.node);
                next
            })
        });
        let same = draft.build(site.before, |builder| {
            let links = links.iter().map(|&link| builder.term(link));
            let sum = links.clone().rev().fold(builder.term(site.value), |sum, link| sum + link);
            links.rev().fold(sum, |sum, link| sum - link)
        });
        draft.substitute(site, same);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn spans_a_branch() {
        assert_snapshot!(diff(&[r#"live-chain {"operand": [%negated, 0], "from": %less, "seed": %a, "links": 2}"#]), @"
          %vague = OpIAdd %int %undef %i1
        + %n1 = OpIMul %int %a %a
        + %n2 = OpIAdd %int %n1 %i1
        + %n3 = OpIMul %int %n2 %n2
        + %n4 = OpIAdd %int %n3 %i2
          %less = OpSLessThan %bool %a %i15
        ...
          %else = OpLabel
        - %negated = OpSNegate %int %b
        + %n5 = OpIAdd %int %b %n4
        + %n6 = OpIAdd %int %n5 %n2
        + %n7 = OpISub %int %n6 %n4
        + %n8 = OpISub %int %n7 %n2
        + %negated = OpSNegate %int %n8
          OpBranch %join
        ");
    }

    #[test]
    fn refuses_a_start_in_the_other_arm() {
        assert!(refuses(&[
            r#"live-chain {"operand": [%negated, 0], "from": %doubled, "seed": %a, "links": 2}"#
        ]));
    }
}
