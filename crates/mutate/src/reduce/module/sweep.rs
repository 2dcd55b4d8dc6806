//! Finding and removing what nothing needs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::{Tree, described};
use isoshade_spirv::{Id, Instruction, Op, Opcode, StorageClass};

/// Whether `inst` does more than yield a value or declare something.
pub fn has_effect(inst: &Instruction) -> bool {
    inst.id.is_none() || inst.op.is_atomic_update() || inst.op == Op::FunctionCall
}

/// For each pointer into a local or private variable, the variable.
pub fn own_variables(tree: &Tree) -> FxHashMap<Id, Id> {
    let mut variables = FxHashMap::default();
    for inst in tree.instructions() {
        let class = inst.word_at(0).and_then(StorageClass::from_u32);
        let variable = match inst.op {
            Op::Variable
                if matches!(class, Some(StorageClass::Function | StorageClass::Private)) =>
            {
                inst.id
            }
            op if op.is_access_chain() || op == Op::CopyObject => {
                inst.id_at(0).and_then(|base| variables.get(&base).copied())
            }
            _ => None,
        };
        variables.extend(inst.id.zip(variable));
    }
    variables
}

/// The variable that `inst` writes, if that is all that it does and the variable is among `own`.
fn written(inst: &Instruction, own: &FxHashMap<Id, Id>) -> Option<Id> {
    own.get(&inst.id_at(0).filter(|_| matches!(inst.op, Op::Store | Op::CopyMemory))?).copied()
}

/// What the effects of the entry points need (without one, of every function), and what `roots` need. A store to a local or private
/// variable is an effect only if something else needs the variable.
pub fn needed(
    tree: &Tree,
    own: &FxHashMap<Id, Id>,
    roots: impl IntoIterator<Item = Id>,
) -> FxHashSet<Id> {
    let mut needs: FxHashMap<Id, Vec<&Instruction>> = FxHashMap::default();
    let mut pending: Vec<Id> = roots.into_iter().collect();
    for inst in &tree.head.instructions {
        match inst.id {
            Some(id) => needs.entry(id).or_default().push(inst),
            None if inst.op == Op::EntryPoint => pending.extend(inst.id_at(1)),
            None => pending.extend(uses(inst).skip(described(inst).into_iter().count())),
        }
    }
    let is_library = tree.head.entry_points().next().is_none();
    for function in &tree.functions {
        pending.extend(is_library.then_some(function.id));
        for inst in function.instructions() {
            let is_fixed = has_effect(inst) || inst.op == Op::FunctionParameter;
            let owner = inst.id.filter(|_| !is_fixed).or_else(|| written(inst, own));
            needs.entry(owner.unwrap_or(function.id)).or_default().push(inst);
        }
    }
    let mut needed = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if needed.insert(id) {
            let all = needs.remove(&id).into_iter().flatten();
            pending.extend(all.flat_map(|inst| uses(inst).chain(inst.id)));
        }
    }
    needed
}

/// Any word of an unknown instruction may be an id.
fn uses(inst: &Instruction) -> impl Iterator<Item = Id> {
    let operands = inst.operands.iter().filter(|it| it.id().is_some() || inst.is_opaque());
    inst.ty.into_iter().chain(operands.map(|operand| Id(operand.word())))
}

/// Removes all that is not [`needed`].
pub fn sweep(tree: &mut Tree, roots: impl IntoIterator<Item = Id>) {
    let own = own_variables(tree);
    let needed = needed(tree, &own, roots);
    tree.functions.retain(|function| needed.contains(&function.id));
    tree.retain(|inst| {
        inst.id.or_else(|| written(inst, &own)).is_none_or(|id| needed.contains(&id))
    });
}
