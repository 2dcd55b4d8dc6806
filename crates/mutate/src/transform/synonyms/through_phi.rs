//! A use of `x` becomes a use of `phi(x, x)`, at the top of the block.
//!
//! `x` is defined before the block, so every predecessor has it. A synonym is taken where one is
//! available.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThroughPhi {
    operand: Use,
}

impl Rewrite for ThroughPhi {
    const SUMMARY: &str = "Passes an operand through a phi of itself and its synonyms";
    type Plan = (Site, Block, Vec<(Node, Block)>);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let site =
            draw.data_site(|draft, site| draft.block(site.value) != draft.block(site.before))?;
        Some(Self { operand: draw.draft.name_site(site)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let site = draft.data_site(self.operand)?;
        let block = draft.block(site.before).filter(|&it| draft.block(site.value) != Some(it))?;
        let incoming = draft.distinct_predecessors(block)?.into_iter().map(|from| {
            let mut latest = draft.facts.synonyms(site.value).iter().rev().take(4).copied();
            let synonym = latest.find(|&it| draft.can_stand_in(it, site.value, draft.end(from)));
            (synonym.unwrap_or(site.value), from)
        });
        Some((site, block, incoming.collect()))
    }

    fn apply(&self, (site, block, incoming): Self::Plan, draft: &mut Draft) {
        let phi = draft.add_phi(block, site.ty, &incoming);
        draft.substitute(site, phi);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn takes_a_synonym_round_the_loop() {
        assert_snapshot!(diff(&[r#"copy-value {"operand": [%next, 1], "form": "object"}"#, r#"neutral-operand {"operand": [%more, 1], "form": "or"}"#, r#"through-phi {"operand": ["@1.0", 0]}"#]), @"
          %header = OpLabel
        + %n1 = OpPhi %int %i3 %join %n2 %latch
          %i = OpPhi %int %i0 %join %next %latch
          %sum = OpPhi %int %chosen %join %grown %latch
        - %more = OpSLessThan %bool %i %i3
        + %n2 = OpBitwiseOr %int %n1 %i0
        + %more = OpSLessThan %bool %i %n2
          OpLoopMerge %exit %latch None
        ...
          %latch = OpLabel
        - %next = OpIAdd %int %i %i1
        + %n3 = OpCopyObject %int %i1
        + %next = OpIAdd %int %i %n3
          OpBranch %header
        ");
    }

    #[test]
    fn refuses_the_first_block() {
        assert!(refuses(&[r#"through-phi {"operand": [%b, 1]}"#]));
    }
}
