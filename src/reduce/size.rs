//! What "smaller" means for a module.

use std::collections::BTreeSet;
use std::iter::Sum;

use crate::spirv::{Definitions, GlslStd450Op, Instruction, Module, Op};

/// The size of a module. An earlier field outweighs all the later ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    /// The instructions that are not [plumbing](is_plumbing).
    operations: usize,
    /// The instructions in functions.
    code: usize,
    instructions: usize,
    words: usize,
    /// The bits that literals take, and one for each `OpUnreachable`, which is in the way of cuts.
    marks: usize,
    bound: u64,
}

impl Size {
    pub fn of(module: &Module) -> Self {
        let all = &module.instructions;
        let literals = all.iter().flat_map(|inst| &inst.operands).filter(|it| it.id().is_none());
        Self {
            operations: operations(module).count(),
            code: module.functions().map(|function| function.instructions.len()).sum(),
            instructions: all.len(),
            words: all.iter().map(Instruction::word_count).sum(),
            marks: literals.map(|it| (32 - it.word().leading_zeros()) as usize).sum::<usize>()
                + module.all(Op::Unreachable).count(),
            bound: module.bound.into(),
        }
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), |a, b| Self {
            operations: a.operations + b.operations,
            code: a.code + b.code,
            instructions: a.instructions + b.instructions,
            words: a.words + b.words,
            marks: a.marks + b.marks,
            bound: a.bound + b.bound,
        })
    }
}

/// The names of what `module` does besides plumbing, such as `OpIAdd` or `Fract`. Reduction takes
/// these away first, so those of a minimal module say much about its fault.
pub fn essence(module: &Module) -> BTreeSet<String> {
    named_operations(module).map(|(name, _)| name).collect()
}

/// Each such instruction, with its name.
pub fn named_operations(module: &Module) -> impl Iterator<Item = (String, &Instruction)> {
    let name = |inst: &Instruction| {
        let extended = inst.word_at(1).filter(|_| inst.op == Op::ExtInst);
        match extended.and_then(GlslStd450Op::from_u32) {
            Some(function) => format!("{function:?}"),
            None => format!("Op{:?}", inst.op),
        }
    };
    operations(module).map(move |inst| (name(inst), inst))
}

fn operations(module: &Module) -> impl Iterator<Item = &Instruction> {
    let definitions = Definitions::of(module);
    let code = module.functions().flat_map(|function| function.instructions);
    code.filter(move |inst| !is_plumbing(inst, &definitions))
}

/// Whether `inst` only carries values about, as any shader must to have an output.
pub(super) fn is_plumbing(inst: &Instruction, definitions: &Definitions) -> bool {
    let is_constant = |at| {
        inst.id_at(at).and_then(|id| definitions.get(id)).is_some_and(|it| it.op.is_constant())
    };
    // This is how a boolean becomes a number.
    let is_conversion =
        inst.op == Op::Select && !is_constant(0) && is_constant(1) && is_constant(2);
    only_carries(inst.op) || is_conversion
}

/// Whether every instruction with the opcode `op` is [plumbing](is_plumbing).
pub(super) fn only_carries(op: Op) -> bool {
    use Op::*;
    matches!(op, Function | FunctionParameter | FunctionEnd | Return | ReturnValue | Unreachable)
        || matches!(op, Label | Branch | SelectionMerge | Phi | Line | NoLine | Undef)
        || matches!(op, Variable | Load | Store | AccessChain | InBoundsAccessChain)
        || matches!(op, CompositeConstruct | CompositeExtract | CopyObject | Bitcast)
}
