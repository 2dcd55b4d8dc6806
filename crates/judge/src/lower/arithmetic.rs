//! The core instructions that work on each component by itself.

use super::builder::Regs;
use super::{Invalid, Lowered, Lowerer};
use crate::Rules;
use crate::program::Reg;
use crate::value::{Comparison, Function, Integer, Logic, Precision, Rounding};
use isoshade_spirv::{Decoration, Instruction, Op, Opcode, Scalar};

impl Lowerer<'_, '_> {
    pub(super) fn arithmetic(&mut self, inst: &Instruction) -> Lowered<Option<Regs>> {
        use Comparison::{Equal, Less, LessEqual, NotEqual};
        let loose = match inst.op {
            Op::FAdd => self.map(inst, 0, |code, [a, b]| code.add(a, b))?,
            Op::FSub => self.map(inst, 0, |code, [a, b]| code.sub(a, b))?,
            Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => {
                self.map(inst, 0, |code, [a, b]| code.mul(a, b))?
            }
            Op::FDiv => self.map(inst, 0, |code, [a, b]| code.div(a, b))?,
            Op::FRem => self.map(inst, 0, |code, [a, b]| code.remainder(Rounding::Trunc, a, b))?,
            Op::FMod => self.map(inst, 0, |code, [a, b]| code.remainder(Rounding::Floor, a, b))?,
            Op::FNegate => self.apply::<1>(inst, 0, Function::Negate)?,
            Op::FOrdEqual | Op::FUnordEqual => {
                self.map(inst, 0, |code, [a, b]| code.compare(Equal, a, b))?
            }
            Op::FOrdNotEqual | Op::FUnordNotEqual => {
                self.map(inst, 0, |code, [a, b]| code.compare(NotEqual, a, b))?
            }
            Op::FOrdLessThan | Op::FUnordLessThan => {
                self.map(inst, 0, |code, [a, b]| code.compare(Less, a, b))?
            }
            Op::FOrdGreaterThan | Op::FUnordGreaterThan => {
                self.map(inst, 0, |code, [a, b]| code.compare(Less, b, a))?
            }
            Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => {
                self.map(inst, 0, |code, [a, b]| code.compare(LessEqual, a, b))?
            }
            Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => {
                self.map(inst, 0, |code, [a, b]| code.compare(LessEqual, b, a))?
            }
            Op::IsNan | Op::IsInf => self.apply::<1>(inst, 0, Function::IsSpecial)?,
            Op::ConvertFToS => self.apply::<1>(inst, 0, Function::ToInteger { is_signed: true })?,
            Op::ConvertFToU => {
                self.apply::<1>(inst, 0, Function::ToInteger { is_signed: false })?
            }
            Op::ConvertSToF | Op::ConvertUToF => {
                let is_signed = inst.op == Op::ConvertSToF;
                self.integers::<1>(inst, 0, Function::FromInteger { is_signed }, Some(is_signed))?
            }
            Op::FConvert => {
                self.apply::<1>(inst, 0, Function::Narrow(Precision::of(self.result(inst)?.0)))?
            }
            Op::QuantizeToF16 => self.quantize(inst)?,
            Op::LogicalAnd => self.apply::<2>(inst, 0, Function::Logic(Logic::And))?,
            Op::LogicalOr => self.apply::<2>(inst, 0, Function::Logic(Logic::Or))?,
            Op::LogicalNotEqual => self.apply::<2>(inst, 0, Function::Logic(Logic::Xor))?,
            Op::LogicalEqual => self.map(inst, 0, |code, [a, b]| {
                let differ = code.same(Function::Logic(Logic::Xor), &[a, b]);
                code.not(differ)
            })?,
            Op::LogicalNot => self.map(inst, 0, |code, [a]| code.not(a))?,
            Op::Any | Op::All => {
                let function =
                    Function::Logic(if inst.op == Op::Any { Logic::Or } else { Logic::And });
                let all = self.operand(inst, 0)?.into_iter();
                all.reduce(|a, b| self.code.same(function, &[a, b])).into_iter().collect()
            }
            _ => return self.integer_arithmetic(inst),
        };
        self.controlled(inst, loose).map(Some)
    }

