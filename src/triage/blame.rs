//! Narrowing down who is at fault: which passes of a step, and which other targets agree.

use std::mem::discriminant;
use std::sync::Arc;

use serde::Serialize;

use super::{Failure, Lab, Seat, passing_over};
use crate::oracle::{Halt, Signature, Validation, Verdict};
use isoshade_targets::step::{Language, Passes};
use isoshade_targets::{Backend, Executor, Setup, Step, Target};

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
    /// What other targets make of the case.
    pub others: Vec<Opinion>,
    /// Whether work on it has stopped before it was done.
    pub is_cut_short: bool,
}

impl Dossier {
    /// That of a failure on which work has not ended.
    pub fn unfinished(signature: Signature, failure: Failure) -> Self {
        Self { signature, failure, others: Vec::new(), is_cut_short: true }
    }
}

/// Workers for naga alone, by what it writes. Each is started when it is first needed.
#[derive(Debug, Default)]
pub struct NagaSeats {
    spv: Option<Seat>,
    glsl: Option<Seat>,
}

impl Lab<'_> {
    /// If naga alone fails a case as wgpu or `naga:glsl` has, this is its failure, so that one bug of
    /// naga's is not reported again for each driver. `seats` keeps the workers for it.
    pub fn traced_to_naga(
        &self,
        failure: &Failure,
        seats: &mut NagaSeats,
    ) -> Result<Option<Failure>, Halt> {
        let Target { steps, executor, .. } = &failure.setup.target;
        let (spv, glsl) = ((Language::Spv, &mut seats.spv), (Language::Glsl, &mut seats.glsl));
        let suspects = match (&steps[..], executor) {
            // A baseline must pass what is reported, which says nothing of naga alone.
            _ if self.baseline.is_some() || failure.is_disruptive() => vec![],
            ([], Executor::Wgpu(Backend::Gl)) => vec![spv, glsl],
            ([], Executor::Wgpu(_)) => vec![spv],
            // Each run of it starts glslang, which would take most of a reduction's time.
            ([Step::Naga(Language::Glsl)], _) if failure.blamed_step().is_some() => vec![spv],
            _ => vec![],
        };
        for (language, kept) in suspects {
            let target = Target::new(vec![Step::Naga(language)], Executor::Interp);
            let seat = match kept {
                Some(seat) => seat,
                None => match Setup::probe(target) {
                    Ok(setup) => kept.insert(self.machine.seat(Arc::new(setup))),
                    // Nothing is installed that reads GLSL back.
                    Err(_) => continue,
                },
            };
            let run = self.run(seat, &failure.case, Validation::Screening(None))?;
            if run.verdict == failure.assessment.verdict {
                let setup = Arc::clone(&seat.examiner.setup);
                return Ok(Some(Failure::new(setup, failure.case.clone(), run)));
            }
        }
        Ok(None)
    }

    /// Finds out whose fault a reduced failure is, and asks `others` about it.
    pub fn conclude(
        &self,
        signature: Signature,
        failure: Failure,
        others: &[Arc<Setup>],
    ) -> Result<Dossier, Halt> {
        let failure = self.isolate(failure)?;
        let others = opinions(self, &failure, others);
        Ok(Dossier { signature, failure, others, is_cut_short: false })
    }

    /// `failure` with the fewest passes that it takes, if the step at fault has passes.
    pub fn isolate(&self, failure: Failure) -> Result<Failure, Halt> {
        if failure.passes.is_some() {
            return Ok(failure);
        }
        let mut fewest = passes(self, &failure, false)?;
        if let Some(found) = fewest.as_ref().filter(|_| failure.may_slip())
            && !is_repeated_with(self, &failure, found)?
        {
            fewest = passes(self, &failure, true)?;
        }
        let Some(fewest) = fewest else { return Ok(failure) };
        // A preset stays, since it is what users run.
        let fewer = match failure.listed_passes().is_some_and(|all| all != fewest) {
            true => passing_over(self.carry_over(&failure.with(&fewest), failure.case.clone()))?,
            false => None,
        };
        let mut failure = fewer.unwrap_or(failure);
        failure.passes = Some(fewest);
        Ok(failure)
    }

    /// A pass may do anything with a module that an earlier one has spoilt. If the passes before the
    /// last that `failure` takes fail already, this is their failure.
    pub fn traced_to_earlier_pass(&self, failure: &Failure) -> Result<Option<Failure>, Halt> {
        let (Some([earlier @ .., _]), false) = (failure.listed_passes(), failure.is_disruptive())
        else {
            return Ok(None);
        };
        if earlier.is_empty() || failure.passes.is_none() {
            return Ok(None);
        }
        let shorter = failure.with(earlier);
        let run = self.run(&mut self.seat_for(&shorter), &failure.case, Validation::Always)?;
        Ok((run.verdict == Verdict::InvalidOutput && run.blame == failure.assessment.blame)
            .then(|| Failure::new(shorter.setup, shorter.case, run)))
    }
}

impl Failure {
    /// Whether the step at fault has a list of more than one pass.
    pub fn has_several_passes(&self) -> bool {
        self.listed_passes().is_some_and(|all| all.len() > 1)
    }

    /// The passes of the step at fault, if it has a list of them and no preset.
    fn listed_passes(&self) -> Option<&[String]> {
        match &self.setup.target.steps[self.blamed_step()?] {
            Step::SpirvOpt(Passes::List(all)) => Some(all),
            _ => None,
        }
    }

    /// This failure, with `passes` in the place of the step at fault.
    fn with(&self, passes: &[String]) -> Self {
        let (mut steps, mut moved) = (self.setup.target.steps.clone(), self.clone());
        if let Some(at) = self.blamed_step() {
            steps[at] = Step::with_passes(passes.to_vec());
        }
        moved.setup = Arc::new(self.setup.with_steps(steps));
        moved
    }
}

/// Whether a fresh process shows `failure` with only `passes`.
fn is_repeated_with(lab: &Lab, failure: &Failure, passes: &[String]) -> Result<bool, Halt> {
    Ok(passing_over(lab.repeat(&failure.with(passes), failure.case.clone()))?.is_some())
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
/// If the search `is_strict`, a fresh process must show each failure too.
fn passes(lab: &Lab, failure: &Failure, is_strict: bool) -> Result<Option<Vec<String>>, Halt> {
    let (Some(index), None) = (failure.blamed_step(), failure.rate()) else { return Ok(None) };
    let Some(all) = failure.setup.target.steps[index].passes() else { return Ok(None) };
    let mut seat = lab.seat_for(failure);
    let select = |kept: &[usize]| Vec::from_iter(kept.iter().map(|&at| all[at].clone()));
    let mut fails = |kept: &[usize]| {
        if kept.is_empty() {
            return Ok::<_, Halt>(false);
        }
        let (passes, sought) = (select(kept), &failure.assessment);
        seat.examiner.switch(failure.with(&passes).narrowed());
        let run = lab.run(&mut seat, &failure.case, Validation::Seeking(sought));
        Ok(passing_over(run.map(|it| sought.is_suggested_by(&it)))?
            && (!is_strict || is_repeated_with(lab, failure, &passes)?))
    };
    if !fails(&Vec::from_iter(0..all.len()))? {
        return Ok(None);
    }
    let kept = isoshade_reducer::minimise(
        &vec![Vec::new(); all.len()],
        lab.budget(failure, PASS_RUNS),
        fails,
    )?;
    Ok(kept.is_finished.then(|| select(&kept.best)))
}
