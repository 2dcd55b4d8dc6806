//! Running a failing case again, to learn whether and how often it fails.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::machine::{self, Machine, Run, Seat};
use crate::oracle::{Assessment, Case, Halt, Signature, Validation, Verdict};
use crate::store::Errand;
use isoshade_scene::Outputs;
use isoshade_targets::Setup;

/// A hang is confirmed with this many times the time limit.
const HANG_PATIENCE: u32 = 3;

/// The number of fresh runs that a failure gets to come back in, and that a steady one must fail.
const FRESH_RUNS: u32 = 3;

/// The number of fresh runs from which the rate of a flaky failure is taken.
const RATE_RUNS: u32 = 12;

/// A case that a target fails.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The target.
    pub setup: Arc<Setup>,
    /// The case.
    pub case: Case,
    /// What a run that failed has shown.
    pub assessment: Assessment,
    /// Whether it outlasted the time limit at first, whatever it came to with more time.
    pub is_slow: bool,
    /// The fewest passes of the step at fault that it takes, once they are [known](Lab::isolate).
    pub passes: Option<Vec<String>>,
    /// Whether it is known to pass once its null constants are written out as zeros.
    pub(super) needs_null: bool,
    /// How often fresh processes have failed.
    fresh: Rate,
}

/// How often something has failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Rate {
    /// The number of runs that failed.
    pub failed: u32,
    /// The number of runs.
    pub runs: u32,
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} fresh runs", self.failed, self.runs)
    }
}

impl Failure {
    /// A failure that has been seen once.
    pub fn new(setup: Arc<Setup>, case: Case, assessment: Assessment) -> Self {
        Self {
            is_slow: assessment.verdict == Verdict::Hang,
            setup,
            case,
            assessment,
            passes: None,
            needs_null: false,
            fresh: Rate::default(),
        }
    }

    /// Whether a fresh process has shown it.
    pub fn is_confirmed(&self) -> bool {
        self.fresh.failed > 0
    }

    /// Whether a run that fails outlasts the time limit.
    pub fn is_hang(&self) -> bool {
        self.assessment.verdict == Verdict::Hang
    }

    /// Whether each run that fails resets a hardware device.
    pub fn resets_hardware(&self) -> bool {
        machine::resets_hardware(&self.setup, &self.assessment)
    }

    /// Whether another run may have caused it, so that it is confirmed with all others held up.
    pub fn is_disruptive(&self) -> bool {
        self.is_hang() || self.resets_hardware()
    }

    /// How often fresh processes have failed, unless all have.
    pub fn rate(&self) -> Option<Rate> {
        (self.fresh.failed < self.fresh.runs).then_some(self.fresh)
    }

    /// `flaky` if fresh runs disagree, and otherwise that of each run.
    pub fn verdict(&self) -> Verdict {
        match self.rate() {
            Some(Rate { failed: 1.., .. }) => Verdict::Flaky,
            _ => self.assessment.verdict,
        }
    }

    /// The signature of a run that fails. It says nothing of what reduction shows.
    pub fn symptom(&self) -> Signature {
        Signature::placed(&self.assessment)
    }
}

/// The conditions under which failures are run again.
#[derive(Clone, Copy)]
pub struct Lab<'l> {
    /// Where.
    pub machine: &'l Machine,
    /// What for.
    pub errand: &'l Errand,
    /// What outputs are held against, for want of a judgement.
    pub expected: Option<&'l Outputs>,
    /// A target on which a smaller case must still pass.
    pub baseline: Option<&'l Arc<Setup>>,
    /// Whether work must end with what it has.
    pub is_stopped: &'l (dyn Fn() -> bool + Sync),
}

impl Lab<'_> {
    /// Runs the failure in fresh processes until one shows it, or it has had its chances.
    pub fn confirm(&self, failure: &mut Failure) -> Result<(), Halt> {
        // A test that was merely slow will be slow again.
        let chances = |failure: &Failure| if failure.is_disruptive() { 1 } else { FRESH_RUNS };
        while failure.fresh.failed == 0 && failure.fresh.runs < chances(failure) {
            let was_alone = failure.is_disruptive();
            let run = self.afresh(failure, Validation::Always)?;
            failure.fresh.runs += 1;
            // What was a hang may be a crash, given more time.
            if run.verdict.is_failure() {
                (failure.assessment, failure.fresh.failed) = (run, 1);
                if failure.is_disruptive() && !was_alone {
                    failure.fresh = Rate::default();
                }
            }
        }
        Ok(())
    }

    /// Runs a confirmed failure until it is seen to be steady, or its rate is known.
    pub fn measure(&self, failure: &mut Failure) -> Result<(), Halt> {
        self.measure_from(failure, FRESH_RUNS)
    }

    /// The same, where it is steady if it fails `least` runs.
    fn measure_from(&self, failure: &mut Failure, least: u32) -> Result<(), Halt> {
        let needed = |failure: &Failure| match failure.rate() {
            _ if failure.is_disruptive() || failure.fresh.failed == 0 => 0,
            // Each run of it may take minutes.
            _ if failure.is_slow && (self.is_stopped)() => 0,
            None => least,
            Some(_) => RATE_RUNS,
        };
        while failure.fresh.runs < needed(failure) {
            let first = &failure.assessment;
            let run = self.afresh(failure, Validation::Seeking(first))?;
            // Two runs of one case may differ in their messages, as when memory is corrupted. One
            // that eats memory may meet the time limit first.
            let is_like =
                run.blame == first.blame && [first.verdict, Verdict::Hang].contains(&run.verdict);
            failure.fresh.failed += u32::from(is_like);
            failure.fresh.runs += 1;
        }
        Ok(())
    }

    /// The failure with another case, if a fresh process fails that in the same way.
    pub(super) fn repeat(&self, failure: &Failure, case: Case) -> Result<Option<Failure>, Halt> {
        let mut moved = Failure::new(Arc::clone(&failure.setup), case, failure.assessment.clone());
        self.confirm(&mut moved)?;
        Ok((moved.is_confirmed() && failure.assessment.is_repeated_by(&moved.assessment))
            .then_some(moved))
    }

    /// The same, if it also fails as steadily.
    pub fn carry_over(&self, failure: &Failure, case: Case) -> Result<Option<Failure>, Halt> {
        let Some(mut moved) = self.repeat(failure, case)? else { return Ok(None) };
        self.measure_from(
            &mut moved,
            if failure.rate().is_some() { RATE_RUNS } else { FRESH_RUNS },
        )?;
        Ok((moved.rate().is_none() || failure.rate().is_some()).then_some(moved))
    }

    /// Runs the case in a worker that has seen nothing else.
    fn afresh(&self, failure: &Failure, validation: Validation) -> Result<Assessment, Halt> {
        let mut limits = self.machine.limits;
        if failure.is_hang() || failure.is_slow {
            limits.time = limits.time.saturating_mul(HANG_PATIENCE);
        }
        let run = self.order(&failure.case, validation);
        self.machine.run_afresh(&failure.setup, (limits, failure.is_disruptive()), run)
    }

    /// Runs `case` beside whatever else is running.
    pub fn run(
        &self,
        seat: &mut Seat,
        case: &Case,
        validation: Validation,
    ) -> Result<Assessment, Halt> {
        self.machine.run(seat, self.order(case, validation))
    }

    fn order<'r>(&'r self, case: &'r Case, validation: Validation<'r>) -> Run<'r> {
        Run { case, expected: self.expected, validation, errand: self.errand }
    }
}
