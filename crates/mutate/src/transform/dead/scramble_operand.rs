//! In a dead block, `x + y` becomes `x + z`, for any `z` of the type.
//!
//! The instruction never runs. The same goes for what a phi takes from a dead block. Indices are
//! left alone, since validators check the constant ones.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScrambleOperand {
    operand: Use,
    /// With none, the operand becomes `OpUndef`.
    value: Option<Handle>,
}

fn suits(draft: &Draft, site: Site) -> bool {
    site.role == Role::Data && !draft.is_index(site) && draft.is_dead(site.before)
}

impl Rewrite for ScrambleOperand {
    const SUMMARY: &str = "Replaces an operand in dead code by any other value";
    type Plan = (Site, Option<Node>);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let site = draw.retry(|draw| {
            let user = draft.body(draw.dead_block()?).take(draw.between(1, 8)).last()?;
            draft.site_at(user, draw.below(draft.args(user).len()))
        });
        let site = site.filter(|&site| suits(draft, site)).or_else(|| draw.site(suits))?;
        let is_fit = |node| node != site.value && draft.ty(node) == Some(site.ty);
        let value = match draw.chance(1, 8) {
            true => None,
            false => Some(draft.handle(draw.value(site.before, is_fit)?)?),
        };
        Some(Self { operand: draft.name_site(site)?, value })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let site = draft.site(self.operand).filter(|&site| suits(draft, site))?;
        let Some(value) = self.value else { return Some((site, None)) };
        let value = draft.available(value, site.before)?;
        (draft.ty(value) == Some(site.ty)).then_some((site, Some(value)))
    }

    fn apply(&self, (site, value): Self::Plan, draft: &mut Draft) {
        let value = value.unwrap_or_else(|| draft.declare(Op::Undef, Some(site.ty), &[]));
        draft.set_arg(site.user, site.at, value);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn changes_what_dead_code_computes() {
        assert_snapshot!(diff(&[r#"dead-block {"before": %product, "guard": "constant", "otherwise": true}"#, r#"equation {"before": "@0.3", "op": "IAdd", "left": %a, "right": %a}"#, r#"scramble-operand {"operand": ["@1.0", 1], "value": %b}"#]), @"
          %b = OpIAdd %int %a %i3
        + OpSelectionMerge %n3 None
        + OpBranchConditional %true %n3 %n1
        + %n1 = OpLabel
        + %n2 = OpIAdd %int %a %b
        + OpBranch %n3
        + %n3 = OpLabel
          %product = OpIMul %int %a %b
        ");
    }

    #[test]
    fn refuses_live_code() {
        assert!(refuses(&[r#"scramble-operand {"operand": [%product, 1], "value": %a}"#]));
    }
}
