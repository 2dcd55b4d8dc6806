//! Running a failing case again, to learn whether, where and how often it fails.

use std::sync::Arc;

use isoshade_judge::Case;
use isoshade_targets::{Part, Role, Setup, Step, Target};

use super::failure::{Rate, fails_alike};
use super::{Failure, Investigator, Scrutiny};
use crate::oracle::{Assessment, NoVerdict, Verdict};

/// A hang is confirmed with this many times the time limit, which tells it from a slow compile.
const HANG_PATIENCE: u32 = 3;

/// The number of fresh runs that a failure gets to come back in, and that a steady one must fail.
const FRESH_RUNS: u32 = 3;

/// The number of fresh runs from which the rate of a flaky failure is taken.
const RATE_RUNS: u32 = 12;

impl Investigator<'_> {
    /// The failure of a compiler that stands inside the target, if that fails the case alone too. So
    /// one bug of naga's is not reported again for each driver, writer and bridge.
    pub(super) fn on_simpler_target(
        &self,
        failure: &Failure,
    ) -> Result<Option<Failure>, NoVerdict> {
        if failure.resets_hardware() {
            return Ok(None);
        }
        let alone = self.suspects(failure).into_iter().filter_map(|step| {
            let setup = Setup::probe(Target::judging(vec![step])).ok()?;
            let config = failure.setup.config.clone().filter(|_| setup.target.is_configured());
            Some(setup.with_config(config))
        });
        for setup in alone.chain(without_options(&failure.setup)).map(Arc::new) {
            // Whatever a driver does with an invalid module is the fault of the compiler that wrote it.
            let is_feeder = feeds_driver(&setup, failure);
            let scrutiny = if is_feeder { Scrutiny::Full } else { Scrutiny::Screening(None) };
            let run = self.run(&setup, &failure.case, scrutiny)?;
            if run.verdict == failure.assessment.verdict
                || is_feeder && run.verdict == Verdict::InvalidOutput
            {
                return Ok(Some(Failure::new(setup, failure.case.clone(), run)));
            }
        }
        Ok(None)
    }

    /// The compilers that may have a failure to themselves, the simplest first.
    pub(super) fn suspects(&self, failure: &Failure) -> Vec<Step> {
        let (target, route) =
            (&failure.setup.target, failure.setup.target.route().unwrap_or_default());
        // A baseline must pass what is reported, which says nothing of another target.
        let blame = failure.assessment.blame.as_ref().filter(|_| self.baseline.is_none());
        let Some(&first) = blame.and_then(|it| it.hops.first()) else {
            return Vec::new();
        };
        match route.get(first) {
            // Only the first compiler gets the case as it is.
            Some(_) if first > 0 => Vec::new(),
            Some(hop) if hop.role == Role::Bridge => {
                let bridge = Step::new(Arc::clone(&hop.compiler));
                simpler(&bridge).into_iter().chain([bridge]).collect()
            }
            Some(hop) if hop.part == Part::Step(0) => simpler(&target.steps[0]),
            None if route.is_empty() => {
                // A compiler that is not linked in may be another build than a configured executor has.
                let mut inner = target.executor.inner_steps();
                inner.retain(|it| it.compiler.files().is_empty() || !target.is_configured());
                inner
            }
            _ => Vec::new(),
        }
    }

    /// Runs the failure in fresh processes until one shows it, or it has had its chances.
    pub(super) fn confirm(&self, failure: &mut Failure) -> Result<(), NoVerdict> {
        let chances = |failure: &Failure| if is_costly_to_repeat(failure) { 1 } else { FRESH_RUNS };
        while failure.fresh.failed == 0 && failure.fresh.runs < chances(failure) {
            let was_costly = is_costly_to_repeat(failure);
            let run = self.run_afresh(failure, Scrutiny::Full)?;
            failure.fresh.runs += 1;
            // What was a hang may be a crash, given more time.
            if run.verdict.is_failure() {
                (failure.assessment, failure.fresh.failed) = (run, 1);
                if is_costly_to_repeat(failure) && !was_costly {
                    failure.fresh = Rate::default();
                }
            }
        }
        Ok(())
    }

    /// Runs a confirmed failure until it is seen to be steady, or its rate is known.
    pub(super) fn measure(&self, failure: &mut Failure) -> Result<(), NoVerdict> {
        self.measure_from(failure, FRESH_RUNS)
    }

    /// The same, where the failure is steady if it fails `least` runs.
    fn measure_from(&self, failure: &mut Failure, least: u32) -> Result<(), NoVerdict> {
        let needed = |failure: &Failure| match failure.rate() {
            // Each run of a slow failure may take minutes.
            _ if is_costly_to_repeat(failure) => 0,
            _ if failure.is_slow && (self.runs == 0 || (self.is_stopped)()) => 0,
            None => least,
            Some(_) => RATE_RUNS,
        };
        while failure.fresh.runs < needed(failure) {
            let first = &failure.assessment;
            let run = self.run_afresh(failure, Scrutiny::Seeking(first))?;
            // Two runs of one case may differ in their messages, as when memory is corrupted. A run
            // that eats memory may meet the time limit first.
            let is_like = run.blamed() == first.blamed()
                && [first.verdict, Verdict::Hang].contains(&run.verdict);
            failure.fresh.failed += u32::from(is_like);
            failure.fresh.runs += 1;
        }
        Ok(())
    }

    /// The failure with another case, if a fresh process fails that in the same way.
    pub(super) fn confirm_on(
        &self,
        failure: &Failure,
        case: Case,
    ) -> Result<Option<Failure>, NoVerdict> {
        let mut moved = Failure::new(Arc::clone(&failure.setup), case, failure.assessment.clone());
        moved.is_slow = failure.is_slow;
        super::passing_over(self.confirm(&mut moved))?;
        Ok((moved.is_confirmed() && fails_alike(&failure.assessment, &moved.assessment))
            .then_some(moved))
    }

    /// The same, if the case also fails as steadily.
    pub(super) fn confirm_as_steady_on(
        &self,
        failure: &Failure,
        case: Case,
    ) -> Result<Option<Failure>, NoVerdict> {
        let Some(mut moved) = self.confirm_on(failure, case)? else { return Ok(None) };
        let least = if failure.rate().is_some() { RATE_RUNS } else { FRESH_RUNS };
        super::passing_over(self.measure_from(&mut moved, least))?;
        Ok((moved.rate().is_none() || failure.rate().is_some()).then_some(moved))
    }

    /// Whether the baseline, if there is one, passes the case.
    pub(super) fn passes_on_baseline(&self, failure: &Failure) -> Result<bool, NoVerdict> {
        let Some(baseline) = self.baseline else { return Ok(true) };
        if failure.is_unseen_on(baseline) {
            return Ok(false);
        }
        let verdict = self.run(baseline, &failure.case, Scrutiny::Full)?.verdict;
        if verdict.is_failure() {
            // A baseline that is broken would let everything through.
            self.testers.ensure_target_works(baseline)?;
        }
        Ok(verdict == Verdict::Pass)
    }

    fn run_afresh(&self, failure: &Failure, scrutiny: Scrutiny) -> Result<Assessment, NoVerdict> {
        let mut limits = self.testers.limits;
        if failure.is_hang() || failure.is_slow {
            limits.time = limits.time.saturating_mul(HANG_PATIENCE);
        }
        let request = self.request(&failure.case, scrutiny);
        self.testers.run_afresh(&failure.setup, limits, failure.resets_hardware(), request)
    }
}

/// Whether each run that fails costs the time limit or a reset.
fn is_costly_to_repeat(failure: &Failure) -> bool {
    failure.is_hang() || failure.resets_hardware()
}

/// `setup` without the options of its first step that change no result, if that has any.
fn without_options(setup: &Setup) -> Option<Setup> {
    let (first, rest) = setup.target.steps.split_first()?;
    let plain = first.simpler().filter(|it| it.compiler.output() == first.compiler.output())?;
    Some(setup.with_steps([&[plain], rest].concat()))
}

/// The forms of `step` that have less to do, the simplest first.
fn simpler(step: &Step) -> Vec<Step> {
    Vec::from_iter(std::iter::successors(step.simpler(), Step::simpler)).into_iter().rev().collect()
}

/// Whether the step of `alone` is the one inside the executor of `failure` whose output the driver gets.
fn feeds_driver(alone: &Setup, failure: &Failure) -> bool {
    let inner = failure.setup.target.executor.inner_steps().pop();
    failure.setup.target.steps.is_empty()
        && inner.is_some_and(|it| alone.target.steps[0].compiler.name() == it.compiler.name())
}
