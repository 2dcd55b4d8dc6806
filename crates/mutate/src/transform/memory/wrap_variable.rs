//! `T v;` becomes `T w[3];`, and `v` becomes `w[1]`; or the same with a structure or a vector.
//!
//! The part takes the place of the variable, and nothing touches the others.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrapVariable {
    variable: Handle,
    container: Container,
}

impl Rewrite for WrapVariable {
    const SUMMARY: &str = "Makes a local variable a part of an array, a structure or a vector";
    type Plan = (Node, Block, Ty);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let variable = draw.with_op(&[Op::Variable])?;
        let container = Container::draw(draw, draw.draft.pointee(variable)?.1);
        Some(Self { variable: draw.draft.handle(variable)?, container })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let variable = draft.instruction(self.variable)?;
        let (_, ty) = draft.pointee(variable)?;
        let holds = draft.arg(variable, 1).is_none()
            && !draft.is_decorated(variable)
            && self.container.can_hold(draft, ty)
            && draft.pointers_into(variable).is_some();
        holds.then_some((variable, draft.block(variable)?, ty))
    }

    fn apply(&self, (variable, entry, ty): Self::Plan, draft: &mut Draft) {
        let outer = self.container.ty(draft, ty);
        let whole = draft.add_local_variable(entry, outer);
        let (index, start) = (draft.splat(Shape::UINT, self.container.at), draft.start(entry));
        draft.move_before(variable, start);
        draft.rewrite(variable, Op::AccessChain, &args![whole, index]);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn makes_it_a_member() {
        assert_snapshot!(diff(&[r#"wrap-variable {"variable": %local, "container": {"sort": "struct", "length": 2, "at": 1}}"#]), @"
          %fn_int = OpTypeFunction %int %int %int
        + %n1 = OpTypeStruct %uint %int
        + %n2 = OpTypePointer Function %n1
        + %n3 = OpConstant %uint 1
          %main = OpFunction %void None %fn_void
          %entry = OpLabel
        - %local = OpVariable %ptr_int Function
        + %n4 = OpVariable %n2 Function
          %table = OpVariable %ptr_ints Function %no_ints
        + %local = OpAccessChain %ptr_int %n4 %n3
          %seven = OpShiftRightLogical %int %i15 %i1
        ");
    }

    #[test]
    fn refuses_a_variable_with_an_initialiser() {
        assert!(refuses(&[
            r#"wrap-variable {"variable": %table, "container": {"sort": "struct", "length": 2, "at": 1}}"#
        ]));
    }
}
