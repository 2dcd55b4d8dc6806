//! Adds `z = x op y` on integers, with a result that nothing uses yet.
//!
//! The operations are defined for all operands. Where `z` undoes an earlier one, as in
//! `(a + y) - y` with an exact `y`, or where both operands are constants, `z` is recorded as a
//! synonym of what it must equal.

use crate::transform::kit::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Equation {
    before: Handle,
    op: Op,
    left: Value,
    right: Value,
}

/// Each operation, the one that it undoes, and what it computes.
type Operation = (Op, Option<Op>, fn(u32, u32) -> u32);

const OPERATIONS: [Operation; 6] = [
    (Op::IAdd, Some(Op::ISub), u32::wrapping_add),
    (Op::ISub, Some(Op::IAdd), u32::wrapping_sub),
    (Op::BitwiseXor, Some(Op::BitwiseXor), |x, y| x ^ y),
    (Op::IMul, None, u32::wrapping_mul),
    (Op::BitwiseAnd, None, |x, y| x & y),
    (Op::BitwiseOr, None, |x, y| x | y),
];

impl Rewrite for Equation {
    const SUMMARY: &str = "Adds integer arithmetic, and notes what it must equal";
    type Plan = (Node, Operation);

    fn propose(draw: &mut Draw) -> Option<Self> {
        let draft = draw.draft;
        let (place, before) = draw.place()?;
        let left = draw.value(place, |it| draft.shape_of(it).is_some_and(Shape::is_integer))?;
        let undoing = OPERATIONS.iter().find(|(_, undone, _)| *undone == Some(draft.op(left)));
        let (op, right) = match undoing.filter(|_| draw.chance(1, 2)) {
            Some(&(op, ..)) => (op, draft.arg(left, 1)?),
            None => {
                (draw.one_of(OPERATIONS).0, draw.value(place, |it| draft.ty(it) == draft.ty(left))?)
            }
        };
        Some(Self { before, op, left: draft.name(left)?, right: draft.name(right)? })
    }

    fn plan(&self, draft: &Draft) -> Option<Self::Plan> {
        let place = draft.place(self.before)?;
        let shape = draft.value_shape(&self.left, place).filter(|shape| shape.is_integer())?;
        let operation = OPERATIONS.into_iter().find(|&(op, ..)| op == self.op)?;
        (draft.value_shape(&self.right, place)? == shape).then_some((place, operation))
    }

    fn apply(&self, (place, (op, undone, compute)): Self::Plan, draft: &mut Draft) {
        let (left, right) = (draft.realise(&self.left), draft.realise(&self.right));
        let result = draft.build(place, |it| it.term(left).binary(op, it.term(right)));
        let known = |node| draft.literal(draft.facts.representative(node));
        if let (Some(x), Some(y)) = (known(left), known(right)) {
            let lane = |at: u8| compute(x.bits()[usize::from(at)], y.bits()[usize::from(at)]);
            let constant = draft.constant(&Literal::from_fn(x.shape(), lane));
            draft.facts.mark_exact(constant);
            draft.facts.equate(result, constant);
        } else if undone == Some(draft.op(left))
            && !draft.is_decorated(left)
            && draft.arg(left, 1) == Some(right)
            && draft.facts.is_exact(right)
            && let Some(original) = draft.arg(left, 0).filter(|&it| draft.ty(it) == draft.ty(left))
        {
            draft.facts.equate(result, original);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn undoing_a_sum_makes_a_synonym() {
        assert_snapshot!(diff(&[r#"equation {"before": %product, "op": "ISub", "left": %b, "right": %i3}"#, r#"use-synonym {"operand": [%product, 0], "synonym": "@0.0"}"#]), @"
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n1 = OpISub %int %b %i3
        + %product = OpIMul %int %n1 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_division() {
        assert!(refuses(&[
            r#"equation {"before": %product, "op": "SDiv", "left": %b, "right": %a}"#
        ]));
    }

    #[test]
    fn refuses_a_synonym_through_an_undefined_value() {
        assert!(refuses(&[
            r#"equation {"before": %less, "op": "IAdd", "left": %a, "right": %vague}"#,
            r#"equation {"before": %less, "op": "ISub", "left": "@0.0", "right": %vague}"#,
            r#"use-synonym {"operand": [%less, 0], "synonym": "@1.0"}"#
        ]));
    }
}
