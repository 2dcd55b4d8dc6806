//! Float controls: the execution modes that fix rounding and what becomes of denormals.
//!
//! They leave a compiler free to regroup. So the one result that they allow holds for an operation
//! that is decorated `NoContraction`, and for any other only in the buffer that it is stored to.

use rustc_hash::FxHashMap;

use super::builder::Regs;
use super::{Lowered, Lowerer};
use crate::Rules;
use crate::program::Reg;
use crate::value::{Controlled, Denormals, Function, Operation, Precision, Rounding};
use isoshade_spirv::{Decoration, ExecutionMode, Instruction, Op, Scalar};

/// The controls of an entry point, and the results that they fix.
#[derive(Debug, Default)]
pub struct Controls {
    /// By the width of a float.
    denormals: FxHashMap<u32, Denormals>,
    /// By the width of a float.
    roundings: FxHashMap<u32, Rounding>,
    /// For a result that may be regrouped with its users, what a store of it writes.
    stored: FxHashMap<Reg, Reg>,
}

impl Controls {
    /// Takes `mode` for floats of `width` bits.
    pub fn declare(&mut self, mode: ExecutionMode, width: u32) {
        match mode {
            ExecutionMode::DenormPreserve => self.denormals.extend([(width, Denormals::Kept)]),
            ExecutionMode::DenormFlushToZero => {
                self.denormals.extend([(width, Denormals::Flushed)])
            }
            ExecutionMode::RoundingModeRTE => self.roundings.extend([(width, Rounding::Even)]),
            ExecutionMode::RoundingModeRTZ => self.roundings.extend([(width, Rounding::Trunc)]),
            _ => {}
        }
    }

    /// What becomes of the denormals of `scalar`.
    pub fn denormals(&self, scalar: Scalar) -> Denormals {
        self.denormals.get(&scalar.bits()).copied().unwrap_or_default()
    }

    /// What a store of `reg` to a buffer writes, if the controls say more of that than of `reg`.
    pub fn stored(&self, reg: Reg) -> Option<Reg> {
        self.stored.get(&reg).copied()
    }
}

impl Lowerer<'_, '_> {
    /// The result of `inst` under the controls, given the `loose` one that ignores them.
    pub(super) fn controlled(&mut self, inst: &Instruction, loose: Regs) -> Lowered<Regs> {
        let (operation, factor) = match inst.op {
            _ if self.code.rules == Rules::Text || self.code.is_relaxed => return Ok(loose),
            Op::FAdd => (Operation::Add, None),
            Op::FSub => (Operation::Sub, None),
            Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => (Operation::Mul, None),
            Op::FNegate => (Operation::Mul, Some(-1.0)),
            Op::FConvert => (Operation::Mul, Some(1.0)),
            _ => return Ok(loose),
        };
        let to = self.code.type_of(loose[0]);
        let own =
            inst.id.and_then(|id| self.definitions.decoration(id, Decoration::FPRoundingMode));
        let rounding = match own.and_then(spirv::FPRoundingMode::from_u32) {
            Some(spirv::FPRoundingMode::RTE) => Some(Rounding::Even),
            Some(spirv::FPRoundingMode::RTZ) => Some(Rounding::Trunc),
            Some(_) => None,
            None => self.controls.roundings.get(&to.bits()).copied(),
        };
        let denormals = self.controls.denormals(to);
        if to.bits() > 32 || (rounding, denormals) == (None, Denormals::Either) {
            return Ok(loose);
        }
        let left = self.operand(inst, 0)?;
        let right = match factor {
            Some(factor) => Regs::from_slice(&[self.code.float(factor, left[0])]),
            None => self.operand(inst, 1)?,
        };
        let function = Function::Controlled(Controlled {
            operation,
            precision: Precision::of(to),
            rounding,
            keeps_operands: self.controls.denormals(self.code.type_of(left[0])) == Denormals::Kept,
            denormals,
            is_precise: self.code.is_precise,
        });
        let operands = left.iter().cycle().zip(right.iter().cycle()).zip(&loose);
        let fixed: Regs = operands
            .map(|((&a, &b), &loose)| self.code.compute(function, to, &[a, b, loose]))
            .collect();
        if self.code.is_precise {
            return Ok(fixed);
        }
        self.controls
            .stored
            .extend(loose.iter().copied().zip(fixed).filter(|(loose, fixed)| loose != fixed));
        Ok(loose)
    }
}
