//! One of the loops that make and run tests side by side.

use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Campaign;
use super::finding::Fate;
use super::pool::{Entry, Standing};
use super::weights::{Ingredient, Weights};
use crate::oracle::{Assessment, Case, Deferred, Halt, Signature, Validation, Verdict};
use crate::report;
use crate::store::{Activity, Count, Counts, Errand, Files, Shelf};
use crate::triage::{Failure, NagaSeats, Run, Seat};
use isoshade_choices::Choices;
use isoshade_mutate::generate::{Avoid, Settings};
use isoshade_mutate::transform::{Recipe, Transformation};
use isoshade_scene::{Outputs, ShaderId};
use isoshade_spirv::Binary;
use isoshade_targets::{Executor, Setup, Target, Unavailable};

/// One test in this many is judged and validated whatever its verdict.
const VALIDATION_SAMPLE: usize = 15;

/// The most self-check failures that are saved, and the most unconfirmed ones. All are counted.
pub const MAX_SAVED: usize = 20;

/// A thread's own workers, one for each target, and the test that it is on.
pub struct Job<'c> {
    pub campaign: &'c Campaign<'c>,
    pub seats: Vec<Seat>,
    pub naga: NagaSeats,
    /// What each target is known not to take.
    avoided: Vec<Avoid>,
    /// Whether each takes all that its device does.
    free: Vec<bool>,
    /// What the test is run for.
    pub errand: Errand,
    /// Its counts, which enter the ledger when it is done.
    counts: Counts,
    /// Whether a reduction in it was stopped, so that it is not done.
    pub is_cut_short: bool,
    /// Up to when its time has been counted.
    clock: Instant,
}

/// A reference, or a variant of it.
#[derive(Clone, Copy)]
pub struct Test<'t> {
    pub entry: &'t Entry,
    pub shader: ShaderId,
    pub transformations: &'t [Transformation],
}

impl<'c> Job<'c> {
    pub fn new(campaign: &'c Campaign<'c>) -> Self {
        let seats = campaign.plan.targets.iter().map(|it| campaign.machine.seat(Arc::clone(it)));
        Self {
            campaign,
            seats: seats.collect(),
            naga: NagaSeats::default(),
            avoided: campaign.plan.targets.iter().map(|it| it.avoid()).collect(),
            free: campaign
                .plan
                .targets
                .iter()
                .map(|it| it.target.avoid() == Avoid::default())
                .collect(),
            errand: Errand { part: campaign.key.clone(), ..Errand::default() },
            counts: Counts::new(),
            is_cut_short: false,
            clock: Instant::now(),
        }
    }

    pub fn run(&mut self) -> Result<(), Unavailable> {
        let campaign = self.campaign;
        while !campaign.is_over_by(Duration::ZERO) {
            let Some((turn, weights)) = campaign.take_turn()? else { break };
            self.errand.turn = turn;
            let ran = panic::catch_unwind(AssertUnwindSafe(|| self.test(&weights)));
            let ran = ran.unwrap_or_else(|_| {
                // The panic's message is on standard error already.
                let why =
                    format!("it panicked in test {} of seed {}", self.index(), campaign.plan.seed);
                let files = || vec![("why.txt".to_owned(), why.clone().into())];
                self.count_self_check(&why, files).map(|()| true)
            })?;
            let mut state = campaign.state();
            state.reducing.remove(&turn);
            if !ran || self.is_cut_short {
                if !campaign.is_out_of_time() {
                    // What it has counted is of references that are now retired.
                    state.ledger.add(std::mem::take(&mut self.counts));
                    state.ran_dry = true;
                }
                break;
            }
            state.enter(turn, std::mem::take(&mut self.counts));
        }
        Ok(())
    }

    /// The index of the test among those of all the shards.
    pub fn index(&self) -> u64 {
        self.campaign.plan.shard.test(self.errand.turn)
    }

