//! A use of the constant 3 becomes a use of `OpSpecConstantOp IAdd a b`, where the defaults of `a`
//! and `b` add up to 3.
//!
//! Neither has a `SpecId`. The sum is worked out when the pipeline is made, by a folder of its own.

use super::spec_constant::declare;
use crate::transform::kit::*;

pub type SpecConstantOp = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    op: Op,
    right: u32,
}

const OPS: [Op; 4] = [Op::IAdd, Op::ISub, Op::BitwiseXor, Op::Select];

impl Identity for Form {
    const SUMMARY: &str = "Computes a constant from specialisation constants";
    const NEEDS: Option<Feature> = Some(Feature::SpecConstantOp);

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_integer) && draft.constant_word(site.value).is_some()
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        Some(Self { op: draw.one_of(OPS), right: draw.integer() })
    }

    fn holds(&self, _: &Draft, _: Site) -> bool {
        OPS.contains(&self.op)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (shape, ty) = (x.shape(), Some(x.ty()));
        x.builder.term(x.builder.with(|draft| {
            let whole = draft.constant_word(x.node).unwrap_or(0);
            let mut special = |shape, bits| declare(draft, &Literal::from_fn(shape, |_| bits));
            let (op, right) = (self.op as u32, special(shape, self.right));
            let args: &[Arg] = match self.op {
                Op::IAdd => &args![op, special(shape, whole.wrapping_sub(self.right)), right],
                Op::ISub => &args![op, special(shape, whole.wrapping_add(self.right)), right],
                Op::Select => &args![op, special(Shape::BOOL, 0), right, x.node],
                _ => &args![op, special(shape, whole ^ self.right), right],
            };
            draft.add_global(Op::SpecConstantOp, ty, args)
        }))
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn subtracts_defaults() {
        assert_snapshot!(diff(&[r#"spec-constant-op {"operand": [%b, 1], "form": {"op": "ISub", "right": 4}}"#]), @"
        + %n1 = OpSpecConstant %int 4
        + %n2 = OpSpecConstant %int 7
        + %n3 = OpSpecConstantOp %int ISub %n2 %n1
        ...
          %a = OpBitwiseAnd %int %input %i15
        - %b = OpIAdd %int %a %i3
        + %b = OpIAdd %int %a %n3
          %product = OpIMul %int %a %b
        ");
    }

    #[test]
    fn refuses_a_float() {
        assert!(refuses(&[
            r#"spec-constant-op {"operand": [%red, 1], "form": {"op": "ISub", "right": 4}}"#
        ]));
    }
}
