//! A local variable becomes a private one.
//!
//! Shaders do not recurse, so the function has the variable to itself. It has no initialiser; what
//! it keeps from an earlier call replaces an undefined value.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LocalToPrivate {
    variable: Handle,
}

impl Rewrite for LocalToPrivate {
    const SUMMARY: &str = "Makes a function's variable a private one";
    /// The variable and the pointers into it.
    type Plan = Vec<Node>;

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { variable: draw.draft.handle(draw.with_op(&[Op::Variable])?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let variable = draft.instruction(self.variable).filter(|&it| draft.arg(it, 1).is_none())?;
        draft.pointers_into(variable)
    }

    fn apply(&self, pointers: Self::Plan, draft: &mut Draft) {
        draft.reclassify(&pointers, StorageClass::Private);
        draft.make_global(pointers[0]);
        draft.list_in_interfaces(pointers[0], StorageClass::Private);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn moves_the_declaration() {
        assert_snapshot!(diff(&[r#"local-to-private {"variable": %local}"#]), @"
          %fn_int = OpTypeFunction %int %int %int
        + %local = OpVariable %ptr_private Private
          %main = OpFunction %void None %fn_void
          %entry = OpLabel
        - %local = OpVariable %ptr_int Function
          %table = OpVariable %ptr_ints Function %no_ints
        ");
    }

    #[test]
    fn refuses_a_variable_with_an_initialiser() {
        assert!(refuses(&[r#"local-to-private {"variable": %table}"#]));
    }
}