    /// Makes and runs the test, which depends on nothing but the plan, the weights and its index.
    /// False if no reference is left to make it from.
    fn test(&mut self, weights: &Weights) -> Result<bool, Unavailable> {
        let plan = self.campaign.plan;
        let mut choices = Choices::seeded("test", &[plan.seed, self.index()]);
        let Some((entry, mut live)) = self.draw_reference(weights, &mut choices)? else {
            return Ok(false);
        };
        self.spent_on(Activity::Preparing);
        weights.thin(&mut live, &mut choices);
        // Half of the variants go only to the targets that are free of limits, if there are any.
        let is_free = |&target: &usize| self.free[target];
        if choices.chance(1, 2) && live.iter().any(is_free) {
            live.retain(is_free);
        }
        let avoid =
            live.iter().fold(Avoid::default(), |all, &target| all.with(&self.avoided[target]));
        let settings = Settings { avoid, weights: weights.kinds(), ..plan.generator.clone() };
        let settings = settings.sized(&mut choices);
        let Some((shader, variant)) = entry.prepared.variant(&settings, &mut choices) else {
            return Ok(false);
        };
        self.spent_on(Activity::Generating);
        let test = Test { entry: &entry, shader, transformations: &variant.transformations };
        let variant = Deferred::new(&entry.prepared.case, shader, variant.module.encode());
        let kinds =
            BTreeSet::from_iter(test.transformations.iter().map(|it| Ingredient::Kind(it.kind())));
        let used = live.iter().map(|&it| Ingredient::Target(it)).chain(entry.ingredients());
        self.campaign.state().yields.note_test(used.chain(kinds));
        let is_sampled = choices.chance(1, VALIDATION_SAMPLE);
        for target in live {
            let setup = self.redraw(target, &mut choices);
            let assessment = self.screen(test, target, &variant, is_sampled);
            let Some(assessment) = self.checked(test, assessment)? else { break };
            let failing = assessment.verdict.is_failure().then(|| variant.judged()).transpose();
            let Some(failing) = self.checked(test, failing)? else { break };
            self.count_verdict(target, &assessment);
            let Some(case) = failing else { continue };
            let failure = Failure::new(setup, case.clone(), assessment);
            let Some((test, failure)) = self.traced_to_reference(test, target, failure)? else {
                break;
            };
            let fate = self.investigate(test, target, failure)?;
            self.count_fate(fate);
        }
        Ok(true)
    }

    /// The first verdict on a variant.
    fn screen(
        &mut self,
        test: Test,
        target: usize,
        variant: &Deferred,
        is_sampled: bool,
    ) -> Result<Assessment, Halt> {
        let Target { steps, executor, .. } = &self.campaign.plan.targets[target].target;
        let checks_only_us = steps.is_empty() && *executor == Executor::None;
        let (case, validation) = match is_sampled || checks_only_us {
            true => (variant.judged()?, Validation::Always),
            // A mistake of ours must not hang a device.
            false if self.campaign.plan.targets[target].hardware().is_some() => {
                (variant.judged()?, Validation::Screening(None))
            }
            false => (&variant.provisional, Validation::Screening(Some(variant))),
        };
        self.spent_on(Activity::Judging);
        self.examine(target, case, test.expected(target), validation)
    }

    /// Puts the target's random choices, if it has any, in their place for the next runs.
    pub fn redraw(&mut self, target: usize, choices: &mut Choices) -> Arc<Setup> {
        let setup = self.campaign.plan.targets[target].drawn(choices);
        self.seats[target].examiner.switch(Arc::clone(&setup));
        setup
    }

    /// Runs a case in this job's worker for `target`.
    pub fn examine(
        &mut self,
        target: usize,
        case: &Case,
        expected: Option<&Outputs>,
        validation: Validation,
    ) -> Result<Assessment, Halt> {
        let run = Run { case, expected, validation, errand: &self.errand };
        let assessment = self.campaign.machine.run(&mut self.seats[target], run);
        self.spent_on(Activity::Running(self.name(target)));
        assessment
    }

