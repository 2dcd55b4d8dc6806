//! `x` becomes `7 - (y + 2) == 4 ? x : ~x`, where `y` is 1 and the compiler cannot tell.
//!
//! The steps are drawn at random, on booleans, on integers of 8 to 64 bits and on small floats. The
//! precondition works them out, and refuses any that is undefined or that rounding could change. A
//! value is hidden by mixing in the low bit of `h * (h + 1)`, which is zero for any exact `h`; or
//! else it is a specialisation constant, and so is what can be computed from such.

use super::working::*;
use crate::transform::kit::*;
use isoshade_spirv::Scalar;

pub type KnownAnswer = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    lanes: u8,
    /// The `h` that hides values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    veil: Option<Helper>,
    steps: Vec<Step>,
}

/// A float is right if it is nearer than this many quarters: far more than rounding can add up to.
const NEAR: i64 = 1;

impl Identity for Form {
    const SUMMARY: &str = "Spoils an operand unless a few random steps give their known answer";
    const SHARE: usize = 6;

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, |shape| shape.lane != Lane::Float)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        let (lanes, hides) = (draw.one_of([1, 1, 1, 1, 1, 2, 3, 4]), draw.chance(3, 4));
        let is_special = hides && draw.allows(Feature::SpecConstantOp) && draw.chance(1, 8);
        let veil = (hides && !is_special).then(|| Helper::divergent(draw, site.before));
        Some(Self { lanes, veil, steps: choose(draw, lanes, hides) })
    }

    fn helper(&self) -> Option<&Helper> {
        self.veil.as_ref()
    }

    fn holds(&self, _: &Draft, _: Site) -> bool {
        (1..=4).contains(&self.lanes)
            && results(self.lanes, &self.steps).is_some_and(|it| !it.is_empty())
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let zero = self.veil.as_ref().map(|veil| {
            let h = veil.build(x.builder).fit(Shape::UINT);
            ((h * (h + 1)) & 1).broadcast(self.lanes)
        });
        let writer = Writer { builder: x.builder, lanes: self.lanes, zero };
        let known = results(self.lanes, &self.steps).expect("the precondition worked it out");
        let mut operands = self.steps.iter().flat_map(|it| &it.operands);
        let is_special = zero.is_none() && operands.any(|it| matches!(it, Operand::Hidden(..)));
        let mut terms = Vec::new();
        for step in &self.steps {
            let operands = step.operands.iter().map(|it| writer.operand(it, &terms));
            let operands = Vec::from_iter(operands);
            terms.push(match step.op {
                Operation::Core(op) if is_special => writer.specialised(op, step.ty, &operands),
                op => writer.apply(op, step.ty, &operands),
            });
        }
        writer.is_right(terms[terms.len() - 1], &known[known.len() - 1]).select(x, !x)
    }
}

struct Writer<'b> {
    builder: &'b Builder<'b>,
    lanes: u8,
    /// Zeros that the compiler does not know.
    zero: Option<Term<'b>>,
}

impl<'b> Writer<'b> {
    fn ty(&self, scalar: Scalar) -> Ty {
        self.builder.with(|draft| draft.vector_type(scalar, self.lanes.into()))
    }

