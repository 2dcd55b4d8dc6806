//! A hash for each instruction that tells it from the module's others, with no regard to ids and
//! with as little regard to the rest of the module as will do.

use rustc_hash::FxHashMap;

use crate::{Id, Instruction, Module, Op, Operand};

/// What tells an instruction from the others.
#[derive(Clone, Copy, Debug)]
pub struct Identity {
    pub hash: u64,
    /// Whether it took a count of like instructions, which an edit elsewhere may shift.
    pub is_counted: bool,
}

/// Adds `value` to a hash. Canonical ids must be the same everywhere, which the hashers of the
/// libraries do not promise. The constants are SplitMix64's.
pub fn mix(hash: u64, value: u64) -> u64 {
    let x = (hash.rotate_left(23) ^ value).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// The hash of all of `inst` but its result, with `of_id` for each id.
pub fn hash(inst: &Instruction, of_id: impl Fn(Id) -> u64) -> u64 {
    let operands = inst.operands.iter().map(|operand| match *operand {
        Operand::Id(id) => of_id(id),
        Operand::Word(word) => word.into(),
    });
    inst.ty.map(&of_id).into_iter().chain(operands).fold(inst.op as u64, mix)
}

/// The identity of each instruction.
pub fn identities(module: &Module) -> Vec<Identity> {
    let all = &module.instructions;
    let mut hashes = shallow_hashes(all, &declarations(all));
    let defined_at: FxHashMap<Id, usize> =
        all.iter().enumerate().filter_map(|(at, inst)| Some((inst.id?, at))).collect();
    let inputs = |at: usize| all[at].operand_ids().filter_map(|id| defined_at.get(&id).copied());
    // Names and decorations come before all definitions, and are no users.
    let mut first_user = vec![None; all.len()];
    for user in (0..all.len()).rev() {
        inputs(user).filter(|&at| at < user).for_each(|at| first_user[at] = Some(user));
    }
    let user = |at: usize| match all[at].op {
        Op::Label => Some(at + 1).filter(|&next| next < all.len()),
        _ => first_user[at],
    };
    // Those that look alike are told apart by what they are made from, and then by what uses them.
    refine(&mut hashes, inputs);
    refine(&mut hashes, |at| user(at).into_iter());
    let (counts, mut counter) = (counts(&hashes), Counter::default());
    let identity =
        |&hash: &u64| Identity { hash: counter.distinct(hash), is_counted: counts[&hash] > 1 };
    hashes.iter().map(identity).collect()
}

/// Distinct hashes for what is outside blocks, and for variables. Names and decorations count.
fn declarations(all: &[Instruction]) -> FxHashMap<Id, u64> {
    let mut marks: FxHashMap<Id, u64> = FxHashMap::default();
    let (mut hashes, mut counter) = (FxHashMap::default(), Counter::default());

    let mut function = None;
    for inst in all {
        let Some(id) = inst.id else {
            let is_mark = matches!(inst.op, Op::Name | Op::EntryPoint) || inst.op.is_annotation();
            if let Some(target) = inst.operand_ids().next().filter(|_| is_mark) {
                let mark = marks.entry(target).or_default();
                let words = inst.operands.iter().filter(|it| it.id().is_none());
                *mark =
                    mark.wrapping_add(words.map(|it| it.word().into()).fold(inst.op as u64, mix));
            }
            continue;
        };
        let scope = match (inst.op, function) {
            (Op::Function, _) | (_, None) => 0,
            (Op::FunctionParameter | Op::Variable, Some(function)) => function,
            _ => continue,
        };
        let own = hash(inst, |id| hashes.get(&id).copied().unwrap_or(0));
        let mark = marks.get(&id).copied().unwrap_or(0);
        let own = counter.distinct(mix(mix(own, scope), mark));
        hashes.insert(id, own);
        function = if inst.op == Op::Function { Some(own) } else { function };
    }
    hashes
}

/// For each instruction, a hash of itself, its function and the declarations that it uses.
fn shallow_hashes(all: &[Instruction], declared: &FxHashMap<Id, u64>) -> Vec<u64> {
    let of_id = |id| declared.get(&id).copied().unwrap_or(0);
    let mut function = 0;
    let shallow = |inst: &Instruction| match inst.id.and_then(|id| declared.get(&id)) {
        Some(&own) => {
            function = if inst.op == Op::Function { own } else { function };
            own
        }
        None => mix(hash(inst, of_id), function),
    };
    all.iter().map(shallow).collect()
}

/// Adds, to each hash that occurs more than once, those of some related instructions.
fn refine<I: Iterator<Item = usize>>(hashes: &mut [u64], related: impl Fn(usize) -> I) {
    let (counts, before) = (counts(hashes), hashes.to_vec());
    for (at, hash) in hashes.iter_mut().enumerate().filter(|(_, hash)| counts[hash] > 1) {
        *hash = related(at).map(|other| before[other]).fold(mix(*hash, 0), mix);
    }
}

fn counts(hashes: &[u64]) -> FxHashMap<u64, usize> {
    let mut counts = FxHashMap::with_capacity_and_hasher(hashes.len(), Default::default());
    hashes.iter().for_each(|&hash| *counts.entry(hash).or_default() += 1);
    counts
}

/// Tells equal hashes apart by how many came before.
#[derive(Default)]
struct Counter(FxHashMap<u64, u64>);

impl Counter {
    fn distinct(&mut self, hash: u64) -> u64 {
        let count = self.0.entry(hash).or_default();
        *count += 1;
        mix(hash, *count)
    }
}
