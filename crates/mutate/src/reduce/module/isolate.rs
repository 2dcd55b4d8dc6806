//! Making one computation or one selection the whole of a shader.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use super::constants::Constants;
use super::sweep::has_effect;
use super::tree::{Block, Tree, branch};
use super::values::guess;
use isoshade_spirv::{Definitions, Id, Instruction, Op, Scalar, StorageClass};

/// Whether the value of `inst` comes through a variable, a phi or a call.
fn is_carried(inst: &Instruction, known: &Definitions) -> bool {
    match inst.op {
        Op::Phi | Op::FunctionParameter => true,
        Op::Load => matches!(
            inst.id_at(0).and_then(|pointer| known.pointee(pointer)),
            Some((StorageClass::Function | StorageClass::Private | StorageClass::Workgroup, _))
        ),
        _ => has_effect(inst),
    }
}

/// Leaves one block, which computes `value` by at most `depth` levels of instructions.
///
/// What lies deeper or is [carried](is_carried) becomes a constant: the one that the judge saw; or
/// the one that it is used with, since faults gather at boundaries; or else a guess.
pub fn value(
    tree: &mut Tree,
    subject: &Subject,
    known: &Definitions,
    value: Id,
    depth: usize,
) -> Option<Id> {
    let local: FxHashSet<_> = subject
        .tree
        .functions
        .iter()
        .flat_map(|it| it.instructions())
        .filter_map(|it| it.id)
        .collect();
    let (mut constants, mut replacements) = (Constants::new(known), FxHashMap::default());
    let mut slice = FxHashSet::from_iter([value]);
    let mut pending = vec![(known.get(value).filter(|inst| !is_carried(inst, known))?, 1)];
    while let Some((user, level)) = pending.pop() {
        for id in user.operand_ids().filter(|id| local.contains(id)) {
            let inst = known.get(id)?;
            let is_leaf = is_carried(inst, known) || level >= depth;
            let seen = || subject.profile.constants.get(&id).cloned();
            let beside = || {
                let mut others = user.operand_ids().filter(|&it| known.type_of(it) == inst.ty);
                others
                    .find_map(|it| known.constant(it))
                    .filter(|_| depth < usize::MAX)
                    .map(|it| vec![it])
            };
            if let Some(bits) = is_leaf
                .then(|| seen().or_else(beside).or_else(|| guess(inst, known, true)))
                .flatten()
            {
                replacements.insert(id, constants.with_bits(tree, inst.ty?, &bits));
            } else if !is_carried(inst, known) && slice.insert(id) {
                pending.push((inst, level + 1));
            }
        }
    }
    let body = tree.code().filter(|it| it.id.is_some_and(|id| slice.contains(&id))).cloned();
    let (body, label) = (body.collect(), tree.head.fresh_id());
    make_entry(tree, vec![Block { body, ..Block::new(label, Instruction::new(Op::Return, [])) }])?;
    tree.replace(&replacements);
    Some(value)
}

/// Leaves the selection of `header` with empty arms, and gives a phi of the number of the arm. A
/// selector that is not a constant becomes 1.
pub fn selection(tree: &mut Tree, known: &Definitions, header: Id) -> Option<Id> {
    let mut header = tree.blocks().find(|block| block.label == header)?.clone();
    header.body.clear();
    let selector = known.get(header.end.id_at(0)?)?;
    if !selector.op.is_constant() {
        header.end.operands[0] = Constants::new(known).with_bits(tree, selector.ty?, &[1]).into();
    }
    let (merge, mut targets) = (header.merge_block()?, Vec::from_iter(header.successors()));
    targets.sort();
    targets.dedup();
    let mut phi = Instruction::value(
        Op::Phi,
        tree.head.vector_type(Scalar::U32, 1),
        tree.head.fresh_id(),
        [],
    );
    for (&target, number) in targets.iter().zip(0..) {
        let from = if target == merge { header.label } else { target };
        phi.operands.extend([tree.head.uint(number).into(), from.into()]);
    }
    let arms = targets.iter().filter(|&&it| it != merge).map(|&it| Block::new(it, branch(merge)));
    let id = phi.id;
    let exit = Block { body: vec![phi], ..Block::new(merge, Instruction::new(Op::Return, [])) };
    make_entry(tree, [header].into_iter().chain(arms).chain([exit]).collect())?;
    id
}

/// Leaves no function but the entry point, and gives that `blocks`.
fn make_entry(tree: &mut Tree, blocks: Vec<Block>) -> Option<()> {
    let entry = tree.head.entry_points().next()?.function;
    tree.functions.retain(|function| function.id == entry);
    tree.functions.first_mut()?.blocks = blocks;
    Some(())
}