    fn integer_arithmetic(&mut self, inst: &Instruction) -> Lowered<Option<Regs>> {
        use Integer::*;
        Ok(Some(match inst.op {
            Op::IAdd => self.wrapping(inst, Add)?,
            Op::ISub | Op::SNegate => self.wrapping(inst, Sub)?,
            Op::IMul => self.wrapping(inst, Mul)?,
            Op::ShiftLeftLogical => self.wrapping(inst, ShiftLeft)?,
            Op::ShiftRightLogical => self.plain::<2>(inst, 0, ShiftRight)?,
            Op::ShiftRightArithmetic => self.plain::<2>(inst, 0, ShiftRightArithmetic)?,
            Op::UDiv => self.plain::<2>(inst, 0, UDiv)?,
            Op::SDiv => self.plain::<2>(inst, 0, SDiv)?,
            Op::UMod => self.plain::<2>(inst, 0, UMod)?,
            Op::SMod | Op::SRem => self.plain::<2>(inst, 0, SMod)?,
            Op::BitwiseAnd => self.plain::<2>(inst, 0, And)?,
            Op::BitwiseOr => self.plain::<2>(inst, 0, Or)?,
            Op::BitwiseXor => self.plain::<2>(inst, 0, Xor)?,
            Op::Not => self.map(inst, 0, |code, [a]| {
                let all = code.number(u64::MAX, code.type_of(a));
                code.integer(Xor, a, all)
            })?,
            Op::IEqual => self.plain::<2>(inst, 0, Equal)?,
            Op::INotEqual => self.plain::<2>(inst, 0, NotEqual)?,
            Op::ULessThan => self.plain::<2>(inst, 0, ULess)?,
            Op::SLessThan => self.plain::<2>(inst, 0, SLess)?,
            Op::ULessThanEqual => self.plain::<2>(inst, 0, ULessEqual)?,
            Op::SLessThanEqual => self.plain::<2>(inst, 0, SLessEqual)?,
            Op::UGreaterThan => self.plain::<2>(&reordered(inst, &[1, 0])?, 0, ULess)?,
            Op::SGreaterThan => self.plain::<2>(&reordered(inst, &[1, 0])?, 0, SLess)?,
            Op::UGreaterThanEqual => self.plain::<2>(&reordered(inst, &[1, 0])?, 0, ULessEqual)?,
            Op::SGreaterThanEqual => self.plain::<2>(&reordered(inst, &[1, 0])?, 0, SLessEqual)?,
            Op::UConvert => self.plain::<1>(inst, 0, ZeroExtend)?,
            Op::SConvert => self.plain::<1>(inst, 0, SignExtend)?,
            Op::BitReverse => self.plain::<1>(inst, 0, Reverse)?,
            Op::BitCount => self.plain::<1>(inst, 0, Count)?,
            Op::BitFieldInsert => self.plain::<4>(&reordered(inst, &[0, 2, 3, 1])?, 0, Insert)?,
            Op::BitFieldUExtract => self.plain::<3>(inst, 0, UExtract)?,
            Op::BitFieldSExtract => self.plain::<3>(inst, 0, SExtract)?,
            op if op.yields_pair() => self.extended_result(inst)?,
            _ => return Ok(None),
        }))
    }

    /// In text, two components are packed into one word and unpacked, so both are undefined if one is.
    fn quantize(&mut self, inst: &Instruction) -> Lowered<Regs> {
        let mut all = self.apply::<1>(inst, 0, Function::Narrow(Precision::Half))?;
        if self.code.rules == Rules::Text {
            for [a, b] in all.as_chunks_mut().0 {
                let of_both = self.code.compare(Comparison::Less, *a, *b);
                [*a, *b] = [*a, *b].map(|it| self.code.select(of_both, it, it));
            }
        }
        Ok(all)
    }

