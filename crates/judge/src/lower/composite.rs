//! Instructions that only move scalars about. Most cost nothing: they rename registers.

use std::ops::Range;

use super::builder::Regs;
use super::layout::{Packing, Part};
use super::{Invalid, Lowered, Lowerer};
use crate::program::Reg;
use crate::value::{Denormals, Function, Integer, Value};
use isoshade_spirv::{Instruction, Op, Scalar};

impl Lowerer<'_, '_> {
    pub(super) fn composite(&mut self, inst: &Instruction) -> Lowered<Option<Regs>> {
        Ok(Some(match inst.op {
            Op::Undef => self.filled(inst.ty.ok_or(Invalid)?, None)?,
            Op::CompositeConstruct => self.concatenated(inst)?,
            Op::CompositeExtract => {
                let whole = self.regs(inst, 0)?;
                self.code.spend(whole.len() / 16)?;
                whole.get(self.indexed(inst, 0)?).ok_or(Invalid)?.into()
            }
            Op::CompositeInsert => {
                let (part, mut whole) = (self.regs(inst, 0)?, self.regs(inst, 1)?);
                let old =
                    whole.get_mut(self.indexed(inst, 1)?).filter(|old| old.len() == part.len());
                old.ok_or(Invalid)?.copy_from_slice(&part);
                whole
            }
            Op::VectorShuffle => {
                let both: Regs =
                    self.operand(inst, 0)?.into_iter().chain(self.operand(inst, 1)?).collect();
                let undefined = self.code.constant(Value::Undefined, self.result(inst)?.0);
                let picks = inst.operands[2..].iter().map(|pick| match pick.word() {
                    u32::MAX => Ok(undefined),
                    pick => both.get(pick as usize).copied().ok_or(Invalid),
                });
                picks.collect::<Lowered<_>>()?
            }
            Op::VectorExtractDynamic => {
                let vector = self.operand(inst, 0)?;
                let picks = self.picks(self.scalar(inst, 1)?, vector.len());
                let pairs = picks.into_iter().zip(&vector).skip(1);
                let picked =
                    pairs.fold(vector[0], |rest, (is_it, &it)| self.code.select(is_it, it, rest));
                Regs::from_slice(&[picked])
            }
            Op::VectorInsertDynamic => {
                let (vector, new) = (self.operand(inst, 0)?, self.scalar(inst, 1)?);
                let picks = self.picks(self.scalar(inst, 2)?, vector.len());
                picks
                    .into_iter()
                    .zip(vector)
                    .map(|(is_it, old)| self.code.select(is_it, new, old))
                    .collect()
            }
            Op::Select => {
                let conditions = self.operand(inst, 0)?.into_iter().cycle();
                let pairs = self.regs(inst, 1)?.into_iter().zip(self.regs(inst, 2)?);
                pairs
                    .zip(conditions)
                    .map(|((a, b), condition)| self.code.select(condition, a, b))
                    .collect()
            }
            Op::Bitcast => {
                let from = self.operand(inst, 0)?;
                self.bitcast(&from, self.result(inst)?.0)
            }
            _ => return Ok(None),
        }))
    }

    /// The scalars of all the operands.
    pub(super) fn concatenated(&mut self, inst: &Instruction) -> Lowered<Regs> {
        let mut all = Regs::new();
        for at in 0..inst.operands.len() {
            let regs = self.regs(inst, at)?;
            self.code.spend(regs.len())?;
            all.extend(regs);
        }
        Ok(all)
    }

    /// The scalars of the operand at `at` that the literal indices after it select.
    fn indexed(&self, inst: &Instruction, at: usize) -> Lowered<Range<usize>> {
        let mut part = Part::whole(self.type_at(inst, at)?, Packing::Even(1));
        for index in &inst.operands[at + 1..] {
            part = self.layout.child(part, index.word())?;
        }
        Ok(part.offset..part.offset + self.layout.count(part.ty)?)
    }

    /// For each of `count` components, whether `index` selects it. It must select one.
    fn picks(&mut self, index: Reg, count: usize) -> Regs {
        let index = self.code.index(index, count as u32, 1, None);
        let pick = |at| {
            let at = self.code.number(at, self.code.type_of(index));
            self.code.test(Integer::Equal, index, at)
        };
        (0..count as u64).map(pick).collect()
    }

    /// The bits of `from`, which is not empty, as components of type `to`, lowest first.
    pub(super) fn bitcast(&mut self, from: &[Reg], to: Scalar) -> Regs {
        let code = &mut self.code;
        let (old, new) = (code.type_of(from[0]).bits(), to.bits());
        let is_float = |scalar| matches!(scalar, Scalar::Float(_));
        if old == new && is_float(code.type_of(from[0])) == is_float(to) {
            return from.into();
        }
        let mut words = Regs::from_slice(from);
        if is_float(code.type_of(from[0])) {
            words = from
                .iter()
                .map(|&x| {
                    let x = code.reinterpreted(x);
                    code.compute(Function::Bitcast, Scalar::Uint(old as u8), &[x])
                })
                .collect();
        }
        let word = Scalar::Uint(new as u8);
        let mut all = Regs::new();
        for group in words.chunks(new.div_ceil(old) as usize) {
            if old == new {
                all.push(group[0]);
            } else if old > new {
                for at in 0..old / new {
                    let distance = code.number((at * new).into(), Scalar::U32);
                    all.push(code.compute(
                        Function::Integer(Integer::ShiftRight),
                        word,
                        &[group[0], distance],
                    ));
                }
            } else {
                let mut joined = code.number(0, word);
                for (at, &part) in (0..).zip(group) {
                    let wide = code.compute(Function::Integer(Integer::ZeroExtend), word, &[part]);
                    let distance = code.number(at * u64::from(old), Scalar::U32);
                    let placed = code.integer(Integer::ShiftLeft, wide, distance);
                    joined = code.integer(Integer::Or, joined, placed);
                }
                all.push(joined);
            }
        }
        if !is_float(to) {
            return all;
        }
        // `DenormFlushToZero` reaches the floats that are unpacked from something wider.
        let may_flush = old > new && self.controls.denormals(to) == Denormals::Flushed;
        let float = |&word: &Reg| {
            let x = code.compute(Function::Bitcast, to, &[word]);
            if may_flush { code.flushable(x) } else { code.reinterpreted(x) }
        };
        all.iter().map(float).collect()
    }
}
