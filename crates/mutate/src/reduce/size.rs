//! What "smaller" means for a module.

use std::iter::Sum;

use super::operations::operations;
use isoshade_spirv::{Instruction, Module, Op};

/// The size of a module. An earlier field outweighs all the later ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    /// The instructions that are not [plumbing](super::operations::is_plumbing).
    operations: usize,
    /// The instructions in functions.
    code: usize,
    /// A structure counts once for each member, so that losing many is worth a new constant for an index.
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
            instructions: all.len()
                + module
                    .all(Op::TypeStruct)
                    .map(|it| it.operands.len().saturating_sub(1))
                    .sum::<usize>(),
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
