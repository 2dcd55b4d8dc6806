//! All that adaptation decides about a run of turns. It is stored, so each test can be made again.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use isoshade_choices::Choices;
use isoshade_mutate::trigger::Trigger;
use isoshade_spirv::Feature;
use isoshade_targets::Setup;
use isoshade_tools::Unavailable;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Campaign;
use super::job::Job;
use super::shares::Shares;
use super::state::State;
use super::weights::Weights;
use crate::investigate::Bucket;
use crate::logs::Signature;
use crate::oracle::Verdict;
use crate::store::{Database, Ledger, Notes, Total};

/// The turns of an epoch where tests are counted, and not timed.
const COUNTED_LENGTH: u64 = 500;

/// What is left of a score after such an epoch.
const COUNTED_DECAY: f32 = 0.75;

/// The seconds of each job that a timed epoch is meant to take.
const SECONDS: f64 = 10.0;

/// The fewest and the most turns of a timed epoch. The first has the fewest, and runs on every target.
const TIMED_LENGTHS: (u64, u64) = (4, 4000);

/// The seconds of each job after which half of a score is left.
const HALF_LIFE: f64 = 300.0;

/// A bucket that is not a known bug is steered off once it has this many findings.
const REPEATS: u64 = 3;

/// A bug that comes less than once in this many tests of a target costs less than steering off it, which also
/// keeps its neighbours out of the tests.
const RARITY: u64 = 2000;

/// One variant in this many is not steered.
const UNSTEERED: usize = 32;

/// The name of the note that lists the turns of the epochs that are stored.
pub const INDEX: &str = "epochs";

#[derive(Debug, Serialize, Deserialize)]
pub struct Epoch {
    pub weights: Weights,
    /// How the targets share the time. Without it, each test goes to all of them.
    pub shares: Option<Shares>,
    /// For each target, the triggers that are kept out of its variants.
    steering: Vec<Vec<Trigger>>,
    /// The known bugs that held when it began.
    known: BTreeSet<Signature>,
}

impl Epoch {
    /// The triggers that are kept out of what goes to `targets`.
    pub fn steering(&self, targets: &[usize]) -> Vec<Trigger> {
        let all = targets.iter().filter_map(|&it| self.steering.get(it)).flatten();
        Vec::from_iter(BTreeSet::from_iter(all).into_iter().cloned())
    }

    /// The features of SPIR-V that would bring those in.
    pub fn steered_features(&self, targets: &[usize]) -> Vec<Feature> {
        self.steering(targets).iter().filter_map(Trigger::feature).collect()
    }
}

impl Job<'_> {
    /// Those of `targets` for which the job's test is steered: all, or none.
    pub fn steered<'t>(&self, targets: &'t [usize]) -> &'t [usize] {
        let choices = &mut Choices::seeded("steering", &[self.campaign.plan.seed, self.index()]);
        if choices.chance(1, UNSTEERED) { &[] } else { targets }
    }
}

fn note_name(turns: &Range<u64>) -> String {
    format!("epoch from {}", turns.start)
}

