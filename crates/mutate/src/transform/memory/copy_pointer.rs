//! The pointer `p` of a load, a store or an access chain becomes `OpCopyObject p`, or, if it
//! points to a composite, an access chain with no index.
//!
//! The copy leads to the same place. A pass that follows a variable's uses must follow it too.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CopyPointer {
    operand: Use,
    is_chain: bool,
}

impl Rewrite for CopyPointer {
    const SUMMARY: &str = "Reaches memory through a copy of the pointer";
    type Plan = Site;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let site = draw.site(|_, site| site.role == Role::Pointer)?;
        let is_composite = draw.draft.part_count(draw.draft.pointee(site.value)?.1).is_some();
        let is_chain = draw.chance(1, 3) && is_composite;
        Some(Self { operand: draw.draft.name_site(site)?, is_chain })
    }

    fn plan(&self, draft: &Draft) -> Option<Site> {
        draft.site(self.operand).filter(|site| site.role == Role::Pointer)
    }

    fn apply(&self, site: Site, draft: &mut Draft) {
        let op = if self.is_chain { Op::AccessChain } else { Op::CopyObject };
        let copy = draft.insert(site.before, op, Some(site.ty), &args![site.value]);
        draft.set_arg(site.user, site.at, copy);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn loads_through_a_copy() {
        assert_snapshot!(diff(&[r#"copy-pointer {"operand": [%again, 0], "is_chain": false}"#]), @"
          %two = OpLabel
        - %again = OpLoad %int %local
        + %n1 = OpCopyObject %ptr_int %local
        + %again = OpLoad %int %n1
          OpStore %total %again
        ");
    }

    #[test]
    fn refuses_a_number() {
        assert!(refuses(&[r#"copy-pointer {"operand": [%product, 0], "is_chain": false}"#]));
    }
}
