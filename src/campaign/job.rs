//! One of the loops that make and run tests side by side.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, PoisonError};

use super::finding::Failure;
use super::references::{Baseline, Entry};
use super::{Campaign, Prepared};
use crate::choice::Choices;
use crate::generate::{self, Avoid, Settings};
use crate::oracle::{Assessment, Case, Examiner, Halt, Validation, Verdict};
use crate::report;
use crate::scene::load::{Input, Loaded};
use crate::scene::{Outputs, ShaderId};
use crate::spirv::Module;
use crate::store::Files;
use crate::target::Unavailable;
use crate::transform::{Recipe, Transformation};

/// One test in this many is validated whatever its verdict. It is odd, so that both kinds of
/// variant are sampled.
const VALIDATION_SAMPLE: u64 = 15;

/// One test in this many has a synthesised reference, in a campaign that has them.
const SYNTHESIS_SHARE: usize = 4;

/// The most self-check failures that are saved. All are counted.
const MAX_SAVED_SELF_CHECKS: u64 = 20;

/// A thread's own workers: one for each target.
pub struct Job<'c> {
    pub campaign: &'c Campaign<'c>,
    examiners: Vec<Examiner>,
}

/// A reference, or a variant of it.
#[derive(Clone, Copy)]
pub struct Test<'t> {
    pub index: u64,
    pub entry: &'t Entry,
    pub shader: ShaderId,
    pub transformations: &'t [Transformation],
}

/// A reference, and the targets on which it is not retired.
type Drawn = (Arc<Entry>, Vec<usize>);

impl<'c> Job<'c> {
    pub fn new(campaign: &'c Campaign<'c>) -> Self {
        let examiner = |setup| Examiner::new(Arc::clone(setup), campaign.plan.limits);
        Self { campaign, examiners: campaign.plan.targets.iter().map(examiner).collect() }
    }

    pub fn run(&mut self) -> Result<(), Unavailable> {
        while let Some(index) = self.campaign.take_test() {
            let ran =
                panic::catch_unwind(AssertUnwindSafe(|| self.test(index))).unwrap_or_else(|_| {
                    // The panic's message is on standard error already.
                    let why =
                        format!("it panicked in test {index} of seed {}", self.campaign.plan.seed);
                    self.count_self_check(index, &why, || {
                        vec![("why.txt".to_owned(), why.clone().into())]
                    })
                    .map(|()| true)
                });
            if !ran? {
                self.campaign.tally().ran_dry = !self.campaign.is_out_of_time();
                break;
            }
            let mut tally = self.campaign.tally();
            tally.tests += 1;
            self.campaign.progress.update(&tally, self.campaign.started.elapsed());
        }
        Ok(())
    }

    /// Makes and runs the test `index`, which depends on nothing but the plan and the index. False
    /// if no reference is left to make it from.
    fn test(&mut self, index: u64) -> Result<bool, Unavailable> {
        let plan = self.campaign.plan;
        let mut choices = Choices::seeded("test", &[plan.seed, index]);
        let Some((entry, mut live)) = self.draw_reference(index, &mut choices)? else {
            return Ok(false);
        };
        // The targets' limits bind every other variant; the rest go to the targets that are free of them.
        let limits = |&target: &usize| plan.targets[target].target.avoid();
        let is_free = |target: &usize| limits(target) == Avoid::default();
        let avoid = live.iter().fold(Avoid::default(), |all, target| all.with(&limits(target)));
        let mut settings = Settings { avoid, ..plan.generator.clone() };
        if live.iter().all(is_free) || index % 2 == 1 && live.iter().any(is_free) {
            live.retain(is_free);
            settings.avoid = Avoid::default();
        }
        let Some((shader, variant)) = entry.prepared.variant(&settings, &mut choices) else {
            return Ok(false);
        };
        let test = Test { index, entry: &entry, shader, transformations: &variant.transformations };
        let case = entry.prepared.case.variant(shader, variant.module.encode());
        let Some(case) = self.checked(test, case)? else { return Ok(true) };
        let validation = if index.is_multiple_of(VALIDATION_SAMPLE) {
            Validation::Always
        } else {
            Validation::OnFailure
        };
        for target in live {
            let assessment = self.examine(target, &case, test.baseline(target), validation);
            let Some(assessment) = self.checked(test, assessment)? else { break };
            let mut tally = self.campaign.tally();
            *tally.verdicts.entry(target).or_default().entry(assessment.verdict).or_default() += 1;
            tally.widened += u64::from(assessment.is_wider);
            drop(tally);
            if assessment.verdict.is_failure() {
                self.investigate(Failure { test, target, case: case.clone(), assessment })?;
            }
        }
        Ok(true)
    }

    /// A reference that can be transformed, and run on some target.
    fn draw_reference(
        &mut self,
        index: u64,
        choices: &mut Choices,
    ) -> Result<Option<Drawn>, Unavailable> {
        let Campaign { plan, pool, progress, .. } = self.campaign;
        let synthesised = (plan.synthesises && choices.chance(1, SYNTHESIS_SHARE)).then(|| {
            let input = Input::Bare(generate::synthesise(choices));
            let prepared = Prepared::new(&Loaded {
                name: format!("synthesised reference {}-{index}", plan.seed),
                input,
            });
            Some(Entry::new(
                prepared.ok().filter(|it| it.case.standard.is_ok())?,
                true,
                plan.targets.len(),
            ))
        });
        let count = plan.references.len();
        // Random draws keep the live references equally likely; the sweep makes sure of an end.
        let draws: Vec<usize> = (0..8).map(|_| choices.below(count)).collect();
        let given = draws
            .into_iter()
            .chain(0..count)
            .filter_map(|at| pool.get(at, |line| progress.say(&line)));
        for entry in synthesised.flatten().into_iter().chain(given) {
            let mut live = Vec::new();
            for target in 0..plan.targets.len() {
                if self.campaign.is_out_of_time() {
                    return Ok(None);
                }
                live.extend(self.is_live(index, &entry, target)?.then_some(target));
            }
            if !live.is_empty() && entry.prepared.untransformable().is_none() {
                return Ok(Some((entry, live)));
            }
        }
        Ok(None)
    }

