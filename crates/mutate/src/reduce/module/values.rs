//! Removing instructions, and putting constants or earlier values in the place of their results.

use std::collections::VecDeque;

use half::f16;
use rustc_hash::FxHashMap;

use super::constants::Constants;
use super::sweep::has_effect;
use super::tree::Tree;
use super::{Cuts, Subject, backwards, map, set};
use isoshade_spirv::{Definitions, Id, Instruction, Op, Scalar, Type};

/// An instruction in a block, told from its equals by how many come before it.
type Site<'s> = (&'s Instruction, usize);

fn sites<'s>(code: impl Iterator<Item = &'s Instruction>) -> impl Iterator<Item = Site<'s>> {
    let mut counts = FxHashMap::default();
    code.map(move |inst| (inst, *counts.entry(inst).and_modify(|it| *it += 1).or_insert(0)))
}

/// Removes the `chosen` sites of `subject` from its copy `tree`.
fn delete(subject: &Subject, tree: &mut Tree, chosen: &[&Site]) {
    let chosen = set(chosen);
    let mut stays = sites(subject.tree.code()).map(|site| !chosen.contains(&site));
    tree.blocks_mut().for_each(|block| block.body.retain(|_| stays.next() == Some(true)));
}

/// Removes the instructions that pass `test`.
fn delete_where(subject: &Subject, test: impl Fn(&Instruction) -> bool) -> Cuts<'_> {
    let sites = backwards(sites(subject.tree.code().filter(|inst| test(inst))));
    subject.together(sites, |tree, chosen, _| delete(subject, tree, chosen))
}

/// Removes stores, calls, barriers and the like.
pub fn effects(subject: &Subject) -> Cuts<'_> {
    delete_where(subject, has_effect)
}

/// Replaces values by zero. A pointer goes with its users.
pub fn zero(subject: &Subject) -> Cuts<'_> {
    delete_where(subject, |inst| !has_effect(inst))
}

/// Removes any instructions, but leaves what they used, in which the failure may lie.
pub fn delete_alone(subject: &Subject) -> Cuts<'_> {
    let sites = backwards(sites(subject.tree.code()));
    subject.together_keeping(None, sites, |tree, chosen, _| delete(subject, tree, chosen))
}

/// Replaces scalars and vectors by the constants with the `bits` that are given for them.
fn fold(subject: &Subject, bits: impl Fn(&Instruction) -> Option<Vec<u64>>) -> Cuts<'_> {
    let sites = subject.tree.code().filter_map(|inst| Some((inst.id?, inst.ty?, bits(inst)?)));
    subject.together(backwards(sites), |tree, chosen, known| {
        let mut constants = Constants::new(known);
        let each = chosen.iter().map(|(id, ty, bits)| (*id, constants.with_bits(tree, *ty, bits)));
        let replacements = each.collect();
        tree.replace(&replacements);
    })
}

/// Replaces values by what the judge always saw them to be.
pub fn observed(subject: &Subject) -> Cuts<'_> {
    fold(subject, |inst| {
        subject.profile.constants.get(&inst.id?).filter(|_| !has_effect(inst)).cloned()
    })
}

/// The bits of 1; or of small numbers that differ between values and between components.
pub fn guess(inst: &Instruction, known: &Definitions, is_varied: bool) -> Option<Vec<u64>> {
    let ((scalar, count), id) = (known.components(inst.ty?)?, inst.id?);
    let number = |lane: u32| if is_varied { 2 + id.0 % 5 + lane } else { 1 };
    let bits = (0..count.min(4)).map(|lane| match scalar {
        Scalar::Bool => u64::from(!is_varied || lane % 2 == 0),
        Scalar::Int(_) | Scalar::Uint(_) => number(lane).into(),
        // A colour shows only what lies between 0 and 1.
        Scalar::Float(16) => f16::from_f32(1.0 / number(lane) as f32).to_bits().into(),
        Scalar::Float(32) => (1.0 / number(lane) as f32).to_bits().into(),
        Scalar::Float(_) => (1.0 / f64::from(number(lane))).to_bits(),
    });
    Some(bits.collect())
}

/// Replaces values by a [`guess`].
pub fn constant<const IS_VARIED: bool>(subject: &Subject) -> Cuts<'_> {
    let known = subject.definitions();
    fold(subject, |inst| guess(inst, &known, IS_VARIED))
}

/// Replaces values by the others that are given for them.
pub fn substitute(subject: &Subject, sites: impl IntoIterator<Item = (Id, Id)>) -> Cuts<'_> {
    subject.together(backwards(sites), |tree, chosen, _| tree.replace(&map(chosen)))
}

/// Replaces values by their equals: a copy by its source, and a part by what was put there.
pub fn unwrap(subject: &Subject) -> Cuts<'_> {
    let known = subject.definitions();
    let equal = |inst: &Instruction| {
        let source = known.get(inst.id_at(0)?)?;
        let found = match (inst.op, source.op) {
            (Op::CopyObject, _) => source.id,
            (Op::Bitcast, Op::Bitcast) => source.id_at(0),
            (Op::CompositeExtract, Op::CompositeConstruct | Op::ConstantComposite) => {
                source.id_at(inst.word_at(1)? as usize)
            }
            (Op::CompositeExtract, Op::CompositeInsert) => {
                source.id_at(0).filter(|_| source.operands.get(2..) == inst.operands.get(1..))
            }
            _ => None,
        };
        inst.id.zip(found.filter(|&id| known.type_of(id) == inst.ty))
    };
    substitute(subject, subject.tree.code().filter_map(equal))
}

/// How many of the values that lead to a result are looked at for one of its type.
const ANCESTORS: usize = 24;

/// Replaces each value by the `N`th nearest of its type that it is computed from.
pub fn source<const N: usize>(subject: &Subject) -> Cuts<'_> {
    let known = subject.definitions();
    let sites = subject.tree.code().filter_map(|inst| inst.id.zip(sources(inst, &known).nth(N)));
    substitute(subject, sites)
}

fn sources(inst: &Instruction, known: &Definitions) -> impl Iterator<Item = Id> {
    let mut pending: VecDeque<_> = inst.operand_ids().collect();
    let mut seen = Vec::from_iter(inst.id);
    while let Some(id) = pending.pop_front().filter(|_| seen.len() <= ANCESTORS) {
        if let Some(value) = known.get(id).filter(|it| it.op != Op::Function && !seen.contains(&id))
        {
            pending.extend(value.operand_ids());
            seen.push(id);
        }
    }
    let ty = inst.ty.filter(|&ty| known.ty(ty) != Some(&Type::Void));
    seen.into_iter().skip(1).filter(move |&id| ty.is_some() && known.type_of(id) == ty)
}
