//! What is certain of one shader on one scene's inputs.

use std::collections::{BTreeMap, BTreeSet};

use isoshade_spirv::Id;

/// The values that one scalar has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    Nothing,
    /// Exactly these bits, every time.
    Only(u64),
    /// More than one, or one that is not exact or not defined.
    Several,
}

impl Seen {
    /// Adds values: the bits of each, if they are certain.
    pub fn observe(&mut self, mut values: impl Iterator<Item = Option<u64>>) {
        while *self != Self::Several
            && let Some(bits) = values.next()
        {
            *self = self.with(bits.map_or(Self::Several, Self::Only));
        }
    }

    /// The values of both.
    pub fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, seen) | (seen, Self::Nothing) => seen,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}

/// What is certain of one shader on one scene's inputs, on any correct driver.
///
/// Helper invocations count, and so does all that lies behind a branch too close to call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// The labels of the blocks that never run.
    pub dead_blocks: BTreeSet<Id>,
    /// The scalars and vectors computed in functions that are defined, exact, and the same every
    /// time, each with the bits of its components. A boolean is 0 or 1. Each is computed at least
    /// once.
    pub constants: BTreeMap<Id, Vec<u64>>,
}

impl Profile {
    pub(super) fn new(dead_blocks: BTreeSet<Id>, seen: &BTreeMap<Id, Vec<Seen>>) -> Self {
        let bits = |seen: &Seen| if let Seen::Only(bits) = seen { Some(*bits) } else { None };
        let constants = seen
            .iter()
            .filter_map(|(&id, all)| Some((id, all.iter().map(bits).collect::<Option<_>>()?)));
        Self { dead_blocks, constants: constants.collect() }
    }
}
