//! How two modules differ, whatever their ids.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, TextDiff, capture_diff_slices};

use super::identity::{hash, identities, mix};
use super::renumbered;
use crate::text::disassemble;
use crate::{Id, Instruction, Module};

/// A unified diff of the disassemblies, under the two `names`. It is empty if the modules are
/// equal but for their ids and their generators.
///
/// The ids are those of `a`. What only `b` defines is numbered from `a`'s bound.
pub fn diff(a: &Module, b: &Module, names: [&str; 2]) -> String {
    let mut pairs = Pairs::by_identity([a, b]);
    // Each round has more to go by than the one before.
    for is_loose in [false, false, true, false] {
        pairs.extend_by_alignment([a, b], is_loose);
    }
    let [_, b_to_a] = pairs.0;
    let b = renumbered(b, b_to_a, a.bound);
    // The header keeps its lines, so that those of `a` keep their numbers.
    let b = Module { generator: a.generator, bound: a.bound, ..b };
    let (old, new) = (disassemble(a), disassemble(&b));
    TextDiff::from_lines(&old, &new).unified_diff().header(names[0], names[1]).to_string()
}

/// For each module, its ids that have a counterpart, with the first module's id for the pair.
#[derive(Default)]
struct Pairs([FxHashMap<Id, Id>; 2]);

impl Pairs {
    /// Pairs what is beyond doubt, wherever it stands.
    fn by_identity(modules: [&Module; 2]) -> Self {
        let [a, b] = modules.map(|module| {
            let all = module.instructions.iter().zip(identities(module));
            let certain = all.filter(|(_, identity)| !identity.is_counted);
            certain.filter_map(|(inst, it)| Some((it.hash, inst.id?))).collect::<BTreeMap<_, _>>()
        });
        let mut pairs = Self::default();
        a.iter().filter_map(|(hash, &id)| Some([id, *b.get(hash)?])).for_each(|it| pairs.add(it));
        pairs
    }

    fn is_free(&self, ids: [Id; 2]) -> bool {
        self.0.iter().zip(ids).all(|(paired, id)| !paired.contains_key(&id))
    }

    fn add(&mut self, ids: [Id; 2]) {
        if self.is_free(ids) {
            self.0.iter_mut().zip(ids).for_each(|(paired, id)| _ = paired.insert(id, ids[0]));
        }
    }

    /// Aligns the instructions, with all unpaired ids taken as alike, and pairs the ids that most
    /// often stand in the same place. If `is_loose`, a result is known by its opcode alone.
    fn extend_by_alignment(&mut self, modules: [&Module; 2], is_loose: bool) {
        let [old, new] = [0, 1].map(|side| {
            let of_id = |id| self.0[side].get(&id).map_or(0, |pair| u64::from(pair.0));
            let key = |inst: &Instruction| match inst.id {
                Some(id) if is_loose => mix(inst.op as u64, of_id(id)),
                id => mix(hash(inst, of_id), id.map_or(0, of_id)),
            };
            modules[side].instructions.iter().map(key).collect::<Vec<_>>()
        });
        // Each candidate's votes, and how many were met before it.
        let mut votes: FxHashMap<[Id; 2], (Reverse<usize>, usize)> = FxHashMap::default();
        for op in capture_diff_slices(Algorithm::Myers, &old, &new) {
            let DiffOp::Equal { old_index, new_index, len } = op else { continue };
            let a = &modules[0].instructions[old_index..][..len];
            for (a, b) in a.iter().zip(&modules[1].instructions[new_index..]) {
                let operands = a.operand_ids().zip(b.operand_ids()).filter(|_| !is_loose);
                // A use says more than a definition, which a copy beside it would match as well.
                let uses = operands.chain(a.ty.zip(b.ty)).map(|ids| (ids, 2));
                for ((a, b), weight) in uses.chain(a.id.zip(b.id).map(|ids| (ids, 1))) {
                    if self.is_free([a, b]) {
                        let met = votes.len();
                        votes.entry([a, b]).or_insert((Reverse(0), met)).0.0 += weight;
                    }
                }
            }
        }
        let mut candidates: Vec<_> = votes.into_iter().collect();
        candidates.sort_unstable_by_key(|&(_, rank)| rank);
        candidates.into_iter().for_each(|(ids, _)| self.add(ids));
    }
}