    /// Runs a reference on a target, unless that has been done, and says whether it did well.
    fn is_live(&mut self, index: u64, entry: &Entry, target: usize) -> Result<bool, Unavailable> {
        let shader = entry.prepared.case.scene.subjects().first().copied().unwrap_or(ShaderId(0));
        let test = Test { index, entry, shader, transformations: &[] };
        let mut first_run = None;
        let baseline = entry.baselines[target].get_or_init(|| {
            let run = first_run.insert(self.run_reference(&entry.prepared.case, target));
            match run {
                Ok((it, outputs)) if matches!(it.verdict, Verdict::Pass | Verdict::Undefined) => {
                    // With undefined behaviour only the steps run, so there must be some.
                    let has_steps = !self.campaign.plan.targets[target].target.steps.is_empty();
                    if it.verdict == Verdict::Pass || has_steps {
                        Baseline::Live(outputs.take())
                    } else {
                        Baseline::Retired
                    }
                }
                _ => Baseline::Retired,
            }
        });
        let is_live = matches!(baseline, Baseline::Live(_));
        if let Some(run) = first_run.filter(|_| !is_live)
            && let Some((assessment, _)) = self.checked(test, run)?
        {
            if !entry.is_synthesised {
                let Assessment { verdict, detail, .. } = &assessment;
                let on = &self.campaign.plan.targets[target].target;
                self.campaign
                    .progress
                    .say(&format!("retired {} on {on}: {verdict}: {detail}", entry.prepared.name));
                self.campaign.tally().retired += 1;
            }
            if assessment.verdict.is_failure() {
                self.investigate(Failure {
                    test,
                    target,
                    case: entry.prepared.case.clone(),
                    assessment,
                })?;
            }
        }
        Ok(is_live)
    }

    /// The verdict on a reference; and its outputs, if variants are to be held against them.
    fn run_reference(
        &mut self,
        case: &Case,
        target: usize,
    ) -> Result<(Assessment, Option<Outputs>), Halt> {
        let assessment = self.examine(target, case, None, Validation::Always)?;
        let mut outputs = assessment.outputs.clone().filter(|_| case.needs_baseline());
        if outputs.is_some()
            && self.examine(target, case, None, Validation::OnFailure)?.outputs != outputs
        {
            outputs = None;
        }
        Ok((assessment, outputs))
    }

    /// Runs a case in this job's worker for `target`.
    pub fn examine(
        &mut self,
        target: usize,
        case: &Case,
        baseline: Option<&Outputs>,
        validation: Validation,
    ) -> Result<Assessment, Halt> {
        let _shared = self.campaign.machine.read().unwrap_or_else(PoisonError::into_inner);
        self.examiners[target].examine(case, baseline, validation)
    }

    /// The value of `result`. A self-check failure of `test` is counted and saved, and gives none.
    pub fn checked<T>(
        &self,
        test: Test,
        result: Result<T, Halt>,
    ) -> Result<Option<T>, Unavailable> {
        let why = match result {
            Ok(value) => return Ok(Some(value)),
            Err(Halt::Unavailable(unavailable)) => return Err(unavailable),
            Err(Halt::SelfCheck(why)) => why,
        };
        self.count_self_check(test.index, &why, || {
            let module = test.module().map(|module| module.encode());
            report::self_check(
                &test.entry.prepared.case.scene,
                &test.recipe(),
                module.as_ref(),
                &why,
            )
        })?;
        Ok(None)
    }

    fn count_self_check(
        &self,
        index: u64,
        why: &str,
        files: impl FnOnce() -> Files,
    ) -> Result<(), Unavailable> {
        let Campaign { plan, store, progress, .. } = self.campaign;
        let mut tally = self.campaign.tally();
        tally.self_check_failures += 1;
        if tally.self_check_failures <= MAX_SAVED_SELF_CHECKS {
            let folder = store.self_checks().join(format!("{}-{index}", plan.seed));
            store.add_folder(&folder, &files())?;
            progress.say(&format!("self-check failure, saved in {}: {why}", folder.display()));
        }
        Ok(())
    }
}

impl<'t> Test<'t> {
    /// The outputs that this test's are held against on `target`, for want of a judgement.
    pub fn baseline(self, target: usize) -> Option<&'t Outputs> {
        match self.entry.baselines[target].get()? {
            Baseline::Live(outputs) => outputs.as_ref(),
            Baseline::Retired => None,
        }
    }

    pub fn recipe(self) -> Recipe {
        let scene = self.entry.prepared.case.scene.fingerprint();
        Recipe::new(scene, self.shader, self.transformations.to_vec())
    }

    /// The variant, if the shader can be transformed.
    pub fn module(self) -> Option<Module> {
        Some(self.entry.prepared.reference(self.shader)?.replay(self.transformations).module)
    }
}
