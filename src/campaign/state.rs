//! What the jobs of a campaign change, and its saving.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::Campaign;
use super::weights::{EPOCH, Weights, Yields};
use crate::store::{Count, Counts, Database, Ledger, Notes};
use isoshade_tools::Unavailable;

/// The most reasons for which a target is counted as not taking a test. Others count as one.
const MAX_REASONS: usize = 40;

pub struct State {
    pub ledger: Ledger,
    pub yields: Yields,
    /// The targets that have failed something in this run.
    pub failed_targets: BTreeSet<String>,
    /// What is being reduced, by turn.
    pub reducing: BTreeMap<u64, String>,
    /// Whether a job has found no reference left to transform.
    pub ran_dry: bool,
    /// No turn before this one is left to take.
    next_turn: u64,
    epoch: Option<(u64, Arc<Weights>)>,
    /// The time up to which this run has been entered in the ledger.
    clock: Duration,
}

impl State {
    /// Goes on with the part `key`, which has `ledger`.
    pub fn resume(database: &Database, key: &str, ledger: Ledger) -> Self {
        Self {
            ledger,
            yields: database.note(key, "yields").unwrap_or_default(),
            failed_targets: BTreeSet::new(),
            reducing: BTreeMap::new(),
            ran_dry: false,
            next_turn: 0,
            epoch: None,
            clock: Duration::ZERO,
        }
    }

    /// Enters a test that is done.
    pub fn enter(&mut self, turn: u64, counts: Counts) {
        let known = &self.ledger.counts;
        let capped = |(what, count): (Count, u64)| match &what {
            Count::Unsupported { target, .. } if !known.contains_key(&what) => {
                let is_its = |it: &&Count| matches!(it, Count::Unsupported { target: its, .. } if its == target);
                let other =
                    Count::Unsupported { target: target.clone(), reason: "other".to_owned() };
                (
                    if known.keys().filter(is_its).count() < MAX_REASONS { what } else { other },
                    count,
                )
            }
            _ => (what, count),
        };
        let counts = counts.into_iter().map(capped).collect();
        self.ledger.enter(turn, counts);
    }

    /// Enters that this run has lasted `elapsed`.
    pub fn pass_time(&mut self, elapsed: Duration) {
        let passed = elapsed.saturating_sub(std::mem::replace(&mut self.clock, elapsed));
        self.ledger.elapsed += passed;
        self.ledger.interrupted += passed;
    }
}

impl Campaign<'_> {
    /// A turn that is neither done nor taken, with its weights; unless the plan has no more.
    pub(super) fn take_turn(&self) -> Result<Option<(u64, Arc<Weights>)>, Unavailable> {
        let mut state = self.state();
        let turn = state.ledger.done.get(&state.next_turn).map_or(state.next_turn, |done| done.end);
        if self.plan.turns().is_some_and(|turns| turn >= turns) {
            return Ok(None);
        }
        state.next_turn = turn + 1;
        let epoch = if self.plan.adapts { turn / EPOCH } else { 0 };
        if let Some((_, weights)) = state.epoch.as_ref().filter(|(number, _)| *number == epoch) {
            return Ok(Some((turn, Arc::clone(weights))));
        }
        drop(state);
        let (database, name) = (self.database(), format!("epoch {epoch}"));
        let weights = Arc::new(match database.note(&self.key, &name) {
            Some(weights) => weights,
            None => {
                let weights = self.state().yields.end_epoch();
                self.save_to(&database, Notes::from([(name, json!(weights).to_string())]))?;
                weights
            }
        });
        self.state().epoch = Some((epoch, Arc::clone(&weights)));
        Ok(Some((turn, weights)))
    }

    /// Writes the state to the store. Jobs go on meanwhile.
    pub(super) fn save(&self) -> Result<(), Unavailable> {
        self.save_to(&self.database(), Notes::new())
    }

    fn save_to(&self, database: &Database, mut notes: Notes) -> Result<(), Unavailable> {
        let mut state = self.state();
        state.ledger.mark_time();
        notes.insert("yields".to_owned(), json!(state.yields).to_string());
        let ledger = state.ledger.clone();
        drop(state);
        database.update(&self.key, &ledger, &notes)
    }
}
