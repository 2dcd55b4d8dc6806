//! Narrowing down who is at fault: which passes of a step, and which other targets agree.

use std::mem::discriminant;
use std::sync::Arc;

use serde::Serialize;

use super::{Failure, Lab, Seat, passing_over};
use crate::oracle::{Halt, Signature, Validation, Verdict};
use crate::target::step::Passes;
use crate::target::{Executor, Setup, Step, Target};

/// The most lists of passes that are tried.
const PASS_RUNS: usize = 150;

/// What another target makes of a case.
#[derive(Clone, Debug, Serialize)]
pub struct Opinion {
    /// Its name.
    pub target: String,
    /// The versions of its parts.
    pub version: String,
    /// Its verdict.
    pub verdict: Verdict,
    /// What was wrong or lacking.
    pub detail: String,
}

/// All that is known of a reduced failure.
#[derive(Clone, Debug)]
pub struct Dossier {
    /// That of its bucket.
    pub signature: Signature,
    /// The smallest case that is known to fail.
    pub failure: Failure,
    /// The fewest passes of the step at fault that it takes, if the step has passes.
    pub passes: Option<Vec<String>>,
    /// What other targets make of the case.
    pub others: Vec<Opinion>,
    /// Whether work on it has stopped before it was done.
    pub is_cut_short: bool,
}

impl Dossier {
    /// That of a failure on which work has not ended.
    pub fn unfinished(signature: Signature, failure: Failure) -> Self {
        Self { signature, failure, passes: None, others: Vec::new(), is_cut_short: true }
    }
}

impl Lab<'_> {
    /// wgpu has naga inside it. If that alone fails a case as wgpu has, this is its failure, so that
    /// one bug of naga's is not reported again for each driver. `naga` keeps a worker for it.
    pub fn traced_to_naga(
        &self,
        failure: &Failure,
        naga: &mut Option<Seat>,
    ) -> Result<Option<Failure>, Halt> {
        let Target { steps, executor, .. } = &failure.setup.target;
        let is_direct = steps.is_empty() && matches!(executor, Executor::Wgpu(_));
        // A baseline must pass what is reported, which says nothing of naga alone.
        if !is_direct || self.baseline.is_some() || failure.is_disruptive() {
            return Ok(None);
        }
        let seat = match naga {
            Some(seat) => seat,
            None => {
                let setup = Setup::probe(Target::new(vec![Step::NAGA], Executor::Interp))?;
                naga.insert(self.machine.seat(Arc::new(setup)))
            }
        };
        let run = self.run(seat, &failure.case, Validation::Screening(None))?;
        let setup = Arc::clone(&seat.examiner.setup);
        Ok((run.verdict == failure.assessment.verdict)
            .then(|| Failure::new(setup, failure.case.clone(), run)))
    }

    /// Finds out whose fault a reduced failure is, and asks `others` about it.
    pub fn conclude(
        &self,
        signature: Signature,
        failure: Failure,
        others: &[Arc<Setup>],
    ) -> Result<Dossier, Halt> {
        let passes = passes(self, &failure)?;
        let failure = with_only(self, failure, passes.as_deref())?;
        let others = opinions(self, &failure, others);
        Ok(Dossier { signature, failure, passes, others, is_cut_short: false })
    }
}

/// `failure` with only `passes` in the step at fault, if that has a list of them. A preset stays,
/// since it is what users run.
fn with_only(lab: &Lab, failure: Failure, passes: Option<&[String]>) -> Result<Failure, Halt> {
    let mut steps = failure.setup.target.steps.clone();
    match (failure.blamed_step().map(|at| &mut steps[at]), passes) {
        (Some(Step::SpirvOpt(Passes::List(all))), Some(kept)) if all != kept => {
            *all = kept.to_vec()
        }
        _ => return Ok(failure),
    }
    let mut fewer = failure.clone();
    fewer.setup = Arc::new(failure.setup.with_steps(steps));
    Ok(passing_over(lab.carry_over(&fewer, failure.case.clone()))?.unwrap_or(failure))
}

/// The verdicts of `targets` on the case of `failure`. Its own target is left out, and so is one
/// that cannot run.
fn opinions(lab: &Lab, failure: &Failure, targets: &[Arc<Setup>]) -> Vec<Opinion> {
    let mut asked = vec![&failure.setup];
    for setup in targets {
        // One driver goes by several names.
        let is_same = |it: &&Arc<Setup>| {
            it.target.steps == setup.target.steps
                && discriminant(&it.target.executor) == discriminant(&setup.target.executor)
                && it.versions.values().eq(setup.versions.values())
        };
        // What holds up one target may reset another's hardware.
        let is_safe = !failure.is_disruptive() || setup.hardware().is_none();
        if is_safe && !asked.iter().any(is_same) {
            asked.push(setup);
        }
    }
    // What was expected without the judge holds for one target alone.
    let lab = Lab { expected: None, ..*lab };
    let ask = |setup: &&Arc<Setup>| {
        let mut seat = lab.machine.seat(Arc::clone(setup));
        let run = lab.run(&mut seat, &failure.case, Validation::OnFailure).ok()?;
        Some(Opinion {
            target: setup.target.to_string(),
            version: Vec::from_iter(setup.versions.values().cloned()).join("; "),
            verdict: run.verdict,
            detail: run.detail.lines().next().unwrap_or_default().to_owned(),
        })
    };
    asked[1..].iter().take_while(|_| !(lab.is_stopped)()).filter_map(ask).collect()
}

/// The shortest list of the passes of the step at fault with which it still fails, if it has passes.
fn passes(lab: &Lab, failure: &Failure) -> Result<Option<Vec<String>>, Halt> {
    let (Some(index), None) = (failure.blamed_step(), failure.rate()) else { return Ok(None) };
    let setup = failure.narrowed();
    let Some(all) = setup.target.steps[index].passes() else { return Ok(None) };
    let mut seat = lab.seat_for(failure);
    let select = |kept: &[usize]| Vec::from_iter(kept.iter().map(|&at| all[at].clone()));
    let mut fails = |kept: &[usize]| {
        if kept.is_empty() {
            return Ok::<_, Halt>(false);
        }
        let mut steps = setup.target.steps.clone();
        steps[index] = Step::with_passes(select(kept));
        seat.examiner.switch(Arc::new(setup.with_steps(steps)));
        passing_over(
            lab.run(&mut seat, &failure.case, Validation::Seeking(&failure.assessment))
                .map(|it| failure.assessment.is_suggested_by(&it)),
        )
    };
    if !fails(&Vec::from_iter(0..all.len()))? {
        return Ok(None);
    }
    let kept = isoshade_reducer::minimise(
        &vec![Vec::new(); all.len()],
        lab.budget(failure, PASS_RUNS),
        fails,
    )?;
    Ok(Some(select(&kept.best)))
}
