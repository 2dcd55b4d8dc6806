//! What the jobs of a campaign change, and its saving.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::budget::Budget;
use super::epoch::{self, Epoch};
use super::queue::Desk;
use super::shares::Costs;
use super::weights::{Ingredient, Yields};
use super::{Campaign, Plan};
use crate::logs::Signature;
use crate::report;
use crate::store::{Count, Counts, Database, Journal, Ledger, Notes, Run, Waiting};
use isoshade_tools::Unavailable;

/// The most reasons for which a target is counted as not taking a test. Others count as one.
const MAX_REASONS: usize = 40;

pub struct State {
    pub ledger: Ledger,
    /// Its remarks are those that are not yet saved.
    pub journal: Journal,
    pub yields: Yields,
    pub costs: Costs,
    pub budget: Budget,
    pub desk: Desk,
    /// The targets that have failed something in this run.
    pub failed_targets: BTreeSet<String>,
    /// Whether a job has found no reference left to transform.
    pub ran_dry: bool,
    /// The turns of each epoch that is stored, in their order.
    pub epochs: Vec<Range<u64>>,
    /// The last of those.
    pub epoch: Option<(Range<u64>, Arc<Epoch>)>,
    /// The time that jobs have spent since it began.
    pub epoch_time: Duration,
    /// What no test has had that a target took, with the names that the journal has.
    unreached: BTreeMap<Ingredient, String>,
    /// No turn before this one is left to take.
    next_turn: u64,
    /// The time up to which this run has been entered in the ledger.
    clock: Duration,
}

impl State {
    /// Goes on with the part `key`, which has `ledger`.
    pub fn resume(plan: &Plan, database: &Database, key: &str, ledger: Ledger) -> Self {
        let mut journal = Journal { remarks: BTreeMap::new(), ..Journal::read(database, key) };
        journal.runs.push(Run::starting(ledger.elapsed));
        let named = plan.ingredients().filter_map(|it| Some((it, it.name()?)));
        let is_unreached =
            |name: &String| journal.unreached.as_ref().is_none_or(|it| it.contains(name));
        Self {
            ledger,
            unreached: named.filter(|(_, name)| is_unreached(name)).collect(),
            journal,
            yields: database.note(key, "yields").unwrap_or_default(),
            costs: database.note(key, "costs").unwrap_or_default(),
            budget: Budget::default(),
            desk: Desk::default(),
            failed_targets: BTreeSet::new(),
            ran_dry: false,
            epochs: database.note(key, epoch::INDEX).unwrap_or_default(),
            epoch: None,
            epoch_time: Duration::ZERO,
            next_turn: 0,
            clock: Duration::ZERO,
        }
    }

    /// The first turn that is neither done nor taken.
    pub fn next_turn(&self) -> u64 {
        self.ledger.done.get(&self.next_turn).map_or(self.next_turn, |done| done.end)
    }

    /// Takes that turn.
    pub fn take_turn(&mut self) -> u64 {
        self.next_turn = self.next_turn() + 1;
        self.next_turn - 1
    }

    /// Enters a test that is done, and those of its failures that are to wait.
    pub fn enter(&mut self, turn: u64, counts: Counts, waiting: Vec<Waiting>) {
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
        self.ledger.queue.extend(waiting);
    }

    /// Enters that a target has taken a test that has these.
    pub fn reach(&mut self, ingredients: impl IntoIterator<Item = Ingredient>) {
        ingredients.into_iter().for_each(|it| _ = self.unreached.remove(&it));
    }

    /// Dates `bucket` by a finding that was `seen` after so many seconds, unless it has an earlier date.
    /// A bucket that gets its name in this run is of this run.
    pub fn date(&mut self, bucket: &Signature, seen: f64) {
        let seen = self.journal.runs.last().map_or(seen, |run| seen.max(run.after));
        let first = self.ledger.first_seen.entry(bucket.clone()).or_insert(seen);
        *first = first.min(seen);
    }

    /// Enters that this run has lasted `elapsed`.
    pub fn pass_time(&mut self, elapsed: Duration) {
        let passed = elapsed.saturating_sub(std::mem::replace(&mut self.clock, elapsed));
        self.ledger.elapsed += passed;
        self.ledger.interrupted += passed;
    }
}

impl Campaign<'_> {
    /// Writes the state to the store. Jobs go on meanwhile.
    pub(super) fn save(&self) -> Result<(), Unavailable> {
        self.keep_suspects()?;
        self.save_to(&self.database(), Notes::new())
    }

    /// Keeps the first scene of each test during which a connection has dropped.
    fn keep_suspects(&self) -> Result<(), Unavailable> {
        for flight in self.testers.take_suspects() {
            let test = self.plan.shard.test(flight.test.turn);
            let folder = self.store.suspect(self.plan.seed, test);
            if !folder.exists() {
                self.store
                    .add_folder(&folder, &report::suspect(&flight, "The connection dropped"))?;
                self.state().ledger.add([(Count::Suspects, 1)].into());
                self.progress
                    .say(&format!("a connection dropped in test {test}: {}", folder.display()));
            }
        }
        Ok(())
    }

    /// The same, with further `notes`.
    pub(super) fn save_to(&self, database: &Database, mut notes: Notes) -> Result<(), Unavailable> {
        let (remarks, mut state) = (self.pool.take_remarks(), self.state());
        state.ledger.mark_time();
        state.journal.unreached = Some(state.unreached.values().cloned().collect());
        state.journal.remarks.extend(remarks);
        notes.extend(state.journal.take_notes());
        let learnt = [
            ("yields", json!(state.yields)),
            ("costs", json!(state.costs)),
            (epoch::INDEX, json!(state.epochs)),
        ];
        notes.extend(learnt.map(|(name, it)| (name.to_owned(), it.to_string())));
        let ledger = state.ledger.clone();
        drop(state);
        database.update(&self.key, &ledger, &notes)
    }
}
