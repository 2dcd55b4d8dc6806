//! How much of a shader's arithmetic its scene shows: small changes are planted, and each is judged.

use isoshade_scene::Shader;
use isoshade_spirv::{GlslStd450Op, Instruction, Op, Operand};

use crate::{Case, Options, Relation, compare, judge};

/// The most changes that are planted in one scene, and the fewest however long it runs.
const CHANGES: (u64, u64) = (32, 8);

/// The fuel that they take together, as far as the fewest allow.
const FUEL: u64 = 1 << 26;

/// Opcodes that take the same operands. Each is changed to the next of its row, and the last to the first.
const OPCODES: [&[Op]; 16] = {
    use Op::*;
    [
        &[FAdd, FSub],
        &[FMul, FDiv],
        &[IAdd, ISub, IMul],
        &[SDiv, SMod],
        &[UDiv, UMod],
        &[BitwiseAnd, BitwiseOr, BitwiseXor],
        &[ShiftLeftLogical, ShiftRightLogical],
        &[LogicalAnd, LogicalOr],
        &[IEqual, INotEqual],
        &[ULessThan, UGreaterThanEqual],
        &[UGreaterThan, ULessThanEqual],
        &[SLessThan, SGreaterThanEqual],
        &[SGreaterThan, SLessThanEqual],
        &[FOrdLessThan, FOrdGreaterThanEqual],
        &[FOrdGreaterThan, FOrdLessThanEqual],
        &[FOrdEqual, FOrdNotEqual],
    ]
};

/// The same for functions.
const FUNCTIONS: [&[GlslStd450Op]; 7] = {
    use GlslStd450Op::*;
    [
        &[FMin, FMax],
        &[UMin, UMax],
        &[SMin, SMax],
        &[Sin, Cos],
        &[Floor, Ceil, Fract],
        &[Sqrt, InverseSqrt],
        &[Exp, Exp2],
    ]
};

/// How many of the small changes that were planted in a scene's shaders its outputs show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sensitivity {
    /// Those after which the scene is still defined, and ends.
    pub planted: usize,
    /// Those after which no result is allowed that was before.
    pub shown: usize,
}

impl Sensitivity {
    /// The share that is shown, unless nothing could be planted.
    pub fn share(self) -> Option<f64> {
        (self.planted > 0).then(|| self.shown as f64 / self.planted as f64)
    }
}

fn next_of<T: Copy + PartialEq>(rows: &[&[T]], item: T) -> Option<T> {
    rows.iter().find_map(|row| Some(row[(row.iter().position(|it| *it == item)? + 1) % row.len()]))
}

/// `inst` with a small change, if there is one for it.
fn changed(inst: &Instruction) -> Option<Instruction> {
    let mut new = inst.clone();
    match inst.op {
        Op::Select => new.operands.get_mut(1..3)?.reverse(),
        Op::MatrixTimesMatrix => new.operands.reverse(),
        Op::MatrixTimesVector | Op::VectorTimesMatrix => {
            new.op = next_of(&[&[Op::MatrixTimesVector, Op::VectorTimesMatrix]], inst.op)?;
            new.operands.reverse();
        }
        Op::FNegate => new.op = Op::CopyObject,
        Op::VectorTimesScalar => {
            (new.op, new.operands) = (Op::CopyObject, inst.operands.get(..1)?.into())
        }
        Op::ExtInst => {
            let function = next_of(&FUNCTIONS, GlslStd450Op::from_u32(inst.word_at(1)?)?)?;
            new.operands[1] = Operand::Word(function as u32);
        }
        op => new.op = next_of(&OPCODES, op)?,
    }
    Some(new)
}

impl Case {
    /// Its sensitivity to changes that are spread evenly over its shaders, if it is judged.
    pub fn sensitivity(&self) -> Option<Sensitivity> {
        let own = self.standard.as_ref().ok()?;
        let (options, mut counts) = (Options::for_times(4, own), Sensitivity::default());
        let subjects = self.scene.subjects();
        let most = (FUEL / own.fuel_used.1.max(1)).clamp(CHANGES.1, CHANGES.0) as usize;
        for &id in &subjects {
            let mut module = self.scene[id].binary.decode().ok()?;
            let is_arithmetic = |it: &Instruction| {
                let is_glsl = |set| {
                    module
                        .all(Op::ExtInstImport)
                        .any(|it| it.id == set && it.string_at(0).0 == "GLSL.std.450")
                };
                it.op != Op::ExtInst || is_glsl(it.id_at(0))
            };
            let sites = module.instructions.iter().enumerate().filter(|it| is_arithmetic(it.1));
            let sites = Vec::from_iter(sites.filter_map(|(at, it)| Some((at, changed(it)?))));
            let count = sites.len().min(most.div_ceil(subjects.len()));
            for (at, new) in
                (0..count).map(|step| sites[(2 * step + 1) * sites.len() / (2 * count)].clone())
            {
                let old = std::mem::replace(&mut module.instructions[at], new);
                let shader = Shader { binary: module.encode(), ..self.scene[id].clone() };
                module.instructions[at] = old;
                if let Ok(other) = judge(&self.scene.with_shader(id, shader), &options) {
                    counts.planted += 1;
                    counts.shown +=
                        usize::from(matches!(compare(own, &other), Relation::Broken(_)));
                }
            }
        }
        Some(counts)
    }
}