    /// An integer operation on the `N` operands from `first`.
    pub(super) fn plain<const N: usize>(
        &mut self,
        inst: &Instruction,
        first: usize,
        op: Integer,
    ) -> Lowered<Regs> {
        use Integer::*;
        let is_signed = match op {
            SDiv | SMod | SMin | SMax | SLess | SLessEqual | SignExtend | SHighestBit
            | SExtract | ShiftRightArithmetic => Some(true),
            UDiv | UMod | UMin | UMax | ULess | ULessEqual | ZeroExtend | UHighestBit
            | UExtract | ShiftRight | Count => Some(false),
            _ => None,
        };
        let function = match op.divides() && self.code.has_loose_division {
            true => Function::LooseDivision(op),
            false => Function::Integer(op),
        };
        self.integers::<N>(inst, first, function, is_signed)
    }

    /// `function` of integers that it reads as signed or not, whatever their types say.
    fn integers<const N: usize>(
        &mut self,
        inst: &Instruction,
        first: usize,
        function: Function,
        is_signed: Option<bool>,
    ) -> Lowered<Regs> {
        use Integer::{ShiftLeft, ShiftRight, ShiftRightArithmetic};
        let (to, _) = self.result(inst)?;
        self.map::<N>(inst, first, |code, mut operands| {
            if !code.is_relaxed || code.type_of(operands[0]).bits() != 32 {
                return code.compute(function, to, &operands);
            }
            if let Some(is_signed) = is_signed {
                operands = operands
                    .map(|reg| code.relax(reg, if is_signed { Scalar::I32 } else { Scalar::U32 }));
            }
            let result = code.compute(function, to, &operands);
            let Function::Integer(ShiftLeft | ShiftRight | ShiftRightArithmetic) = function else {
                return result;
            };
            let narrowest = code.number(16, Scalar::U32);
            let is_within = code.test(Integer::ULess, operands[N - 1], narrowest);
            code.same(Function::KnownIf, &[result, is_within])
        })
    }

    /// An operation that may be decorated not to wrap.
    fn wrapping(&mut self, inst: &Instruction, op: Integer) -> Lowered<Regs> {
        let (to, _) = self.result(inst)?;
        let zero = self.code.number(0, to);
        let run = |this: &mut Self, function| match inst.op {
            Op::SNegate => this.map(inst, 0, |code, [a]| code.compute(function, to, &[zero, a])),
            _ => this.integers::<2>(inst, 0, function, None),
        };
        for (kind, is_signed) in
            [(Decoration::NoSignedWrap, true), (Decoration::NoUnsignedWrap, false)]
        {
            if self.definitions.has(inst.id.ok_or(Invalid)?, kind) {
                run(self, Function::NoWrap { op, is_signed })?;
            }
        }
        run(self, Function::Integer(op))
    }

    /// The instructions whose result is a structure of a low part and a high part.
    fn extended_result(&mut self, inst: &Instruction) -> Lowered<Regs> {
        let low = match inst.op {
            Op::IAddCarry => Integer::Add,
            Op::ISubBorrow => Integer::Sub,
            _ => Integer::Mul,
        };
        let mut all = self.map(inst, 0, |code, [a, b]| code.integer(low, a, b))?;
        all.extend(self.map(inst, 0, |code, [a, b]: [Reg; 2]| match inst.op {
            Op::IAddCarry => {
                let sum = code.integer(Integer::Add, a, b);
                code.integer(Integer::ULess, sum, a)
            }
            Op::ISubBorrow => code.integer(Integer::ULess, a, b),
            Op::UMulExtended => code.integer(Integer::UMulHigh, a, b),
            _ => code.integer(Integer::SMulHigh, a, b),
        })?);
        Ok(all)
    }
}

/// `inst` with the operands at these places, in this order.
fn reordered(inst: &Instruction, order: &[usize]) -> Lowered<Instruction> {
    let operands = order.iter().map(|&at| inst.operands.get(at).copied().ok_or(Invalid));
    Ok(Instruction { operands: operands.collect::<Lowered<_>>()?, ..*inst })
}
