//! A case that a target fails, and what it means to fail in the same way.

use std::fmt;
use std::sync::Arc;

use isoshade_judge::Case;
use isoshade_mutate::reduce::Demand;
use isoshade_scene::Language;
use isoshade_targets::{Part, Setup, executor};
use serde::Serialize;

use super::testers;
use crate::logs::Signature;
use crate::oracle::{Assessment, Verdict};

/// A case that a target fails.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The target.
    pub setup: Arc<Setup>,
    /// The case.
    pub case: Case,
    /// What a run that failed has shown.
    pub assessment: Assessment,
    /// The fewest passes of the step at fault that it takes, once they are known.
    pub passes: Option<Vec<String>>,
    /// Whether it outlasted the time limit at first, whatever it came to with more time.
    pub(super) is_slow: bool,
    /// How often fresh processes have failed.
    pub(super) fresh: Rate,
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
    /// A failure that has been seen once. Source that the target has not read is no part of it.
    pub fn new(setup: Arc<Setup>, mut case: Case, assessment: Assessment) -> Self {
        let setup = setup.for_scene(&case.scene);
        if setup.target.language == Language::Spv
            && case.scene.shaders.iter().any(|it| it.source.is_some())
        {
            case = Case::new(case.scene.without_sources());
        }
        if let Some(subgroups) = assessment.subgroups {
            case = case.with_subgroups(subgroups);
        }
        let is_slow = assessment.verdict == Verdict::Hang;
        Self { setup, case, assessment, passes: None, is_slow, fresh: Rate::default() }
    }

    /// Whether it is a wrong output, and `setup` gives no outputs.
    pub fn is_unseen_on(&self, setup: &Setup) -> bool {
        self.assessment.verdict == Verdict::Mismatch
            && !setup.target.executor.work().checks_outputs()
    }

    /// Whether a fresh process has shown it.
    pub fn is_confirmed(&self) -> bool {
        self.fresh.failed > 0
    }

    /// How often fresh processes have failed, unless all have.
    pub fn rate(&self) -> Option<Rate> {
        (self.fresh.failed < self.fresh.runs).then_some(self.fresh)
    }

    /// `flaky` if fresh runs disagree, and otherwise the verdict of each run.
    pub fn verdict(&self) -> Verdict {
        match self.rate() {
            Some(Rate { failed: 1.., .. }) => Verdict::Flaky,
            _ => self.assessment.verdict,
        }
    }

    /// The signature of a run that fails. It says nothing of what experiments show.
    pub fn symptom(&self) -> Signature {
        Signature::placed(&self.assessment)
    }

    /// The index of the step that shows the failure, unless it takes the executor.
    pub fn failing_step(&self) -> Option<usize> {
        match self.assessment.seen_at()? {
            Part::Step(index) => Some(index),
            Part::Executor => None,
        }
    }

    pub(super) fn is_hang(&self) -> bool {
        self.assessment.verdict == Verdict::Hang
    }

    /// Whether each run that fails resets a hardware device.
    pub fn resets_hardware(&self) -> bool {
        testers::resets_hardware(&self.setup, &self.assessment)
    }

    /// Whether it says nothing of its cause, and experiments can be made to find that.
    pub(super) fn needs_experiment(&self) -> bool {
        self.verdict() != Verdict::Flaky && !self.resets_hardware() && self.symptom().is_weak()
    }

    /// The target without what comes after the part that shows the failure.
    pub(super) fn narrowed(&self) -> Arc<Setup> {
        let Some(index) = self.failing_step() else { return Arc::clone(&self.setup) };
        let steps = self.setup.target.steps[..=index].to_vec();
        let narrow = |executor| self.setup.with_executor(executor).with_steps(steps.clone());
        // Some text is read back only for an executor's sake.
        let own = self.setup.target.route().unwrap_or_default().into_iter();
        let hops = own.take_while(|hop| matches!(hop.part, Part::Step(at) if at <= index)).count();
        let unjudged = narrow(executor::none());
        let is_enough = unjudged.target.route().is_ok_and(|route| route.len() >= hops);
        let judged = narrow(executor::interp());
        let is_judged = self.assessment.verdict == Verdict::Mismatch || !is_enough;
        Arc::new(if is_judged && judged.target.route().is_ok() { judged } else { unjudged })
    }

    /// What a smaller case must be, if one can be vouched for.
    pub(super) fn demand(&self) -> Option<Demand> {
        let is_on_unjudged_device = self.case.standard.is_err() && self.failing_step().is_none();
        match self.assessment.verdict {
            Verdict::Mismatch => self.case.standard.is_ok().then_some(Demand::Judged),
            // Nothing would show that the shader itself still ends.
            Verdict::Hang | Verdict::DeviceLost if is_on_unjudged_device => None,
            // Nor that it keeps within its arrays.
            Verdict::Crash if is_on_unjudged_device && self.symptom().is_weak() => None,
            // A report's script must pass once the compiler is mended.
            _ => Some(Demand::Defined),
        }
    }
}

/// Whether `run` fails as `first` has. It may have a stack frame that `first` lacks.
pub fn fails_alike(first: &Assessment, run: &Assessment) -> bool {
    if (first.verdict, first.blamed()) != (run.verdict, run.blamed()) {
        return false;
    }
    if (&first.detail, &first.log) == (&run.detail, &run.log) {
        return true;
    }
    let signature = Signature::of(first);
    signature == Signature::of(run) || first.detail == run.detail && signature.is_weak()
}

/// The same, as far as can be told without a debugger, which only fresh runs get.
pub fn fails_alike_ignoring_frame(first: &Assessment, run: &Assessment) -> bool {
    let says = |it: &'_ Assessment| (it.verdict, it.blamed().to_owned(), it.detail.clone());
    fails_alike(first, run) || says(first) == says(run) && Signature::of(run).is_weak()
}
