//! Reducing a failure: its recipe, and then its case.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use isoshade_judge::Case;
use isoshade_mutate::reduce::{self, Budget, Reproducer, Vetting};
use isoshade_mutate::trigger::{self, Trigger};
use isoshade_scene::Shader;
use isoshade_targets::Setup;
use isoshade_tools::{Limits, stop};

use super::failure::fails_alike_ignoring_frame;
use super::{Failure, Finding, Investigator, Observer, Origin, Scrutiny, passing_over};
use crate::oracle::{Assessment, NoVerdict, Verdict};

/// The most runs that reduce a recipe.
const RECIPE_RUNS: usize = 400;

/// The share of a flaky candidate's failures that its votes may miss.
const MISS_RATE: f64 = 0.1;

/// The most runs of one flaky candidate.
const MAX_VOTES: usize = 10;

/// A candidate is taken to hang after the time limit divided by the first of these. If what is left
/// turns out to be only slow, the search goes on with the second.
const HANG_HASTE: [u32; 2] = [32, 4];

/// No candidate is taken to hang sooner.
const LEAST_HANG_TIME: Duration = Duration::from_millis(100);

/// A search in which each failing run takes seconds gets this many times fewer runs.
const SLOW_THRIFT: usize = 16;

/// One attempt at a reduction.
#[derive(Clone, Copy)]
struct Attempt {
    limits: Limits,
    /// The share of the usual runs that it gets is one in this many.
    thrift: usize,
    /// Whether a fresh process must show each failure too, since only that tells the frame of a crash.
    is_strict: bool,
    /// Whether a strict attempt follows, which finds a smaller case than a search back through this one's would.
    has_strict_sequel: bool,
}

/// The test that a candidate fails as one failure does.
struct SameFailure<'s> {
    investigator: &'s Investigator<'s>,
    failure: &'s Failure,
    setup: Arc<Setup>,
    attempt: Attempt,
    /// Triggers of other bugs. A candidate must fail without them too.
    masks: &'s [Trigger],
    /// The smallest case that has failed, for a reduction that is stopped before it can confirm one.
    smallest: &'s Mutex<Option<(Case, Assessment)>>,
}

impl Reproducer for SameFailure<'_> {
    type Error = NoVerdict;

    fn fails(&mut self, case: &Case) -> Result<bool, NoVerdict> {
        (self.investigator.between_runs)()?;
        let Some(run) = passing_over(self.failing_run(case))? else { return Ok(false) };
        let mut smallest = self.smallest.lock().unwrap_or_else(PoisonError::into_inner);
        let size =
            |it: &Case| it.scene.shaders.iter().map(|it| it.binary.words().len()).sum::<usize>();
        if smallest.as_ref().is_none_or(|(old, _)| size(case) <= size(old)) {
            *smallest = Some((case.clone(), run));
        }
        Ok(true)
    }
}

impl SameFailure<'_> {
    fn failing_run(&self, case: &Case) -> Result<Option<Assessment>, NoVerdict> {
        let Self { investigator, failure, .. } = *self;
        let sought = &failure.assessment;
        let run = |case: &Case| {
            let request = investigator.request(case, Scrutiny::Seeking(sought));
            let run = investigator.testers.run(&self.setup, self.attempt.limits, request)?;
            // A script can show a wrong output, but not that a step has added undefined behaviour.
            let shows_less = sought.difference.is_some() && run.difference.is_none();
            Ok::<_, NoVerdict>(
                (!shows_less && fails_alike_ignoring_frame(sought, &run)).then_some(run),
            )
        };
        let Some(shown) = run(case)? else { return Ok(None) };
        if let Some(masked) = masked(self.masks, case)
            && run(&masked)?.is_none()
        {
            return Ok(None);
        }
        if self.attempt.is_strict && investigator.confirm_on(failure, case.clone())?.is_none() {
            return Ok(None);
        }
        let scrutiny = match sought.verdict {
            Verdict::InvalidOutput => Scrutiny::Full,
            _ => Scrutiny::OnFailure,
        };
        let on_baseline = investigator.baseline.map(|it| investigator.run(it, case, scrutiny));
        Ok(on_baseline.transpose()?.is_none_or(|it| it.verdict == Verdict::Pass).then_some(shown))
    }
}

/// `case` without the sites of `masks`, if it has any.
fn masked(masks: &[Trigger], case: &Case) -> Option<Case> {
    trigger::without(&Vec::from_iter(masks), &case.scene).map(Case::new)
}

