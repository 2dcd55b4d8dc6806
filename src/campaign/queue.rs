//! Choosing the next failure from the queue, and reducing it while the tests go on.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use isoshade_judge::Case;

use super::Campaign;
use super::epoch::Epoch;
use super::job::Job;
use super::state::State;
use super::test::Test;
use crate::investigate::{Adjustment, Conclusion, Failure, Finding, Investigator, Observer};
use crate::logs::Signature;
use crate::oracle::{NoVerdict, Verdict};
use crate::store::{self, Activity, Stage, Total, Waiting};

/// The most failures with one verdict and blame that get a report before their cause is known.
const MAX_REPORTED: usize = 3;

/// The most that wait unconfirmed behind those. Further ones are only counted.
const MAX_UNCONFIRMED: usize = 64;

/// The most confirmed failures that stay in memory, so that their reduction need not confirm them again.
const MAX_KEPT: usize = 16;

/// One job in this many may reduce while there are tests to run.
const JOBS_PER_REDUCTION: usize = 3;

/// A reduction is expected to cost as much as this many tests of its target.
const TESTS_PER_REDUCTION: f32 = 50.0;

/// A hang's is expected to cost this many times more.
const HANG_COST: f32 = 20.0;

/// A reduction gives way to that of another target's failure which is this many times more promising.
const PRECEDENCE: f32 = 4.0;

/// The most reductions of one job that have given way at once.
const MAX_PAUSED: usize = 4;

/// A reduction goes on for this long before it asks whose turn it is.
const SLICE: Duration = Duration::from_millis(200);

/// The runs that a test from the queue gets to fail in again, and those that a flaky one gets.
const CHANCES: [usize; 2] = [2, 12];

/// What this run knows of the queue beside what is stored.
#[derive(Default)]
pub struct Desk {
    /// What is being reduced.
    pub taken: Vec<Waiting>,
    kept: VecDeque<Kept>,
    /// By verdict and blame: how many failures without a cause were reduced, and how many of those were new.
    record: BTreeMap<Signature, (f32, f32)>,
    /// The seconds that the failures of each target have had.
    seconds: BTreeMap<String, f32>,
}

struct Kept {
    waiting: Waiting,
    failure: Failure,
    /// If the variant was adjusted: whether its triggers were rewritten, and the seed of its inputs.
    adjustment: Option<(bool, Option<u64>)>,
}

impl Desk {
    pub fn keep(
        &mut self,
        waiting: &Waiting,
        (failure, adjustment): (Failure, Option<Adjustment>),
    ) {
        let adjustment = adjustment.map(|it| (!it.triggers.is_empty(), it.inputs));
        self.kept.truncate(MAX_KEPT - 1);
        self.kept.push_front(Kept { waiting: waiting.clone(), failure, adjustment });
    }

    fn take<'t>(
        &mut self,
        waiting: &Waiting,
        test: &'t Test,
    ) -> Option<(Failure, Option<Adjustment<'t>>)> {
        let at = self.kept.iter().position(|it| it.waiting.is_same(waiting))?;
        let Kept { failure, adjustment, .. } = self.kept.remove(at)?;
        let adjusted = |(is_rewritten, inputs)| {
            if is_rewritten {
                test.adjustment(inputs)
            } else {
                Adjustment { triggers: &[], inputs }
            }
        };
        Some((failure, adjustment.map(adjusted)))
    }
}

/// The verdict and the blame of a signature.
fn class(signature: &Signature) -> Signature {
    signature.caused_by(String::new())
}

/// Has a reduction go on from the smallest case of an earlier run.
struct Earlier(Option<Case>);

impl Observer for Earlier {
    fn begins(&mut self, _: &Finding) -> Result<Option<Case>, NoVerdict> {
        Ok(self.0.take())
    }
}

