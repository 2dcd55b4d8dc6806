//! Removing members of structures.

use rustc_hash::FxHashMap;

use super::{Cuts, Subject, backwards};
use isoshade_spirv::{Definitions, Id, Instruction, Op, Opcode, Operand, Type};

/// The operands of `inst` that pick a member: each one's place, its structure and its number.
fn picks(inst: &Instruction, known: &Definitions) -> Vec<(usize, Id, u32)> {
    let ty_of = |at| known.type_of(inst.id_at(at)?);
    let pointee = || Some(known.pointee(inst.id_at(0)?)?.1);
    let (mut ty, indices) = match inst.op {
        Op::MemberName | Op::MemberDecorate => (inst.id_at(0), 1..2),
        Op::CompositeExtract => (ty_of(0), 1..inst.operands.len()),
        Op::CompositeInsert => (ty_of(1), 2..inst.operands.len()),
        _ if inst.op.is_access_chain() || inst.op == Op::ArrayLength => {
            (pointee(), 1..inst.operands.len())
        }
        _ => return Vec::new(),
    };
    let mut picks = Vec::new();
    for at in indices {
        let Some(whole) = ty else { break };
        let index = match inst.operands.get(at) {
            Some(&Operand::Id(id)) => known.constant(id).map(|it| it as u32),
            other => other.map(|it| it.word()),
        };
        ty = match (known.ty(whole), index) {
            (Some(Type::Struct { members }), Some(index)) => {
                picks.push((at, whole, index));
                members.get(index as usize).copied()
            }
            _ => known.get(whole).and_then(|it| it.id_at(0)),
        };
    }
    picks
}

/// Removes members that no instruction picks. The others keep their offsets.
pub fn members(subject: &Subject) -> Cuts<'_> {
    let known = subject.definitions();
    let picked = subject.tree.code().flat_map(|inst| picks(inst, &known));
    let picked: rustc_hash::FxHashSet<_> = picked.map(|(_, ty, member)| (ty, member)).collect();
    let structures = subject.module.all(Op::TypeStruct).filter(|inst| inst.operands.len() > 1);
    let all =
        structures.flat_map(|it| (0..it.operands.len() as u32).filter_map(|at| Some((it.id?, at))));
    subject.together(backwards(all.filter(|site| !picked.contains(site))), |tree, chosen, known| {
        let mut gone: FxHashMap<Id, Vec<u32>> = FxHashMap::default();
        chosen.iter().for_each(|&&(ty, member)| gone.entry(ty).or_default().push(member));
        let gone_of = |ty| gone.get(&ty).map_or(&[][..], Vec::as_slice);
        let moved = |(at, ty, member): (usize, Id, u32)| {
            (at, member - gone_of(ty).iter().filter(|&&it| it < member).count() as u32)
        };
        // A chain picks by constants, which must be declared before the code is rewritten.
        let mut numbers = FxHashMap::default();
        for chain in subject.tree.code().filter(|inst| inst.op.is_access_chain()) {
            for (at, member) in picks(chain, known).into_iter().map(moved) {
                let ty = chain.id_at(at).and_then(|index| known.type_of(index));
                let declare = || tree.head.declare(Op::Constant, ty, [Operand::Word(member)]);
                numbers.entry((chain.operands[at], member)).or_insert_with(declare);
            }
        }
        tree.retain(|inst| picks(inst, known).iter().all(|(_, ty, at)| !gone_of(*ty).contains(at)));
        for inst in tree.instructions_mut() {
            for (at, member) in picks(inst, known).into_iter().map(moved) {
                let number = numbers.get(&(inst.operands[at], member));
                inst.operands[at] = number.map_or(Operand::Word(member), |&id| id.into());
            }
            let whole = match inst.op {
                Op::TypeStruct => inst.id,
                Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                    inst.ty
                }
                _ => None,
            };
            if let Some(gone) = whole.map(gone_of) {
                let mut members = 0..;
                inst.operands.retain(|_| members.next().is_some_and(|it| !gone.contains(&it)));
            }
        }
    })
}
