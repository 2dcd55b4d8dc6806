//! What a module does besides carrying values about. Reduction takes that away first.

use isoshade_spirv::{Definitions, Instruction, Module, Op};

pub(super) fn operations(module: &Module) -> impl Iterator<Item = &Instruction> {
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