impl Campaign<'_> {
    /// Whether a failure that says nothing of its cause must wait before anything is done about it. The
    /// first of its verdict and blame never must.
    pub(super) fn is_crowded(&self, symptom: &Signature) -> bool {
        let reported = self.count_waiting(Stage::Reported, symptom);
        let has_bucket =
            || !self.buckets.filtered(|it| class(&it.signature) == class(symptom)).is_empty();
        let may_look = self.state().budget.may_look();
        self.plan.is_timed()
            && (reported >= MAX_REPORTED || !may_look && (reported > 0 || has_bucket()))
    }

    pub(super) fn has_room_for(&self, symptom: &Signature) -> bool {
        !self.plan.is_timed() || self.count_waiting(Stage::Unconfirmed, symptom) < MAX_UNCONFIRMED
    }

    fn count_waiting(&self, stage: Stage, symptom: &Signature) -> usize {
        let is_alike = |it: &&Waiting| {
            it.stage == stage && class(&it.signature) == class(symptom) && it.signature.is_weak()
        };
        self.state().ledger.queue.iter().filter(is_alike).count()
    }

    /// Takes the likeliest new cause from the queue, if it is reduction's turn.
    pub(super) fn take_waiting(&self) -> Option<Waiting> {
        let mut state = self.state();
        let next = self.next_waiting(&state)?.clone();
        state.desk.taken.push(next.clone());
        Some(next)
    }

    pub(super) fn can_take_waiting(&self) -> bool {
        self.next_waiting(&self.state()).is_some()
    }

    fn next_waiting<'s>(&self, state: &'s State) -> Option<&'s Waiting> {
        let State { desk, budget, .. } = state;
        let is_shared = self.plan.is_timed() && self.has_tests(state);
        let has_place = desk.taken.len() < self.plan.jobs.div_ceil(JOBS_PER_REDUCTION);
        if is_shared && !(has_place && budget.may_reduce()) {
            return None;
        }
        let is_open = |it: &Waiting| {
            (it.stage != Stage::Sampled || budget.may_sample() || !is_shared)
                && desk.taken.iter().all(|taken| !taken.is_same(it))
        };
        self.most_promising(state, is_open).map(|(_, it)| it)
    }

    /// Of those that are as promising, the oldest is taken.
    fn most_promising<'s>(
        &self,
        state: &'s State,
        is_open: impl Fn(&Waiting) -> bool,
    ) -> Option<(f32, &'s Waiting)> {
        // Failures of one stage, signature and target are all as promising.
        let mut seen = BTreeSet::new();
        let open = state.ledger.queue.iter().filter(|it| is_open(it));
        let firsts = Vec::from_iter(
            open.filter(|it| seen.insert((it.stage as u8, &it.signature, &it.target))),
        );
        let ranked = firsts.into_iter().rev().map(|it| (self.promise(it, state), it));
        ranked.max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The chance that reducing a failure shows a new cause, for each second that its target's failures will
    /// then have had. So a target that is quick to fail keeps no other waiting.
    fn promise(&self, Waiting { stage, signature, target, .. }: &Waiting, state: &State) -> f32 {
        let (reduced, new) = state.desk.record.get(&class(signature)).copied().unwrap_or_default();
        let lately = (new + 1.0) / (reduced + 1.0);
        let chance = match (stage, self.buckets.get(signature)) {
            (Stage::Sampled, _) => return 0.0,
            // Its witness stands in for a reduction.
            (_, Some(bucket)) if bucket.witness.is_some() => return f32::MAX,
            (Stage::Reported, Some(_)) if self.is_known(signature) => 0.1,
            // Its message is new, so only its small case and its trigger are still to come.
            (Stage::Reported, Some(_)) => 0.25,
            (Stage::Reported, None) => lately,
            (Stage::Unconfirmed, _) => lately / 4.0,
        };
        let seconds = self.target_named(target).and_then(|it| state.costs.seconds_per_test(it));
        let had = state.desk.seconds.get(target).copied().unwrap_or(0.0);
        let worth = if signature.verdict() == Verdict::Mismatch { 2.0 } else { 1.0 };
        let tests = TESTS_PER_REDUCTION
            * if signature.verdict() == Verdict::Hang { HANG_COST } else { 1.0 };
        worth * chance / seconds.filter(|_| self.plan.is_timed()).map_or(1.0, |it| had + tests * it)
    }

    fn target_named(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|it| it == name)
    }

    /// Investigates a failure that was taken from the queue. If that is stopped, the failure stays there.
    pub(super) fn settle(&self, waiting: &Waiting) -> Result<(), NoVerdict> {
        let (epoch, mut job) = (self.epoch(waiting.turn)?, Job::new(self, waiting.turn));
        let result = job.catching(|job| job.reproduce(&epoch, waiting));
        job.enter_counts();
        let bucket = result?.flatten();

        let mut state = self.state();
        state.desk.taken.retain(|it| !it.is_same(waiting));
        state.ledger.resolve(waiting, bucket.as_ref());
        bucket.iter().for_each(|it| state.date(it, waiting.seen));
        let own = &waiting.signature;
        // Its cause has another signature, so nothing is counted under its unreduced report.
        let is_superseded = waiting.stage == Stage::Reported
            && !Total::of([&state.ledger]).buckets.contains_key(own);
        drop(state);
        if waiting.stage == Stage::Reported {
            self.buckets.release(own);
        }
        if is_superseded && !self.store.has_report(own) {
            // The store must never count a report that is not there.
            self.save()?;
            self.store.remove_folder(&self.store.report(own))?;
        }
        Ok(())
    }

    /// Runs tests and more promising reductions, until it is the turn of `paused` again.
    fn give_way(&self, paused: &Waiting) -> Result<(), NoVerdict> {
        while self.plan.is_timed() && !self.is_over_by(Duration::ZERO) {
            let may_reduce = self.state().budget.may_reduce();
            if !may_reduce && self.run_next_test()? {
                continue;
            }
            let Some(next) = self.take_before(paused) else { break };
            self.settle(&next)?;
        }
        Ok(())
    }

    /// Takes a failure from the queue that should not wait for the end of the reduction of `paused`.
    fn take_before(&self, paused: &Waiting) -> Option<Waiting> {
        let mut state = self.state();
        let taken = &state.desk.taken;
        (taken.len() <= MAX_PAUSED * self.plan.jobs.div_ceil(JOBS_PER_REDUCTION)).then_some(())?;
        let is_other = |it: &Waiting| {
            it.stage != Stage::Sampled && taken.iter().all(|own| own.target != it.target)
        };
        let (promise, next) = self.most_promising(&state, is_other)?;
        let next = (promise / PRECEDENCE > self.promise(paused, &state)).then(|| next.clone())?;
        state.desk.taken.push(next.clone());
        Some(next)
    }
}