    /// The name of a target.
    pub fn name(&self, target: usize) -> String {
        self.campaign.plan.targets[target].target.to_string()
    }

    /// Counts the time since the last call.
    pub fn spent_on(&mut self, activity: Activity) {
        let time = std::mem::replace(&mut self.clock, Instant::now()).elapsed();
        *self.counts.entry(Count::Time(activity)).or_default() += time.as_micros() as u64;
    }

    pub fn count(&mut self, what: Count) {
        *self.counts.entry(what).or_default() += 1;
    }

    pub fn count_fate(&mut self, fate: Fate) {
        match fate {
            Fate::Bucket(signature) => self.count(Count::Findings(signature)),
            Fate::Presumed(signature) => {
                self.count(Count::Findings(signature));
                self.count(Count::Presumed);
            }
            Fate::Unconfirmed => self.count(Count::Unconfirmed),
            Fate::OnBaseline => self.count(Count::OnBaseline),
            Fate::CutShort => self.is_cut_short = true,
            Fate::SelfCheck => {}
        }
    }

    fn count_verdict(&mut self, target: usize, assessment: &Assessment) {
        let (target, verdict) = (self.name(target), assessment.verdict);
        if verdict == Verdict::Unsupported {
            let reason = Signature::of(assessment).cause().to_owned();
            self.count(Count::Unsupported { target: target.clone(), reason });
        }
        if assessment.is_wider {
            self.count(Count::Widened);
        }
        self.count(Count::Verdict { target, verdict });
    }

    /// The value of `result`. A self-check failure of `test` is counted and saved, and gives none.
    pub fn checked<T>(
        &mut self,
        test: Test,
        result: Result<T, Halt>,
    ) -> Result<Option<T>, Unavailable> {
        let why = match result {
            Ok(value) => return Ok(Some(value)),
            Err(Halt::Unavailable(unavailable)) => return Err(unavailable),
            Err(Halt::SelfCheck(why)) => why,
        };
        let variant =
            test.entry.prepared.reference(test.shader).map(|it| it.replay(test.transformations));
        self.count_mistake(test, variant.map(|it| it.module.encode()), &why).map(|()| None)
    }

    /// Counts and saves a self-check failure on a `variant` that comes from `test`.
    pub fn count_mistake(
        &mut self,
        test: Test,
        variant: Option<Binary>,
        why: &str,
    ) -> Result<(), Unavailable> {
        let scene = &test.entry.prepared.case.scene;
        self.count_self_check(why, || {
            report::self_check(scene, &test.recipe(), variant.as_ref(), why)
        })
    }

    fn count_self_check(
        &mut self,
        why: &str,
        files: impl FnOnce() -> Files,
    ) -> Result<(), Unavailable> {
        let Campaign { plan, store, progress, .. } = self.campaign;
        self.count(Count::SelfChecks);
        if store.folders(Shelf::SelfChecks).len() < MAX_SAVED {
            let folder =
                store.shelf(Shelf::SelfChecks).join(format!("{}-{}", plan.seed, self.index()));
            store.add_folder(&folder, &files())?;
            progress.say(&format!("self-check failure, saved in {}: {why}", folder.display()));
        }
        Ok(())
    }
}

impl<'t> Test<'t> {
    /// The outputs that this test's are held against on `target`, for want of a judgement.
    pub fn expected(self, target: usize) -> Option<&'t Outputs> {
        match self.entry.standings.get(target)?.get()? {
            Standing::Live(outputs) => outputs.as_ref(),
            Standing::Retired => None,
        }
    }

    pub fn recipe(self) -> Recipe {
        let scene = self.entry.prepared.case.scene.fingerprint();
        Recipe::new(scene, self.shader, self.transformations.to_vec())
    }
}
