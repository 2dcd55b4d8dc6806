//! Null constants, which compilers hold in another form than the zeros that they stand for.

use super::{Definitions, Id, Instruction, Module, Op, Operand, Type};

/// The null of a longer array stays as it is.
const LONGEST: u64 = 1024;

impl Module {
    /// This module, which must be valid, with each null constant written out as zeros; `None` if it
    /// has none that can be.
    pub fn without_nulls(&self) -> Option<Self> {
        let known = Definitions::of(self);
        let mut plain = Self { instructions: Vec::new(), ..*self };
        for inst in &self.instructions {
            match (inst.op, inst.ty, inst.id) {
                (Op::ConstantNull, Some(ty), Some(id)) => plain.push_zero(&known, ty, id),
                _ => plain.instructions.push(inst.clone()),
            }
        }
        (plain != *self).then_some(plain)
    }

    /// Declares `id` as the zero of `ty`, after its parts.
    fn push_zero(&mut self, known: &Definitions, ty: Id, id: Id) {
        let mut parts = |ty, count| {
            let part = self.fresh_id();
            self.push_zero(known, ty, part);
            vec![Operand::Id(part); count]
        };
        let (op, operands) = match known.ty(ty) {
            Some(Type::Scalar(scalar)) => {
                let (op, words) = scalar.constant(0);
                (op, words.into_iter().map(Operand::Word).collect())
            }
            Some(
                &(Type::Vector { component: part, count } | Type::Matrix { column: part, count }),
            ) => (Op::ConstantComposite, parts(part, count as usize)),
            Some(&Type::Array { element, length })
                if known.get(length).is_some_and(|it| it.op == Op::Constant)
                    && let Some(count @ ..=LONGEST) = known.constant(length) =>
            {
                (Op::ConstantComposite, parts(element, count as usize))
            }
            Some(Type::Struct { members }) => {
                (Op::ConstantComposite, members.iter().flat_map(|&it| parts(it, 1)).collect())
            }
            _ => (Op::ConstantNull, Vec::new()),
        };
        self.instructions.push(Instruction::value(op, ty, id, operands));
    }
}

#[cfg(test)]
mod tests {
    use crate::text::assemble;

    #[test]
    fn each_part_of_a_null_gets_a_zero() {
        let with = |constants: &str| {
            let text = format!(
                "OpCapability Shader\nOpMemoryModel Logical GLSL450\n%1 = OpTypeInt 32 0
                %2 = OpTypeBool\n%3 = OpConstant %1 2\n%4 = OpTypeArray %1 %3
                %5 = OpTypeStruct %4 %2\n{constants}"
            );
            assemble(&text, None).unwrap()
        };
        let zeros = with(
            "%8 = OpConstant %1 0\n%7 = OpConstantComposite %4 %8 %8\n%9 = OpConstantFalse %2
            %6 = OpConstantComposite %5 %7 %9",
        );
        assert_eq!(zeros.without_nulls(), None);
        assert_eq!(with("%6 = OpConstantNull %5").without_nulls(), Some(zeros));
    }
}
