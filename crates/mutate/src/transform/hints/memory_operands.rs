//! A load or a store becomes `Volatile` or `Nontemporal`, and maybe `Aligned 4` too.
//!
//! The first only takes freedom away from a compiler, and the second is a guess. The third is true
//! of numbers of 32 bits in every layout.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemoryOperands {
    access: Handle,
    volatile: bool,
    #[serde(default)]
    aligned: bool,
}

impl Rewrite for MemoryOperands {
    const SUMMARY: &str = "Marks a load or a store as volatile, nontemporal or aligned";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let access = draw.draft.handle(draw.with_op(&[Op::Load, Op::Store])?)?;
        let aligned = draw.allows(Feature::Alignment) && draw.chance(1, 4);
        Some(Self { access, volatile: draw.chance(3, 4), aligned })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        let access = draft.instruction(self.access).filter(|&it| draft.is_plain_access(it))?;
        let (_, ty) = draft.pointee(draft.arg(access, 0)?)?;
        let is_numeric = draft.shape(ty).is_some_and(|it| it.lane != Lane::Bool);
        (draft.is_data(ty) && (is_numeric || !self.aligned)).then_some(access)
    }

    fn apply(&self, access: Node, draft: &mut Draft) {
        use spirv::MemoryAccess;
        let operand =
            if self.volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONTEMPORAL };
        let added: &[Arg] = match self.aligned {
            true => &args![(operand | MemoryAccess::ALIGNED).bits(), 4],
            false => &args![operand.bits()],
        };
        draft.edit_args(access, |args| args.extend_from_slice(added));
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn makes_a_load_volatile() {
        assert_snapshot!(diff(&[r#"memory-operands {"access": %item, "volatile": true}"#]), @"
          %slot = OpAccessChain %ptr_int %table %i
        - %item = OpLoad %int %slot
        + %item = OpLoad %int %slot Volatile
          %grown = OpISub %int %sum %item
        ");
    }

    #[test]
    fn says_how_a_load_is_aligned() {
        assert_snapshot!(diff(&[r#"memory-operands {"access": %item, "volatile": false, "aligned": true}"#]), @"
          %slot = OpAccessChain %ptr_int %table %i
        - %item = OpLoad %int %slot
        + %item = OpLoad %int %slot Aligned|Nontemporal 4
          %grown = OpISub %int %sum %item
        ");
    }

    #[test]
    fn refuses_an_access_that_has_some() {
        assert!(refuses(&[
            r#"memory-operands {"access": %item, "volatile": true}"#,
            r#"memory-operands {"access": %item, "volatile": false}"#
        ]));
    }
}
