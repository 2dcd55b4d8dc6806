//! One of the loops that make and run tests side by side.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use isoshade_choices::Choices;
use isoshade_judge::Case;
use isoshade_mutate::generate::{Avoid, Settings};
use isoshade_mutate::transform::Transformation;
use isoshade_scene::{Language, Outputs, ShaderId};
use isoshade_targets::{Setup, Work};
use isoshade_tools::Unavailable;

use super::Campaign;
use super::pool::{Entry, Standing};
use super::weights::{Ingredient, Weights};
use crate::investigate::{Conclusion, Deferred, Failure, Investigator, Origin, Scrutiny};
use crate::logs::Signature;
use crate::oracle::{Assessment, NoVerdict, Verdict};
use crate::report;
use crate::store::{Activity, Count, Counts, Files, Shelf, TestId};

/// One test in this many is judged and validated whatever its verdict.
const VALIDATION_SAMPLE: usize = 15;

/// A synthesised program gets this many times fewer transformations. A new program costs as much as three.
const PROGRAM_THRIFT: usize = 3;

/// The most self-check failures that are saved, and the most unconfirmed failures. All are counted.
pub const MAX_SAVED: usize = 20;

/// A thread, and the test that it is on.
pub struct Job<'c> {
    pub campaign: &'c Campaign<'c>,
    pub test: TestId,
    /// The test's counts, which enter the ledger when it is done.
    counts: Counts,
    /// Up to when the job's time has been counted.
    clock: Instant,
}

/// A reference, or a variant of it.
#[derive(Clone, Copy)]
pub struct Test<'t> {
    pub entry: &'t Entry,
    pub shader: ShaderId,
    pub recipe: &'t [Transformation],
}

impl<'c> Job<'c> {
    pub fn new(campaign: &'c Campaign<'c>) -> Self {
        let test = TestId { part: campaign.key.clone(), ..TestId::default() };
        Self { campaign, test, counts: Counts::new(), clock: Instant::now() }
    }

    pub fn run(&mut self) -> Result<(), Unavailable> {
        let campaign = self.campaign;
        while !campaign.is_over_by(Duration::ZERO) {
            let Some((turn, weights)) = campaign.take_turn()? else { break };
            self.test.turn = turn;
            let ran = isoshade_tools::catch(|| self.run_test(&weights)).unwrap_or_else(|panic| {
                let why =
                    format!("in test {} of seed {}, it {panic}", self.index(), campaign.plan.seed);
                self.count_self_check(&why, || vec![("why.txt".to_owned(), why.clone().into())])?;
                Ok(true)
            });
            campaign.report_front_ends()?;
            let (mut state, counts) = (campaign.state(), std::mem::take(&mut self.counts));
            match ran {
                Ok(true) => state.enter(turn, counts),
                Ok(false) if !isoshade_tools::stop::is_due() => {
                    // What the job has counted is of references that are now retired.
                    state.ledger.add(counts);
                    state.ran_dry = true;
                    break;
                }
                // The next run does this test again.
                Ok(false) | Err(NoVerdict::Stopped) => break,
                Err(error) => return Err(Unavailable(error.to_string())),
            }
        }
        Ok(())
    }

    /// The index of the test among those of all the shards.
    pub fn index(&self) -> u64 {
        self.campaign.plan.shard.test(self.test.turn)
    }

    /// Makes and runs the test, which depends on nothing but the plan, the weights and its index.
    /// False if no reference is left to make it from.
    fn run_test(&mut self, weights: &Weights) -> Result<bool, NoVerdict> {
        let Campaign { plan, avoided, free, .. } = self.campaign;
        let mut choices = Choices::seeded("test", &[plan.seed, self.index()]);
        let Some((entry, mut live)) = self.draw_reference(weights, &mut choices)? else {
            return Ok(false);
        };
        self.spent_on(Activity::Preparing);
        weights.thin(&mut live, &mut choices);
        // Half of the variants go only to the targets that are free of limits, if there are any. The first
        // goes to all.
        let is_free = |&target: &usize| free[target];
        let is_module = entry.language() == Language::Spv;
        if is_module && choices.chance(1, 2) && self.index() > 0 && live.iter().any(is_free) {
            live.retain(is_free);
        }
        let avoid = live.iter().fold(Avoid::default(), |all, &target| all.with(&avoided[target]));
        let settings = Settings {
            avoid,
            weights: weights.kinds(),
            lacks: live
                .iter()
                .flat_map(|&target| self.campaign.lacks(target, entry.language()))
                .collect(),
            plants_errors: entry.language() == Language::Wgsl
                && live.iter().all(|&it| plan.targets[it].target.reads(Language::Wgsl)),
            ..plan.generator.clone()
        };
        let mut settings = settings.sized(&mut choices);
        if !is_module && entry.source.is_none() {
            settings.transformations = settings.transformations.div_ceil(PROGRAM_THRIFT);
        }
        let Some((shader, mutator)) = entry.prepared.draw_shader(&mut choices) else {
            return Ok(false);
        };
        let (variant, recipe) = mutator.make(&settings, &mut choices);
        self.spent_on(Activity::Generating);
        let test = Test { entry: &entry, shader, recipe: &recipe };
        let variant = Deferred::new(&entry.prepared.case, shader, variant);
        let kinds = BTreeSet::from_iter(recipe.iter().map(|it| Ingredient::Kind(it.kind())));
        let used = live.iter().map(|&it| Ingredient::Target(it)).chain(entry.ingredients());
        self.campaign.state().yields.note_test(used.chain(kinds));

        let is_sampled = choices.chance(1, VALIDATION_SAMPLE);
        for target in live {
            let relies_on_zeroes = || variant.judged().map_or(true, Case::relies_on_zeroes);
            let setup =
                plan.targets[target].drawn(&mut choices).for_scene(&variant.provisional.scene);
            let setup = setup.varied(&mut choices, &relies_on_zeroes);
            let result = self.run_variant(test, (target, setup), &variant, is_sampled);
            if self.recording_self_check(test, result)?.is_none() {
                break;
            }
        }
        Ok(true)
    }