impl Campaign<'_> {
    /// The epoch of `turn`, which begins there if no earlier one has it.
    pub(super) fn epoch(&self, turn: u64) -> Result<Arc<Epoch>, Unavailable> {
        let current = |state: &State| {
            state
                .epoch
                .as_ref()
                .filter(|(turns, _)| turns.contains(&turn))
                .map(|it| Arc::clone(&it.1))
        };
        if let Some(epoch) = current(&self.state()) {
            return Ok(epoch);
        }
        let database = self.database();
        let stored = self.state().epochs.iter().find(|it| it.contains(&turn)).cloned();
        let stored =
            stored.and_then(|turns| Some((database.note(&self.key, &note_name(&turns))?, turns)));
        let (epoch, turns) = stored.map_or_else(|| self.begin_epoch(turn, &database), Ok)?;
        let (epoch, mut state) = (Arc::new(epoch), self.state());
        if state.epochs.last() == Some(&turns) {
            state.epoch = Some((turns, Arc::clone(&epoch)));
        }
        Ok(epoch)
    }

    /// Ends the last epoch of an earlier run where that run has stopped, if the known bugs have changed.
    pub(super) fn heed_known_bugs(&self) {
        let (database, known) = (self.database(), self.known_bugs());
        let State { epochs, ledger, .. } = &mut *self.state();
        if let Some(last) = epochs.last_mut()
            && database
                .note::<Epoch>(&self.key, &note_name(last))
                .is_some_and(|it| it.known != known)
        {
            let ends = ledger
                .done
                .iter()
                .map(|it| it.end)
                .chain(ledger.queue.iter().map(|it| it.turn + 1));
            last.end = ends.max().unwrap_or(0).clamp(last.start, last.end);
        }
    }

    fn known_bugs(&self) -> BTreeSet<Signature> {
        let all = self.buckets.filtered(|it| self.plan.adapts && it.cause.trigger.is_some());
        all.into_iter().map(|it| it.signature).filter(|it| self.is_known(it)).collect()
    }

    /// For each target, the triggers of the bugs that would cost it the most.
    fn steering(&self, ledger: &Ledger, known: &BTreeSet<Signature>) -> Vec<Vec<Trigger>> {
        let (total, failing) =
            (Total::of([ledger]), BTreeSet::from_iter(ledger.retired.values().flatten()));
        let (verdicts, buckets) = (total.verdicts(), self.buckets.by_cause(|_| self.plan.adapts));
        let of_target = |(target, name): (&Arc<Setup>, &String)| {
            let tests: u64 = verdicts.get(&**name).into_iter().flat_map(|it| it.values()).sum();
            let is_costly = |Bucket { signature, cause, .. }: &&Bucket| {
                let findings = total.buckets.get(signature).copied().unwrap_or(0);
                let is_slow = [Verdict::Hang, Verdict::DeviceLost].contains(&signature.verdict());
                let is_common = (known.contains(signature) || findings >= REPEATS)
                    && (findings + 1) * RARITY > tests;
                (is_slow || is_common || failing.contains(signature))
                    && signature.blame().is_some_and(|it| target.has_any_of(it))
                    && cause.languages.are_used_by(&target.target)
            };
            let triggers =
                buckets.iter().filter(is_costly).filter_map(|it| it.cause.trigger.clone());
            triggers.filter(Trigger::can_be_taken_out).collect()
        };
        self.plan.targets.iter().zip(&self.names).map(of_target).collect()
    }

    fn begin_epoch(
        &self,
        turn: u64,
        database: &Database,
    ) -> Result<(Epoch, Range<u64>), Unavailable> {
        let (plan, known, mut state) = (self.plan, self.known_bugs(), self.state());
        // Another job may have taken an earlier turn, and not yet have asked for its epoch.
        let start = state.epochs.last().map_or(0, |it| it.end).min(turn);
        let steering = self.steering(&state.ledger, &known);
        let shares = plan.is_timed().then(|| state.costs.shares(&plan.targets)).flatten();
        let length = match &shares {
            _ if !plan.adapts => u64::MAX,
            _ if !plan.is_timed() => COUNTED_LENGTH,
            None => TIMED_LENGTHS.0,
            Some(it) => ((SECONDS * plan.jobs as f64 / it.seconds_per_test) as u64)
                .min(start)
                .clamp(TIMED_LENGTHS.0, TIMED_LENGTHS.1),
        };
        let seconds = std::mem::take(&mut state.epoch_time).as_secs_f64() / plan.jobs as f64;
        let decay =
            if plan.is_timed() { 0.5f64.powf(seconds / HALF_LIFE) as f32 } else { COUNTED_DECAY };
        state.costs.fade(decay);
        let weights = state.yields.end_epoch(decay);
        let epoch = Epoch { weights, shares, steering, known };
        let turns = start..start.saturating_add(length).max(turn + 1);

        let State { epochs, ledger, .. } = &mut *state;
        let is_spent = |turns: &mut Range<u64>| {
            ledger.done.gaps(turns).next().is_none()
                && ledger.queue.iter().all(|it| !turns.contains(&it.turn))
        };
        let spent = Vec::from_iter(epochs.extract_if(.., is_spent).map(|it| note_name(&it)));
        epochs.push(turns.clone());
        drop(state);
        let name = note_name(&turns);
        self.save_to(database, Notes::from([(name.clone(), json!(epoch).to_string())]))?;
        database
            .remove_notes(&self.key, &Vec::from_iter(spent.into_iter().filter(|it| *it != name)))?;
        Ok((epoch, turns))
    }
}
