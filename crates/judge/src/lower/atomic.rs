//! Atomics, and the length of an array in a buffer.

use super::builder::Regs;
use super::pointer::Root;
use super::sharing::ORDERING;
use super::{Invalid, Lowered, Lowerer, lacks};
use crate::memory::Update;
use crate::program::{Action, Place, Reg};
use crate::value::{Function, Integer, Precision, Value};
use isoshade_spirv::{Instruction, Op, Scalar};

impl Lowerer<'_, '_> {
    /// The instructions that yield something of shared memory other than by a plain load.
    pub(super) fn shared(&mut self, inst: &Instruction) -> Lowered<Option<Regs>> {
        let op = match inst.op {
            Op::AtomicIAdd | Op::AtomicIIncrement => Integer::Add,
            Op::AtomicISub | Op::AtomicIDecrement => Integer::Sub,
            Op::AtomicSMin => Integer::SMin,
            Op::AtomicUMin => Integer::UMin,
            Op::AtomicSMax => Integer::SMax,
            Op::AtomicUMax => Integer::UMax,
            Op::AtomicAnd => Integer::And,
            Op::AtomicOr => Integer::Or,
            Op::AtomicXor => Integer::Xor,
            _ => return self.other_shared(inst).map(|reg| reg.map(|reg| Regs::from_slice(&[reg]))),
        };
        let operand = match inst.op {
            Op::AtomicIIncrement | Op::AtomicIDecrement => {
                self.code.number(1, self.result(inst)?.0)
            }
            _ => self.scalar(inst, 3)?,
        };
        Ok(Some(Regs::from_slice(&[self.atomic(inst, Some(Update::Combine(op)), [operand; 2])?])))
    }

    fn other_shared(&mut self, inst: &Instruction) -> Lowered<Option<Reg>> {
        Ok(Some(match inst.op {
            Op::AtomicLoad => {
                let unused = self.code.constant(Value::Undefined, Scalar::U32);
                self.atomic(inst, None, [unused; 2])?
            }
            Op::AtomicExchange => {
                self.atomic(inst, Some(Update::Exchange), [self.scalar(inst, 3)?; 2])?
            }
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => {
                let function = match inst.op {
                    Op::AtomicFAddEXT => Function::Add(Precision::of(self.result(inst)?.0)),
                    Op::AtomicFMinEXT => Function::Min,
                    _ => Function::Max,
                };
                self.atomic(
                    inst,
                    Some(Update::CombineFloats(function)),
                    [self.scalar(inst, 3)?; 2],
                )?
            }
            Op::AtomicCompareExchange => {
                let operands = [self.scalar(inst, 4)?, self.scalar(inst, 5)?];
                self.atomic(inst, Some(Update::CompareExchange), operands)?
            }
            Op::ArrayLength => {
                let pointer = self.pointer(inst, 0)?;
                if let Root::Addressed { .. } = pointer.root {
                    return lacks("the length of an array behind a variable pointer");
                }
                let array = self.layout.member(pointer.part, inst.word_at(1).ok_or(Invalid)?)?;
                let length = self.length(pointer.root, self.layout.elements(array)?)?;
                self.code.number(length.into(), self.result(inst)?.0)
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn atomic(
        &mut self,
        inst: &Instruction,
        update: Option<Update>,
        operands: [Reg; 2],
    ) -> Lowered<Reg> {
        self.code.program.synchronises |= self.literal(inst, 2)? & ORDERING != 0;
        let old = self.at_address(&self.pointer(inst, 0)?, |this, pointer| {
            let [(scalar, leaf)] = this.layout.leaves(pointer.part)?[..] else {
                return Err(Invalid);
            };
            let place = Place { is_private: false, ..this.place(pointer, scalar, leaf)? };
            if update.is_some() && !this.is_writable(place.memory) {
                return Err(Invalid);
            }
            let (to, scope) = (this.code.register(scalar), this.scope(inst, 1)?);
            this.code.push(Action::Atomic { to, place: place.into(), update, operands, scope });
            Ok(Regs::from_elem(to, 1))
        });
        Ok(old?[0])
    }
}
