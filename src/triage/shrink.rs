//! Reducing a failure: what counts as failing in the same way, and on how much of the target.

use std::sync::Arc;
use std::time::Duration;

use super::{Essence, Failure, Lab, Seat};
use crate::oracle::{Assessment, Case, Halt, Validation, Verdict};
use isoshade_mutate::reduce::{self, Budget, Demand, Reduced, Vetting};
use isoshade_targets::{Executor, Phase, Setup, Step};

/// The share of a flaky candidate's failures that its votes may miss.
const MISS_RATE: f64 = 0.1;

/// The most runs of one flaky candidate.
const MAX_VOTES: usize = 10;

/// A candidate is taken to hang after this long. What is left at the end must outlast the whole limit.
const HANG_TIME: Duration = Duration::from_secs(2);

/// Says of candidates whether they fail as one failure does. It has workers of its own.
pub struct Trial<'t> {
    lab: &'t Lab<'t>,
    failure: &'t Failure,
    /// That of a failure which has no message to tell it from others.
    essence: Option<Essence>,
    seat: Seat,
    baseline: Option<Seat>,
    is_strict: bool,
}

impl Trial<'_> {
    /// If `is_strict`, a fresh process must also show each failure: see [`Failure::may_slip`].
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// Whether `case` fails in the same way, and passes on the baseline.
    pub fn fails(&mut self, case: &Case) -> Result<bool, Halt> {
        let run = self.lab.run(&mut self.seat, case, Validation::Seeking(&self.failure.assessment));
        self.is_shown_by(case, &run?)
    }

    /// The same in a worker that is running already, if it is one of the failure's target. One case
    /// is not worth a new one.
    pub fn fails_in(&mut self, seat: &mut Seat, case: &Case) -> Result<bool, Halt> {
        if seat.examiner.setup.target != self.failure.setup.target {
            return self.fails(case);
        }
        let run = self.lab.run(seat, case, Validation::Seeking(&self.failure.assessment));
        self.is_shown_by(case, &run?)
    }

    fn is_shown_by(&mut self, case: &Case, run: &Assessment) -> Result<bool, Halt> {
        let sought = &self.failure.assessment;
        // A script can show a wrong output, but not that a step has added undefined behaviour.
        let shows_less = sought.difference.is_some() && run.difference.is_none();
        if shows_less || !sought.is_suggested_by(run) {
            return Ok(false);
        }
        // With no message to tell, a cut may have set off another bug.
        if self
            .essence
            .as_ref()
            .is_some_and(|it| Essence::of_failure(&case.scene, run).is_apart_from(it))
        {
            return Ok(false);
        }
        if self.is_strict && self.lab.repeat(self.failure, case.clone())?.is_none() {
            return Ok(false);
        }
        let Some(baseline) = &mut self.baseline else { return Ok(true) };
        let validation = match sought.verdict {
            Verdict::InvalidOutput => Validation::Always,
            _ => Validation::OnFailure,
        };
        Ok(self.lab.run(baseline, case, validation)?.verdict == Verdict::Pass)
    }
}

/// A candidate is no test of ours, so one that we cannot handle is taken not to fail.
pub fn passing_over<T: Default>(result: Result<T, Halt>) -> Result<T, Halt> {
    match result {
        Err(Halt::SelfCheck(_)) => Ok(T::default()),
        other => other,
    }
}

impl Failure {
    /// The index of the step that is at fault, if one is.
    pub fn blamed_step(&self) -> Option<usize> {
        match self.assessment.phase()? {
            Phase::Step(index) => Some(index),
            Phase::Executor => None,
        }
    }

    /// The target without what comes after the part that is at fault.
    pub(super) fn narrowed(&self) -> Arc<Setup> {
        let Some(index) = self.blamed_step() else { return Arc::clone(&self.setup) };
        let mut setup = self.setup.with_steps(self.setup.target.steps[..=index].to_vec());
        setup.target.executor = match self.assessment.verdict {
            Verdict::Mismatch => Executor::Interp,
            _ => Executor::None,
        };
        setup.adapter = None;
        Arc::new(setup)
    }

    /// Whether a cut may lead to another crash unseen, since only fresh runs get stack frames.
    pub fn may_slip(&self) -> bool {
        self.symptom().top_frame().is_some()
    }

    /// Whether a smaller case can be vouched for.
    pub fn is_reducible(&self) -> bool {
        self.demand().is_some()
    }

    /// What a smaller case must be, if one can be vouched for.
    fn demand(&self) -> Option<Demand> {
        let is_judged = self.case.standard.is_ok();
        match self.assessment.verdict {
            Verdict::Mismatch => is_judged.then_some(Demand::Judged),
            // Nothing would show that the shader itself still ends.
            Verdict::Hang | Verdict::DeviceLost if !is_judged && self.blamed_step().is_none() => {
                None
            }
            // Nor that it keeps within its arrays.
            Verdict::Crash if !is_judged && self.blamed_step().is_none() && self.is_mute() => None,
            // A report's script must pass once the compiler is mended.
            _ => Some(Demand::Defined),
        }
    }
}