    fn constant(&self, value: &[Number], spelling: Spelling) -> Term<'b> {
        self.builder.term(self.builder.with(|draft| declare(draft, value, spelling)))
    }

    fn apply(&self, op: Operation, ty: Scalar, operands: &[Term<'b>]) -> Term<'b> {
        self.builder.apply(op, self.ty(ty), operands)
    }

    fn core(&self, op: Op, ty: Scalar, operands: &[Term<'b>]) -> Term<'b> {
        self.apply(Operation::Core(op), ty, operands)
    }

    /// An `OpSpecConstantOp`, if there is one for this.
    fn specialised(&self, op: Op, ty: Scalar, operands: &[Term<'b>]) -> Term<'b> {
        let is_global = |it: &Term| self.builder.with(|draft| draft.block(it.node).is_none());
        if !op.is_specialisable() || !operands.iter().all(is_global) {
            return self.core(op, ty, operands);
        }
        let operands = operands.iter().map(|&it| Arg::from(it));
        let (args, ty) =
            (Args::from_iter(args![op as u32].into_iter().chain(operands)), self.ty(ty));
        self.builder
            .term(self.builder.with(|draft| draft.add_global(Op::SpecConstantOp, Some(ty), &args)))
    }

    fn operand(&self, operand: &Operand, earlier: &[Term<'b>]) -> Term<'b> {
        let value = || operand.value(self.lanes, &[]).expect("the precondition worked it out");
        match (operand, self.zero) {
            (Operand::Step(at), _) => earlier[*at],
            (Operand::Constant(..), _) => self.constant(&value(), Spelling::Constant),
            (Operand::Null(_), _) => self.constant(&value(), Spelling::Null),
            (Operand::Hidden(..), None) => self.constant(&value(), Spelling::Special),
            (Operand::Hidden(..), Some(zero)) => self.hidden(&value(), zero),
        }
    }

    fn hidden(&self, value: &[Number], mut zero: Term<'b>) -> Term<'b> {
        let bits = Vec::from_iter(value.iter().map(|it| it.bits()));
        let (ty, carrier) = (value[0].ty(), bits[0].ty());
        if ty.bits() != 32 {
            zero = self.core(Op::UConvert, Scalar::Uint(ty.bits() as u8), &[zero]);
        }
        if let Scalar::Int(_) = carrier {
            zero = self.core(Op::Bitcast, carrier, &[zero]);
        }
        let mixed =
            self.core(Op::BitwiseXor, carrier, &[zero, self.constant(&bits, Spelling::Constant)]);
        match ty {
            Scalar::Bool => mixed.compare(Op::INotEqual, 0),
            Scalar::Float(_) => self.core(Op::Bitcast, ty, &[mixed]),
            _ => mixed,
        }
    }

    /// One boolean: whether `result` is the `answer`.
    fn is_right(&self, result: Term<'b>, answer: &[Number]) -> Term<'b> {
        let (ty, expected) = (answer[0].ty(), self.constant(answer, Spelling::Constant));
        let each = match (ty, Number::new(ty, NEAR)) {
            (Scalar::Float(_), Some(near)) => {
                let error = self.core(Op::FSub, ty, &[result, expected]).glsl(Glsl::FAbs, &[]);
                let near = self.constant(&vec![near; answer.len()], Spelling::Constant);
                self.core(Op::FOrdLessThan, Scalar::Bool, &[error, near])
            }
            (Scalar::Bool, _) => self.core(Op::LogicalEqual, ty, &[result, expected]),
            _ => self.core(Op::IEqual, Scalar::Bool, &[result, expected]),
        };
        if self.lanes == 1 { each } else { self.builder.op(Op::All, Shape::BOOL, &args![each]) }
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn checks_a_difference_of_a_hidden_value() {
        assert_snapshot!(diff(&[r#"known-answer {"operand": [%product, 0], "form": {"lanes": 1, "veil": %a, "steps": [
            {"op": {"core": "ISub"}, "ty": {"uint": 64}, "operands": [{"constant": [{"uint": 64}, [7]]}, {"hidden": [{"uint": 64}, [8]]}]}]}}"#]), @"
        + OpCapability Int64
          OpCapability Shader
        ...
        + %n1 = OpConstant %uint 1
        + %n2 = OpTypeInt 64 0
        + %n3 = OpConstant %n2 7
        + %n4 = OpConstant %n2 8
        + %n5 = OpConstant %n2 18446744073709551615
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n6 = OpBitcast %uint %a
        + %n7 = OpIAdd %uint %n6 %n1
        + %n8 = OpIMul %uint %n6 %n7
        + %n9 = OpBitwiseAnd %uint %n8 %n1
        + %n10 = OpUConvert %n2 %n9
        + %n11 = OpBitwiseXor %n2 %n10 %n4
        + %n12 = OpISub %n2 %n3 %n11
        + %n13 = OpIEqual %bool %n12 %n5
        + %n14 = OpNot %int %a
        + %n15 = OpSelect %int %n13 %a %n14
        + %product = OpIMul %int %n15 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn specialises_what_has_no_veil() {
        assert_snapshot!(diff(&[r#"known-answer {"operand": [%product, 0], "form": {"lanes": 1, "steps": [
            {"op": {"core": "SNegate"}, "ty": {"int": 16}, "operands": [{"hidden": [{"int": 16}, [-5]]}]},
            {"op": {"extended": "SMin"}, "ty": {"int": 16}, "operands": [{"step": 0}, {"null": {"int": 16}}]}]}}"#]), @"
        + OpCapability Int16
          OpCapability Shader
        ...
        + %n1 = OpTypeInt 16 1
        + %n2 = OpSpecConstant %n1 -5
        + %n3 = OpSpecConstantOp %n1 SNegate %n2
        + %n4 = OpConstantNull %n1
        + %n5 = OpConstant %n1 0
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n6 = OpExtInst %n1 %glsl SMin %n3 %n4
        + %n7 = OpIEqual %bool %n6 %n5
        + %n8 = OpNot %int %a
        + %n9 = OpSelect %int %n7 %a %n8
        + %product = OpIMul %int %n9 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_a_division_by_zero() {
        assert!(refuses(&[
            r#"known-answer {"operand": [%product, 0], "form": {"lanes": 1, "steps": [
            {"op": {"core": "SDiv"}, "ty": {"int": 32}, "operands": [{"hidden": [{"int": 32}, [1]]}, {"null": {"int": 32}}]}]}}"#
        ]));
    }
}
