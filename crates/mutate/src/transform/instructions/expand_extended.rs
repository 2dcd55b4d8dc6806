//! `min(a, b)` becomes `a < b ? a : b`; likewise for `max`, `clamp` and `abs` of integers.
//!
//! That is how `GLSL.std.450` defines them.

use crate::transform::kit::*;

pub type ExpandExtended = Expand<Form>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    number: u32,
}

impl Expansion for Form {
    const SUMMARY: &str = "Spells out an integer minimum, maximum, clamp or magnitude";
    const OPS: &[Op] = &[Op::ExtInst];

    fn draw(draw: &mut Draw, node: Node) -> Option<Self> {
        Some(Self { number: draw.draft.word(node, 1)? })
    }

    fn holds(&self, draft: &Draft, node: Node) -> bool {
        use Glsl::*;
        let ty = draft.ty(node);
        draft.word(node, 1) == Some(self.number)
            && draft.inputs(node).skip(1).all(|input| draft.ty(input) == ty)
            && matches!(
                Glsl::from_u32(self.number),
                Some(SMin | UMin | SMax | UMax | SClamp | UClamp | SAbs)
            )
    }

    fn build<'b>(&self, old: &Original<'b>) -> Term<'b> {
        let [a, b, c] = old.inputs();
        let pick = |op, a: Term<'b>, b: Term<'b>| a.compare(op, b).select(a, b);
        match Glsl::from_u32(self.number) {
            Some(Glsl::SMin) => pick(Op::SLessThan, a, b),
            Some(Glsl::UMin) => pick(Op::ULessThan, a, b),
            Some(Glsl::SMax) => pick(Op::SGreaterThan, a, b),
            Some(Glsl::UMax) => pick(Op::UGreaterThan, a, b),
            Some(Glsl::SClamp) => pick(Op::SLessThan, pick(Op::SGreaterThan, a, b), c),
            Some(Glsl::UClamp) => pick(Op::ULessThan, pick(Op::UGreaterThan, a, b), c),
            _ => pick(Op::SGreaterThan, a, -a),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn selects_the_lesser() {
        assert_snapshot!(diff(&[r#"expand-extended {"instruction": %least, "form": {"number": 39}}"#]), @"
          %picked = OpSelect %int %both %a %first
        - %least = OpExtInst %int %glsl SMin %picked %product
        + %n1 = OpSLessThan %bool %picked %product
        + %least = OpSelect %int %n1 %picked %product
          %low = OpBitwiseAnd %int %least %seven
        ");
    }

    #[test]
    fn refuses_another_instruction_than_it_was_drawn_for() {
        assert!(refuses(&[r#"expand-extended {"instruction": %least, "form": {"number": 42}}"#]));
    }
}