impl Lab<'_> {
    /// A trial for candidates of `failure`.
    pub fn trial<'t>(&'t self, failure: &'t Failure) -> Trial<'t> {
        let baseline = self.baseline.map(|it| self.machine.seat(Arc::clone(it)));
        Trial {
            lab: self,
            failure,
            essence: failure.is_mute().then(|| failure.essence()),
            seat: self.seat_for(failure),
            baseline,
            is_strict: false,
        }
    }

    /// A seat for candidates of `failure`, on as much of its target as they need.
    pub(super) fn seat_for(&self, failure: &Failure) -> Seat {
        let mut limits = self.machine.limits;
        if failure.is_hang() {
            limits.time = limits.time.min(HANG_TIME);
        }
        self.machine.seat_under(failure.narrowed(), limits)
    }

    /// A budget of `runs`, with as many votes as `failure` needs.
    pub fn budget(&self, failure: &Failure, runs: usize) -> Budget<'_> {
        let votes = failure.rate().map_or(1.0, |rate| {
            MISS_RATE.log(1.0 - f64::from(rate.failed) / f64::from(rate.runs)).ceil()
        });
        Budget::of(runs).with_votes((votes as usize).clamp(1, MAX_VOTES)).until(self.is_stopped)
    }

    /// The failure with the smallest case that `runs` runs find, `jobs` at a time, and that a fresh
    /// process confirms. `on_best` sees each smaller case.
    pub fn minimise(
        &self,
        failure: &Failure,
        (runs, jobs): (usize, usize),
        mut on_best: impl FnMut(&Case) -> Result<(), Halt>,
    ) -> Result<Reduced<Failure>, Halt> {
        let Some(demand) = failure.demand() else {
            return Ok(Reduced::unchanged(failure.clone()));
        };
        // A pass that is not needed would keep alive all that hides the fault from it.
        let failure = &match failure.has_several_passes() && runs > 0 {
            true => self.isolate(failure.clone())?,
            false => failure.clone(),
        };
        // Any other compiler may do anything with a module that is not valid.
        let vetting = match (failure.blamed_step(), failure.setup.target.steps.first()) {
            (Some(_), Some(Step::Naga(_) | Step::SpirvOpt(_))) => Vetting::ByTrial,
            _ => Vetting::First,
        };
        let mut attempt = |runs, is_strict: bool| {
            let trial = |_| {
                let mut trial = self.trial(failure).strict(is_strict);
                move |case: &Case| passing_over(trial.fails(case))
            };
            let (mut trials, budget) =
                (Vec::from_iter((0..jobs).map(trial)), self.budget(failure, runs));
            let reduced =
                reduce::case(&failure.case, (demand, vetting), budget, &mut trials, &mut on_best)?;
            drop(trials);
            // Each failing run of it may cost a reset.
            let best = match reduced.runs {
                0 => Some(failure.clone()),
                _ => passing_over(self.carry_over(failure, reduced.best.clone()))?,
            };
            Ok::<_, Halt>(reduced.map(|_| best))
        };
        let mut reduced = attempt(runs, false)?;
        if reduced.best.is_none() && failure.may_slip() {
            let spent = reduced.runs;
            reduced = attempt(runs.saturating_sub(spent), true)?;
            reduced.runs += spent;
        }
        reduced.is_finished &= reduced.best.is_some();
        if reduced.is_finished && failure.is_mute() {
            let narrow = |best| self.try_without_nulls(self.isolate(best)?);
            reduced.best = reduced.best.map(narrow).transpose()?;
        }
        Ok(reduced.map(|best| best.unwrap_or_else(|| failure.clone())))
    }

    /// Learns whether a minimal wrong output needs a null constant. Its module does not show that,
    /// since reduction puts them wherever any value will do.
    fn try_without_nulls(&self, mut failure: Failure) -> Result<Failure, Halt> {
        if failure.verdict() != Verdict::Mismatch || failure.bucket_of_pass().is_some() {
            return Ok(failure);
        }
        for id in failure.case.scene.subjects() {
            let module = failure.case.scene[id].binary.decode().ok();
            let Some(plain) = module.and_then(|it| it.without_nulls()) else { continue };
            let case = Case::new(failure.case.scene.with_binary(id, plain.encode()));
            let run = self.run(&mut self.seat_for(&failure), &case, Validation::OnFailure);
            failure.needs_null |= passing_over(run.map(|it| it.verdict == Verdict::Pass))?;
        }
        Ok(failure)
    }
}