    fn run_variant(
        &mut self,
        test: Test,
        (target, setup): (usize, Arc<Setup>),
        variant: &Deferred,
        is_sampled: bool,
    ) -> Result<(), NoVerdict> {
        let checks_only_us =
            setup.target.steps.is_empty() && setup.target.executor.work() == Work::Nothing;
        let is_invalid = variant.provisional.scene.invalid_shader().is_some();
        let (case, scrutiny) = match is_sampled || checks_only_us || is_invalid {
            true => (variant.judged()?, Scrutiny::Full),
            // A mistake of ours must not hang a device.
            false if setup.hardware().is_some() => (variant.judged()?, Scrutiny::Screening(None)),
            false => (&variant.provisional, Scrutiny::Screening(Some(variant))),
        };
        self.spent_on(Activity::Judging);
        let assessment = self.run_on((target, &setup), case, test.expected(target), scrutiny)?;
        let failing = assessment.verdict.is_failure().then(|| variant.judged()).transpose()?;
        self.count_verdict(target, &assessment);
        if assessment.verdict == Verdict::Unsupported && test.entry.language() != Language::Spv {
            // No table says what a reader of source text lacks, so the weights learn it.
            self.campaign.state().yields.note_finding(test.entry.ingredients(), false);
        }
        let Some(case) = failing else { return Ok(()) };
        let conclusion =
            self.investigate(test, target, Failure::new(setup, case.clone(), assessment))?;
        conclusion.signature().into_iter().for_each(|it| self.count(Count::Findings(it.clone())));
        if let Conclusion::Bucketed { is_presumed: true, .. } = conclusion {
            self.count(Count::Presumed);
        }
        Ok(())
    }

    /// Runs a case on `setup`, which is `target` with its random choices made.
    pub fn run_on(
        &mut self,
        (target, setup): (usize, &Arc<Setup>),
        case: &Case,
        expected: Option<&Outputs>,
        scrutiny: Scrutiny,
    ) -> Result<Assessment, NoVerdict> {
        let investigator =
            Investigator { expected, test: Some(&self.test), ..self.campaign.investigator() };
        let assessment = investigator.run(setup, case, scrutiny);
        self.spent_on(Activity::Running(self.name(target)));
        if assessment.as_ref().is_ok_and(|it| it.verdict.is_failure()) {
            self.campaign.state().failed_targets.insert(self.name(target));
        }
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

    fn count_verdict(&mut self, target: usize, assessment: &Assessment) {
        let (target, verdict) = (self.name(target), assessment.verdict);
        if verdict == Verdict::Unsupported {
            let reason = Signature::reason(assessment);
            self.count(Count::Unsupported { target: target.clone(), reason });
        }
        if assessment.is_wider {
            self.count(Count::Widened);
        }
        self.count(Count::Verdict { target, verdict });
    }

    /// The value of `result`. A self-check failure of `test` is counted and saved, and gives none.
    pub fn recording_self_check<T>(
        &mut self,
        test: Test,
        result: Result<T, NoVerdict>,
    ) -> Result<Option<T>, NoVerdict> {
        let Err(NoVerdict::SelfCheck(why)) = result else { return result.map(Some) };
        let reference = &test.entry.prepared;
        let files = || {
            let variant = reference.mutator(test.shader).map(|it| it.replay(test.recipe).0);
            let recipe = reference.recipe(test.shader, test.recipe.to_vec());
            report::self_check(&reference.case.scene, &recipe, variant.as_ref(), &why)
        };
        self.count_self_check(&why, files)?;
        Ok(None)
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

    pub fn origin(self) -> Origin<'t> {
        Origin { reference: &self.entry.prepared, shader: self.shader, recipe: self.recipe }
    }
}
