//! The constant `c` becomes `(c - k) + k`, `(c ^ k) ^ k` or `(c + k) - k`, with the left operand
//! worked out by us. A float constant becomes a cast of its bits.
//!
//! A constant folder must wrap as we do. Floats that are not normal are left alone.

use crate::transform::kit::*;

pub type SplitConstant = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    op: Op,
    right: u32,
}

const OPS: [Op; 3] = [Op::IAdd, Op::ISub, Op::BitwiseXor];

impl Identity for Form {
    const SUMMARY: &str = "Computes a constant from two others";

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.literal(site.value).is_some_and(|literal| match literal.shape().lane {
            Lane::Bool => false,
            Lane::Int | Lane::Uint => true,
            Lane::Float => {
                literal.bits().iter().all(|&it| it == 0 || f32::from_bits(it).is_normal())
            }
        })
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        Some(Self { op: draw.one_of(OPS), right: draw.integer() })
    }

    fn holds(&self, _: &Draft, _: Site) -> bool {
        OPS.contains(&self.op)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let Some(whole) = x.builder.with(|draft| draft.literal(x.node)) else { return x };
        let shape = whole.shape();
        let integer = if shape.is_integer() { shape } else { shape.of(Lane::Uint) };
        let left = Literal::from_fn(integer, |at| match (self.op, whole.bits()[usize::from(at)]) {
            (Op::IAdd, bits) => bits.wrapping_sub(self.right),
            (Op::ISub, bits) => bits.wrapping_add(self.right),
            (_, bits) => bits ^ self.right,
        });
        let left = x.builder.term(x.builder.with(|draft| draft.constant(&left)));
        left.binary(self.op, self.right).bitcast(shape.lane)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn overflows_to_three() {
        assert_snapshot!(diff(&[r#"split-constant {"operand": [%b, 1], "form": {"op": "IAdd", "right": 2147483648}}"#]), @"
        + %n1 = OpConstant %int -2147483645
        + %n2 = OpConstant %int -2147483648
        ...
          %a = OpBitwiseAnd %int %input %i15
        - %b = OpIAdd %int %a %i3
        + %n3 = OpIAdd %int %n1 %n2
        + %b = OpIAdd %int %a %n3
          %product = OpIMul %int %a %b
        ");
    }

    #[test]
    fn refuses_a_variable_operand() {
        assert!(refuses(&[
            r#"split-constant {"operand": [%b, 0], "form": {"op": "IAdd", "right": 1}}"#
        ]));
    }
}
