//! An opcode, or a function of `GLSL.std.450`.

use super::{Arg, Args, Builder, Deserialize, Glsl, Op, Serialize, Term, Ty, args};

/// An instruction of the core, or of `GLSL.std.450`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    Core(Op),
    Extended(Glsl),
}

impl<'b> Builder<'b> {
    /// `op(operands)`, of the type `ty`.
    pub fn apply(&'b self, op: Operation, ty: Ty, operands: &[Term<'b>]) -> Term<'b> {
        let (op, mut args) = match op {
            Operation::Core(op) => (op, Args::new()),
            Operation::Extended(function) => {
                let set = self.with(|draft| draft.glsl());
                (Op::ExtInst, Args::from_slice(&args![set, function as u32]))
            }
        };
        args.extend(operands.iter().map(|&it| Arg::from(it)));
        self.emit(op, ty, &args)
    }
}