impl Job<'_> {
    /// Makes the test of `waiting` again, and gives the bucket of its failure if that comes back.
    fn reproduce(
        &mut self,
        epoch: &Epoch,
        waiting: &Waiting,
    ) -> Result<Option<Signature>, NoVerdict> {
        let campaign = self.campaign;
        let Some(target) = campaign.target_named(&waiting.target) else { return Ok(None) };
        let chances = 0..CHANCES[usize::from(waiting.signature.verdict() == Verdict::Flaky)];
        let kept = |test| campaign.state().desk.take(waiting, test);
        let (made, reference);
        let (test, failure) = if let Some((source, name)) = &waiting.reference {
            let entries = campaign.pool.get(*source, |line| campaign.progress.say(line));
            let Some(entry) =
                entries.iter().find(|it| [it.key(), it.rewritten_key()].contains(name))
            else {
                return Ok(None);
            };
            (self.test.reference, self.test.is_reference) = (name.clone(), true);
            reference = self.reference_test(epoch, entry, target);
            let rewritten = (*name != entry.key()).then(|| reference.rewritten()).flatten();
            let mut failure = Ok(kept(&reference));
            for _ in chances {
                if matches!(failure, Ok(None)) {
                    let run = self.run_reference(
                        rewritten.as_ref().unwrap_or(&entry.prepared.case),
                        (*source, target),
                    );
                    let adjustment = rewritten.as_ref().map(|_| reference.adjustment(None));
                    let failing = |it: Box<Failure>| {
                        it.assessment.verdict.is_failure().then_some((*it, adjustment))
                    };
                    failure = run.map(|it| it.err().and_then(failing));
                }
            }
            (&reference, failure)
        } else {
            let Some(again) = self.make_test(epoch)? else { return Ok(None) };
            made = again;
            let mut failure = Ok(kept(&made.test));
            for _ in chances {
                if matches!(failure, Ok(None)) {
                    failure = made
                        .steered()
                        .and_then(|it| Ok(self.run_variant(epoch, &it, target)?.failure));
                }
            }
            (&made.test, failure)
        };
        let result = failure.and_then(|it| {
            it.map(|it| self.investigate_to_report((test, target), waiting, it)).transpose()
        });
        Ok(self.recording_self_check(test, result)?.flatten().flatten())
    }

    fn spent_on_failure_of(&mut self, target: &str, activity: Activity) {
        let seconds = self.spent_on(activity);
        *self.campaign.state().desk.seconds.entry(target.to_owned()).or_default() += seconds;
    }

    fn investigate_to_report(
        &mut self,
        (test, target): (&Test, usize),
        waiting: &Waiting,
        (failure, adjustment): (Failure, Option<Adjustment>),
    ) -> Result<Option<Signature>, NoVerdict> {
        let (campaign, own) = (self.campaign, &waiting.signature);
        let is_old = waiting.stage == Stage::Sampled || campaign.is_old(own);
        let activity = if is_old { Activity::Known } else { Activity::Reducing };
        let is_resumed =
            campaign.state().journal.runs.last().is_some_and(|it| waiting.seen < it.after);
        let earlier = (is_resumed && waiting.stage == Stage::Reported)
            .then(|| store::script(&campaign.store.report(own)));
        let mut earlier = Earlier(earlier.and_then(Result::ok));
        campaign.investigator().run_described(&failure, &campaign.plan.targets[target])?;
        self.spent_on(Activity::Known);

        let (id, job) = (self.test.clone(), Mutex::new(&mut *self));
        let between_runs = || {
            let mut job = job.lock().unwrap_or_else(PoisonError::into_inner);
            if job.clock.elapsed() < SLICE {
                return Ok(());
            }
            job.spent_on_failure_of(&waiting.target, activity.clone());
            job.enter_counts();
            let result = campaign.give_way(waiting);
            job.clock = Instant::now();
            result
        };
        let investigator = Investigator {
            expected: test.expected(target),
            test: Some(&id),
            doubts: waiting.stage == Stage::Sampled,
            between_runs: &between_runs,
            is_stopped: &|| campaign.is_out_of_time(),
            others: &|| campaign.others().to_vec(),
            ..campaign.investigator()
        };
        let conclusion =
            investigator.investigate(failure, Some(test.origin(adjustment)), &mut earlier);
        self.spent_on_failure_of(&waiting.target, activity);

        let mut conclusion = conclusion?;
        if let Conclusion::New(finding) = &mut conclusion {
            if finding.is_cut_short && campaign.is_out_of_time() {
                if waiting.stage == Stage::Reported {
                    finding.signature.clone_from(own);
                    self.write_report(test, finding)?;
                }
                return Err(NoVerdict::Stopped);
            }
            // A reduction that has had all its runs gets no more in the next run.
            finding.is_cut_short = false;
        }
        if own.is_weak() {
            let mut state = campaign.state();
            let (reduced, new) = state.desk.record.entry(class(own)).or_default();
            (*reduced, *new) =
                (*reduced + 1.0, *new + f32::from(matches!(conclusion, Conclusion::New(_))));
        }
        self.conclude(test, target, &conclusion)?;
        Ok(conclusion.signature().cloned())
    }
}
