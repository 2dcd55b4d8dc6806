//! Derivatives.

use super::builder::Regs;
use super::{Lowered, Lowerer, lacks};
use crate::program::{Action, Reg};
use crate::value::Function;
use isoshade_scene::Stage;
use isoshade_spirv::{Instruction, Op, Scalar};

impl Lowerer<'_, '_> {
    /// Whether control flow is uniform here.
    pub(super) fn converged(&mut self, is_explicit: bool) -> Lowered<Reg> {
        if self.stage != Stage::Fragment {
            return lacks(format!("derivatives in a {} shader", self.stage));
        }
        let (to, site) = (self.code.register(Scalar::Bool), self.code.program.derivative_sites);
        self.code.program.derivative_sites += 1;
        self.code.push(Action::Converged { to, site, is_explicit });
        Ok(to)
    }

    pub(super) fn derivative(&mut self, inst: &Instruction) -> Lowered<Option<Regs>> {
        let axes: &[usize] = match inst.op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => &[0],
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => &[1],
            Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse => &[0, 1],
            Op::IsHelperInvocationEXT => {
                let to = self.code.register(Scalar::Bool);
                self.code.reads_input = true;
                self.code.push(Action::IsHelper { to });
                return Ok(Some(Regs::from_slice(&[to])));
            }
            _ => return Ok(None),
        };
        let is_fine = matches!(inst.op, Op::DPdxFine | Op::DPdyFine | Op::FwidthFine);
        let is_uniform = self.converged(true)?;
        let regs = self.map(inst, 0, |code, [from]| {
            let mut along = |axis| {
                let to = code.register(code.type_of(from));
                code.push(Action::Derivative { to, from, axis, is_fine });
                to
            };
            let mut result = along(axes[0]);
            if let [_, other] = *axes {
                let both = [result, along(other)].map(|x| code.same(Function::Abs, &[x]));
                result = code.add(both[0], both[1]);
            }
            let result = code.unbounded(result);
            code.same(Function::KnownIf, &[result, is_uniform])
        })?;
        Ok(Some(regs))
    }
}
