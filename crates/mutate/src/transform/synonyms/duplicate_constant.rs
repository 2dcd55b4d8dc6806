//! `%a = OpConstant %int 15` gains the twin `%b = OpConstant %int 15`.
//!
//! Unlike types, constants may be declared twice. The twin is a synonym, which later
//! transformations use.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DuplicateConstant {
    constant: Handle,
}

const OPS: &[Op] =
    &[Op::Constant, Op::ConstantTrue, Op::ConstantFalse, Op::ConstantComposite, Op::ConstantNull];

impl Rewrite for DuplicateConstant {
    const SUMMARY: &str = "Declares a constant again, as a synonym";
    type Plan = Node;

    fn propose(draw: &mut Draw) -> Option<Self> {
        Some(Self { constant: draw.draft.handle(draw.with_op(OPS)?)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Node> {
        draft
            .find(self.constant)
            .filter(|&it| OPS.contains(&draft.op(it)) && !draft.is_decorated(it))
    }

    fn apply(&self, constant: Node, draft: &mut Draft) {
        let (op, ty) = (draft.op(constant), draft.ty(constant));
        let args = Args::from_slice(draft.args(constant));
        let twin = draft.add_global(op, ty, &args);
        draft.facts.equate(twin, constant);
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn declares_a_twin() {
        assert_snapshot!(diff(&[r#"duplicate-constant {"constant": %i15}"#]), @"+ %n1 = OpConstant %int 15");
    }

    #[test]
    fn refuses_an_undefined_value() {
        assert!(refuses(&[r#"duplicate-constant {"constant": %undef}"#]));
    }
}
