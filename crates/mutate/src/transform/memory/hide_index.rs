//! `a[i]` becomes `a[i <= last ? i : last]`.
//!
//! An index that is used is within bounds, so clamping it changes nothing.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HideIndex {
    index: Use,
}

impl Rewrite for HideIndex {
    const SUMMARY: &str = "Clamps an index that is within bounds already";
    type Plan = (Site, u32);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let chain = draw.with_op(&[Op::AccessChain, Op::InBoundsAccessChain])?;
        let at = draw.between(1, draft.args(chain).len().saturating_sub(1));
        Some(Self { index: Use(draft.handle(chain)?, at.try_into().ok()?) })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let site = draft.site(self.index).filter(|site| site.role == Role::Index)?;
        let length = draft.part_count(pointers::indexed_type(draft, site.user, site.at)?)?;
        Some((site, length.checked_sub(1)?))
    }

    fn apply(&self, (site, last): Self::Plan, draft: &mut Draft) {
        let hidden = draft.build(site.before, |builder| {
            let index = builder.term(site.value);
            index.compare(Op::ULessThanEqual, last).select(index, last)
        });
        // No synonym: the pointer may be out of bounds at times when it is not used.
        draft.set_arg(site.user, site.at, hidden);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn clamps_with_a_select() {
        assert_snapshot!(diff(&[r#"hide-index {"index": [%cell, 1]}"#]), @"
          %index = OpBitwiseAnd %int %b %i3
        - %cell = OpAccessChain %ptr_int %table %index
        + %n1 = OpULessThanEqual %bool %index %i3
        + %n2 = OpSelect %int %n1 %index %i3
        + %cell = OpAccessChain %ptr_int %table %n2
          OpStore %cell %product
        ");
    }

    #[test]
    fn refuses_the_index_of_a_member() {
        assert!(refuses(&[r#"hide-index {"index": [%source, 1]}"#]));
    }
}
