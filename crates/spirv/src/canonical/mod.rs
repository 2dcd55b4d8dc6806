//! Ids that follow from the structure of a module, and the diff that builds on them.

mod diff;
mod identity;
#[cfg(test)]
mod tests;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::diff::diff;
use self::identity::{identities, mix};
use super::structure::MAX_BOUND;
use super::{Id, Module};

/// Ids are drawn from below this while there is room, so that they stay short.
const FIRST_RANGE: u32 = 10_000;

/// `module` with each id replaced by one that depends only on what it names.
///
/// Modules that are equal up to their ids become identical, and an edit changes few ids but its
/// own. A module with an unknown opcode keeps its ids, since nobody knows where they all are.
pub fn canonical(module: &Module) -> Module {
    let mut taken = FxHashSet::default();
    let mut numbers = FxHashMap::default();
    for (inst, identity) in module.instructions.iter().zip(identities(module)) {
        let Some(id) = inst.id else { continue };
        let draws = (0..10).map(|attempt| {
            let range = (FIRST_RANGE << attempt).min(MAX_BOUND);
            1 + (mix(identity.hash, attempt) % u64::from(range - 1)) as u32
        });
        // Only a module with millions of ids runs out of draws. It is numbered in order.
        let Some(number) = draws.into_iter().find(|&number| taken.insert(number)) else {
            return numbered_in_order(module);
        };
        numbers.insert(id, Id(number));
    }
    let next = numbers.values().map(|id| id.0 + 1).max().unwrap_or(1);
    renumbered(module, numbers, next)
}

/// `module` with its ids counted from 1, in the order in which they are defined.
pub fn numbered_in_order(module: &Module) -> Module {
    renumbered(module, FxHashMap::default(), 1)
}

/// `module` with its ids counted from 1, in the order in which it first mentions them. That is how
/// the assembler numbers names.
pub fn numbered_by_first_mention(mut module: Module) -> Module {
    let mut numbers = FxHashMap::default();
    for id in module.instructions.iter_mut().flat_map(|inst| inst.ids_mut()) {
        let next = Id(numbers.len() as u32 + 1);
        *id = *numbers.entry(*id).or_insert(next);
    }
    Module { bound: numbers.len() as u32 + 1, ..module }
}

/// `module` with new `numbers`. Ids that have none are counted from `next`, as they are defined.
fn renumbered(module: &Module, mut numbers: FxHashMap<Id, Id>, next: u32) -> Module {
    let mut copy = module.clone();
    if module.unknown_opcode().is_some() {
        return copy;
    }
    copy.bound = next;
    let mut number = |id: Id| {
        *numbers.entry(id).or_insert_with(|| {
            copy.bound += 1;
            Id(copy.bound - 1)
        })
    };
    module.instructions.iter().filter_map(|inst| inst.id).for_each(|id| _ = number(id));
    copy.instructions.iter_mut().flat_map(|inst| inst.ids_mut()).for_each(|id| *id = number(*id));
    copy
}