impl Investigator<'_> {
    /// Makes `finding` as small as it gets. Whatever ends the work, the finding is the best so far.
    pub(super) fn reduce(
        &self,
        finding: &mut Finding,
        origin: Option<Origin>,
        masks: &[Trigger],
        observer: &mut dyn Observer,
    ) -> Result<(), NoVerdict> {
        let resumed = observer.begins(finding)?;
        // A campaign does not reset a device for each candidate.
        if finding.failure.resets_hardware() && self.test.is_some() {
            finding.is_cut_short = false;
            return Ok(());
        }
        if let Some(origin) = origin.filter(|it| !it.recipe.is_empty()) {
            self.reduce_recipe(finding, origin, masks)?;
        }
        if let Some(case) = resumed
            && let Some(smaller) = self.confirm_as_steady_on(&finding.failure, case)?
        {
            finding.failure = smaller;
        }
        // A pass that is not needed would keep alive all that hides the fault from it.
        self.isolate_passes(&mut finding.failure)?;
        self.reduce_case(finding, masks, observer)?;
        if let Some(case) = masked(masks, &finding.failure.case)
            && let Some(alone) = self.confirm_as_steady_on(&finding.failure, case)?
        {
            finding.failure = alone;
        }
        self.isolate_passes(&mut finding.failure)
    }

    fn reduce_recipe(
        &self,
        finding: &mut Finding,
        Origin { reference, shader, adjustment, .. }: Origin,
        masks: &[Trigger],
    ) -> Result<(), NoVerdict> {
        let Some(mutator) = reference.mutator(shader) else { return Ok(()) };
        // The case of a variant, if it is fit to be run, and whether it is adjusted.
        let case_of = |variant: Shader| {
            let scene = || reference.case.scene.with_shader(shader, variant.clone());
            Ok::<_, NoVerdict>(match adjustment.and_then(|it| Some((it, it.apply(&scene())?))) {
                Some((it, scene)) => it.judged(scene, &reference.case).map(|case| (case, true)),
                None => Some((reference.case.variant(shader, variant)?, false)),
            })
        };
        for attempt in self.attempts(&finding.failure) {
            let (failure, smallest, error) =
                (&finding.failure, &Mutex::default(), Mutex::new(None));
            let lock = || error.lock().unwrap_or_else(PoisonError::into_inner);
            let mut test = self.same_failure(failure, attempt, masks, smallest);
            let is_over = || (self.is_stopped)() || lock().is_some();
            let budget = self.budget(failure, RECIPE_RUNS / attempt.thrift).until(&is_over);
            let kept = mutator.shrink(&finding.recipe, budget, &mut |variant| {
                let Ok(Some((case, _))) = case_of(variant) else { return false };
                test.fails(&case).map_err(|it| *lock() = Some(it)).unwrap_or(false)
            });
            lock().take().map_or(Ok(()), Err)?;
            if kept == finding.recipe {
                break;
            }
            let Some((variant, is_adjusted)) = case_of(mutator.replay(&kept).0)? else { break };
            if let Some(failure) = self.confirm_as_steady_on(failure, variant.clone())? {
                (finding.failure, finding.variant, finding.recipe) = (failure, variant, kept);
                finding.is_adjusted = is_adjusted;
                break;
            }
        }
        Ok(())
    }

    fn reduce_case(
        &self,
        finding: &mut Finding,
        masks: &[Trigger],
        observer: &mut dyn Observer,
    ) -> Result<(), NoVerdict> {
        let Some(demand) = finding.failure.demand() else {
            finding.is_cut_short = false;
            return Ok(());
        };
        // Most compilers may do anything with a module that is not valid.
        let first = finding.failure.setup.target.steps.first();
        let vetting = match first.filter(|_| finding.failure.failing_step().is_some()) {
            Some(step) if step.compiler.validates_input() => Vetting::ByTrial,
            _ => Vetting::First,
        };
        let attempts = self.attempts(&finding.failure);
        for &attempt in &attempts {
            let (failure, smallest, mut history) =
                (finding.failure.clone(), Mutex::default(), Vec::new());
            let tests =
                (0..self.jobs).map(|_| self.same_failure(&failure, attempt, masks, &smallest));
            let runs =
                self.runs.saturating_sub(finding.runs).min(self.runs.div_ceil(attempt.thrift));
            let budget = self.budget(&failure, runs);
            let on_best = |best: &Case| {
                // A reduction may pause for long, so only the words of its modules are kept.
                let mut scene = best.scene.clone();
                scene
                    .shaders
                    .iter_mut()
                    .for_each(|it| it.binary = it.binary.words().to_vec().into());
                history.push(scene);
                Ok(observer.improves(best)?)
            };
            let reduced = reduce::case(
                &failure.case,
                (demand, vetting),
                budget,
                &mut Vec::from_iter(tests),
                on_best,
            );
            let confirmed = reduced.and_then(|reduced| {
                (finding.runs, finding.is_cut_short) =
                    (finding.runs + reduced.runs, !reduced.is_finished);
                if history.pop().is_none() {
                    Ok(Some(failure.clone()))
                } else {
                    self.confirm_as_steady_on(&failure, reduced.best)
                }
            });
            match confirmed {
                Ok(Some(best)) => {
                    finding.failure = best;
                    return Ok(());
                }
                Ok(None) if attempt.has_strict_sequel => {}
                Ok(None) => self.last_that_fails(&mut finding.failure, &history)?,
                Err(error) => {
                    let smallest = smallest.into_inner().unwrap_or_else(PoisonError::into_inner);
                    // A hang and a frame are not vouched for until a fresh process has shown them.
                    if let Some((case, run)) =
                        smallest.filter(|_| attempts.len() == 1 && stop::is_due())
                    {
                        (finding.failure.case, finding.failure.assessment) = (case, run);
                    }
                    return Err(error);
                }
            }
            finding.is_cut_short = (self.is_stopped)();
        }
        Ok(())
    }

    /// Gives `failure` the last of ever smaller `scenes` that a fresh process fails, with the whole limit.
    fn last_that_fails(
        &self,
        failure: &mut Failure,
        mut scenes: &[isoshade_scene::Scene],
    ) -> Result<(), NoVerdict> {
        while let Some(middle) = scenes.get(scenes.len() / 2).filter(|_| !(self.is_stopped)()) {
            match self.confirm_as_steady_on(failure, Case::new(middle.clone()))? {
                Some(smaller) => (*failure, scenes) = (smaller, &scenes[scenes.len() / 2 + 1..]),
                None => scenes = &scenes[..scenes.len() / 2],
            }
        }
        Ok(())
    }

    /// The ways to reduce `failure`, each for when the result of the last does not fail afresh.
    fn attempts(&self, failure: &Failure) -> Vec<Attempt> {
        let thrift = if failure.is_slow { SLOW_THRIFT } else { 1 };
        let usual = Attempt {
            limits: self.testers.limits,
            thrift,
            is_strict: false,
            has_strict_sequel: false,
        };
        if failure.is_hang() {
            let [first, second] =
                HANG_HASTE.map(|haste| Attempt { limits: self.divided(haste), ..usual });
            vec![Attempt { thrift: 1, ..first }, second]
        } else if failure.symptom().top_frame().is_some() {
            vec![Attempt { has_strict_sequel: true, ..usual }, Attempt { is_strict: true, ..usual }]
        } else {
            vec![usual]
        }
    }

    /// The limits of an experiment on `failure`, in which a hang is not sat out.
    pub(super) fn hasty_limits(&self, failure: &Failure) -> Limits {
        if failure.is_hang() { self.divided(2 * HANG_HASTE[1]) } else { self.testers.limits }
    }

    fn divided(&self, haste: u32) -> Limits {
        let limits = self.testers.limits;
        Limits { time: (limits.time / haste).max(LEAST_HANG_TIME).min(limits.time), ..limits }
    }

    fn same_failure<'s>(
        &'s self,
        failure: &'s Failure,
        attempt: Attempt,
        masks: &'s [Trigger],
        smallest: &'s Mutex<Option<(Case, Assessment)>>,
    ) -> SameFailure<'s> {
        SameFailure {
            investigator: self,
            failure,
            setup: failure.narrowed(),
            attempt,
            masks,
            smallest,
        }
    }

    /// A budget of `runs`, with as many votes as `failure` needs.
    pub(super) fn budget(&self, failure: &Failure, runs: usize) -> Budget<'_> {
        let votes = failure.rate().map_or(1.0, |rate| {
            MISS_RATE.log(1.0 - f64::from(rate.failed) / f64::from(rate.runs)).ceil()
        });
        Budget::of(runs).with_votes((votes as usize).clamp(1, MAX_VOTES)).until(self.is_stopped)
    }
}
