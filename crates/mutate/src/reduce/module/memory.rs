//! Taking values out of memory, and variables apart.

use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::sweep::own_variables;
use super::{Cuts, Subject, set, values};
use isoshade_spirv::{Definitions, Id, Instruction, Op, Opcode, Operand, StorageClass};

/// How many of the latest stores to a place are looked at for one that a load comes after.
const LATEST: usize = 8;

/// The same for two chains that have the same base and indices.
fn place(pointer: Id, known: &Definitions) -> Vec<Operand> {
    match known.get(pointer) {
        Some(chain) if chain.op.is_access_chain() => chain.operands.to_vec(),
        _ => vec![pointer.into()],
    }
}

/// Replaces a load by the value of the nearest store that always comes before it.
pub fn forward(subject: &Subject) -> Cuts<'_> {
    let known = subject.definitions();
    let mut sites = Vec::new();
    for function in &subject.tree.functions {
        let flow = Flow::of(function);
        let mut stores: FxHashMap<_, Vec<(usize, Id)>> = FxHashMap::default();
        for (at, block) in function.blocks.iter().enumerate() {
            for inst in &block.body {
                match (inst.op, inst.id_at(0), inst.id_at(1)) {
                    (Op::Store, Some(pointer), Some(value)) => {
                        stores.entry(place(pointer, &known)).or_default().push((at, value));
                    }
                    (Op::Load, Some(pointer), _) => {
                        let earlier = stores.get(&place(pointer, &known)).into_iter().flatten();
                        let store = earlier.rev().take(LATEST).find(|it| flow.dominates(it.0, at));
                        let initial =
                            || known.get(pointer).filter(|it| it.op == Op::Variable)?.id_at(1);
                        sites.extend(inst.id.zip(store.map(|it| it.1).or_else(initial)));
                    }
                    _ => {}
                }
            }
        }
    }
    values::substitute(subject, sites)
}

/// Gives each chain into a local or private variable a variable of its own, so that the type that
/// held them can go.
pub fn split(subject: &Subject) -> Cuts<'_> {
    let own = own_variables(&subject.tree);
    let bases =
        subject.tree.code().filter(|inst| inst.op.is_access_chain()).filter_map(|it| it.id_at(0));
    let mut bases: Vec<_> = bases.filter(|base| own.get(base) == Some(base)).collect();
    bases.sort();
    bases.dedup();
    subject.together(bases, |tree, chosen, known| {
        let (chosen, mut parts, mut replacements) =
            (set(chosen), FxHashMap::default(), FxHashMap::default());
        for (at, function) in subject.tree.functions.iter().enumerate() {
            for chain in function.instructions().filter(|inst| inst.op.is_access_chain()) {
                let Some(id) =
                    chain.id.filter(|_| chain.id_at(0).is_some_and(|it| chosen.contains(&it)))
                else {
                    continue;
                };
                let Some((class, _)) = known.pointee(id) else { continue };
                let part = parts.entry(&chain.operands).or_insert_with(|| {
                    let operands = [Operand::Word(class as u32)];
                    if class != StorageClass::Function {
                        return tree.head.declare_apart(Op::Variable, chain.ty, operands);
                    }
                    let part = tree.head.fresh_id();
                    let variable = Instruction {
                        ty: chain.ty,
                        ..Instruction::untyped(Op::Variable, part, operands)
                    };
                    tree.functions[at].blocks[0].body.insert(0, variable);
                    part
                });
                replacements.insert(id, *part);
            }
        }
        tree.replace(&replacements);
    })
}
