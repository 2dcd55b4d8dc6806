//! `T v;` becomes `T v = k;`, for a local or a private variable and any constant of its type.
//!
//! What the variable held at first was undefined, so it may as well be `k`.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Initialise {
    variable: Handle,
    /// Without one, it is `OpConstantNull`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    constant: Option<Handle>,
}

const CONSTANTS: &[Op] =
    &[Op::Constant, Op::ConstantComposite, Op::SpecConstant, Op::SpecConstantComposite];

impl Rewrite for Initialise {
    const SUMMARY: &str = "Gives a variable an initial value";
    /// The variable, the type that it holds, and the constant.
    type Plan = (Node, Ty, Option<Node>);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let (draft, variable) = (draw.draft, draw.with_op(&[Op::Variable])?);
        let (_, ty) = draft.pointee(variable)?;
        let constant =
            draw.retry(|draw| draw.with_op(CONSTANTS).filter(|&it| draft.ty(it) == Some(ty)));
        let constant = constant.and_then(|it| draft.handle(it));
        Some(Self { variable: draft.handle(variable)?, constant })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let variable = draft.find(self.variable).filter(|&it| draft.op(it) == Op::Variable)?;
        let (class, ty) = draft.pointee(variable)?;
        let fits = |&it: &Node| CONSTANTS.contains(&draft.op(it)) && draft.ty(it) == Some(ty);
        let constant = match self.constant {
            Some(handle) => Some(draft.find(handle).filter(fits)?),
            None => None,
        };
        let holds = matches!(class, StorageClass::Function | StorageClass::Private)
            && draft.arg(variable, 1).is_none()
            && draft.is_plain(ty);
        holds.then_some((variable, ty, constant))
    }

    fn apply(&self, (variable, ty, constant): Self::Plan, draft: &mut Draft) {
        let constant = constant.unwrap_or_else(|| draft.declare(Op::ConstantNull, Some(ty), &[]));
        draft.edit_args(variable, |args| args.push(constant.into()));
        if draft.block(variable).is_none() {
            // It must come after the constant.
            draft.make_global(variable);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn moves_a_private_variable_behind_its_null() {
        assert_snapshot!(diff(&[r#"initialise {"variable": %total}"#]), @"
          %inputs = OpVariable %ptr_inputs Uniform
        - %total = OpVariable %ptr_private Private
          %color = OpVariable %ptr_color Output
        ...
        + %n1 = OpConstantNull %int
        + %total = OpVariable %ptr_private Private %n1
        ");
    }

    #[test]
    fn refuses_a_uniform_and_a_constant_of_another_type() {
        assert!(refuses(&[r#"initialise {"variable": %inputs}"#]));
        assert!(refuses(&[r#"initialise {"variable": %local, "constant": %u4}"#]));
    }
}
