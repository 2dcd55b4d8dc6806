//! A load or a store becomes `Volatile` or `Nontemporal`.
//!
//! The one only takes freedom away from a compiler, and the other is a guess.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemoryOperands {
    access: Handle,
    volatile: bool,
}

impl Rewrite for MemoryOperands {
    const SUMMARY: &str = "Marks a load or a store as volatile or as nontemporal";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        let access = draw.draft.handle(draw.with_op(&[Op::Load, Op::Store])?)?;
        Some(Self { access, volatile: draw.chance(3, 4) })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        let access = draft.instruction(self.access).filter(|&it| draft.is_plain_access(it))?;
        draft.is_data(draft.pointee(draft.arg(access, 0)?)?.1).then_some(access)
    }

    fn apply(&self, access: Node, draft: &mut Draft) {
        use spirv::MemoryAccess;
        let operand =
            if self.volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONTEMPORAL };
        draft.edit_args(access, |args| args.push(operand.bits().into()));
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
    fn refuses_an_access_that_has_some() {
        assert!(refuses(&[
            r#"memory-operands {"access": %item, "volatile": true}"#,
            r#"memory-operands {"access": %item, "volatile": false}"#
        ]));
    }
}
