//! Running a case on a target, and deciding whose fault a failure is.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::sync::Arc;

use super::{Assessment, Blame, Case, Difference, Halt, Standard, Verdict, tolerance};
use crate::interp::{self, Judgement, Options, Refusal, Relation};
use crate::scene::{Outputs, Scene, ShaderId};
use crate::target::{
    Executor, Extent, Fault, Limits, Outcome, Phase, Runner, Setup, Stop, Unavailable,
};
use crate::tool::{self, Validity};

/// A driver's limit on loop iterations counts those of all the invocations that run together.
const LOOP_LIMIT_MARGIN: u64 = 16;

/// How many times longer than before a shader must run for a step to be blamed for it.
const FUEL_MARGIN: u64 = 64;

/// When the validator runs on a case and on what the steps make of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Validation {
    /// Whatever the verdict.
    Always,
    /// Before a compiler is blamed.
    OnFailure,
}

/// Gives verdicts for one target.
#[derive(Debug)]
pub struct Examiner {
    /// The target.
    pub setup: Arc<Setup>,
    runner: Runner,
}

impl Examiner {
    /// An examiner with a fresh worker.
    pub fn new(setup: Arc<Setup>, limits: Limits) -> Self {
        Self { runner: Runner::new(setup.target.clone(), limits), setup }
    }

    /// The verdict on `case`. If the judge cannot run it, its outputs are held against `baseline`:
    /// those of its reference on this target.
    pub fn examine(
        &mut self,
        case: &Case,
        baseline: Option<&Outputs>,
        validation: Validation,
    ) -> Result<Assessment, Halt> {
        // What a driver does with undefined behaviour blames nobody, and may never end.
        let is_undefined = matches!(case.standard, Err(Refusal::Undefined(_)));
        let outcome = self
            .runner
            .run(&case.scene, if is_undefined { Extent::Steps } else { Extent::Whole })?;
        let assessment = self.assess(case, baseline, &outcome)?;
        let is_unchecked = match assessment.verdict {
            // An invalid product is often one that nothing will take.
            Verdict::Unsupported => !outcome.products.is_empty(),
            _ => self.setup.target.executor == Executor::None,
        };
        if assessment.verdict.is_failure() || validation == Validation::Always || is_unchecked {
            if let Some((_, why)) = invalidity(&case.scene, &case.scene)? {
                return Err(Halt::SelfCheck(format!("the variant is not valid: {why}")));
            }
            for (index, product) in outcome.products.iter().enumerate() {
                if let Some((shader, why)) = invalidity(product, &case.scene)? {
                    let invalid =
                        self.stopped(Phase::Step(index), &Fault::InvalidOutput.because(why))?;
                    return Ok(Assessment {
                        product: Some(product.clone()),
                        culprit: Some(shader),
                        ..invalid
                    });
                }
            }
        }
        Ok(Assessment { culprit: outcome.culprit, ..assessment })
    }

    fn assess(
        &self,
        case: &Case,
        baseline: Option<&Outputs>,
        outcome: &Outcome,
    ) -> Result<Assessment, Halt> {
        let executor = &self.setup.target.executor;
        if let Some((phase @ Phase::Step(_), stop)) = &outcome.stop {
            return self.stopped(*phase, stop);
        }
        let mut assessment = match (&case.standard, &outcome.stop) {
            (Err(Refusal::Undefined(how)), _) => {
                Assessment::new(Verdict::Undefined, how.to_string())
            }
            _ if *executor == Executor::None => Assessment::new(Verdict::Pass, ""),
            (Ok(judgement), _) => self.judged(case, judgement, outcome)?,
            (Err(refusal), _) if *executor == Executor::Interp => {
                Assessment::new(Verdict::Unsupported, refusal.to_string())
            }
            // Nothing shows that the shader itself ends.
            (Err(refusal), Some((_, stop))) if stop.fault == Fault::Hang && baseline.is_none() => {
                Assessment::new(Verdict::Unsupported, format!("{}, and {refusal}", stop.message))
            }
            (Err(_), Some((phase, stop))) => self.stopped(*phase, stop)?,
            (Err(refusal), None) => self.unjudged(&case.scene, refusal, baseline, outcome),
        };
        assessment.outputs = assessment.outputs.or_else(|| outcome.outputs.clone());
        Ok(assessment)
    }

    /// Holds each step's product against the module before it, and the executor against the module
    /// that it received.
    fn judged(
        &self,
        case: &Case,
        judgement: &Judgement,
        outcome: &Outcome,
    ) -> Result<Assessment, Halt> {
        let mut standard = Cow::Borrowed(judgement);
        let mut is_wider = false;
        for (index, product) in outcome.products.iter().enumerate() {
            let blame = Some(self.blame(Some(Phase::Step(index))));
            let mismatch = |detail| Assessment {
                blame,
                product: Some(product.clone()),
                ..Assessment::new(Verdict::Mismatch, detail)
            };
            let later = match interp::judge(product, &Options::default()) {
                Ok(later) => later,
                Err(Refusal::Undefined(how)) => {
                    return Ok(mismatch(format!("it adds undefined behaviour: {how}")));
                }
                Err(Refusal::OutOfFuel) if ends_soon(&case.scene) => {
                    let detail = "it makes a shader that ends soon into one that does not end";
                    return Ok(mismatch(detail.to_owned()));
                }
                Err(refusal) => return self.unjudged_product(&standard, &refusal, outcome),
            };
            match interp::compare(&standard, &later) {
                Relation::Broken(how) => {
                    // What a driver has drawn is better evidence than what it would draw.
                    let drawn = outcome.outputs.as_ref().and_then(|it| difference(&standard, it));
                    let difference =
                        drawn.or_else(|| difference(&standard, &later.witness())).map(|(it, _)| it);
                    return Ok(Assessment { difference, ..mismatch(how.to_string()) });
                }
                relation => is_wider |= matches!(relation, Relation::Wider),
            }
            standard = Cow::Owned(later);
        }
        if let Executor::Wgpu(_) = self.setup.target.executor {
            // Inside wgpu, naga drops `NoContraction`.
            let received = outcome.products.last().unwrap_or(&case.scene);
            let loose: Standard =
                interp::judge(received, &Options { loose_floats: true, ..Options::default() });
            standard = loose.map_or(standard, Cow::Owned);
        }
        Ok(Assessment { is_wider, ..self.executed(&standard, Some(Phase::Executor), outcome)? })
    }

    /// A step has made something that the judge cannot run, so only the last outputs can be judged,
    /// and no single part blamed for them.
    fn unjudged_product(
        &self,
        standard: &Judgement,
        refusal: &Refusal,
        outcome: &Outcome,
    ) -> Result<Assessment, Halt> {
        match self.setup.target.executor {
            Executor::Interp => {
                Ok(Assessment::new(Verdict::Unsupported, format!("after a step, {refusal}")))
            }
            _ => self.executed(standard, None, outcome),
        }
    }

    fn executed(
        &self,
        standard: &Judgement,
        phase: Option<Phase>,
        outcome: &Outcome,
    ) -> Result<Assessment, Halt> {
        let Some(outputs) = &outcome.outputs else {
            return match &outcome.stop {
                Some((phase, stop)) => self.stopped(*phase, stop),
                None => Ok(Assessment {
                    outputs: Some(standard.witness()),
                    ..Assessment::new(Verdict::Pass, "")
                }),
            };
        };
        let Some((difference, detail)) = difference(standard, outputs) else {
            return Ok(Assessment::new(Verdict::Pass, ""));
        };
        if let Some(limit) = self.loop_limit()
            && standard.max_loop_iterations().saturating_mul(LOOP_LIMIT_MARGIN) > limit
        {
            let detail =
                format!("more loop iterations than the driver's limit of {limit} leaves room for");
            return Ok(Assessment::new(Verdict::Unsupported, detail));
        }
        let (blame, difference) = (Some(self.blame(phase)), Some(difference));
        Ok(Assessment { blame, difference, ..Assessment::new(Verdict::Mismatch, detail) })
    }

    fn unjudged(
        &self,
        scene: &Scene,
        refusal: &Refusal,
        baseline: Option<&Outputs>,
        outcome: &Outcome,
    ) -> Assessment {
        let pair = baseline.zip(outcome.outputs.as_ref()).filter(|_| !self.may_cut_short(refusal));
        let Some(difference) =
            pair.and_then(|(expected, actual)| tolerance::difference(scene, expected, actual))
        else {
            return Assessment::new(Verdict::Pass, format!("not judged: {refusal}"));
        };
        let (count, name) = (difference.wrong.len(), &scene[difference.resource].name);
        let detail = format!("{count} components of {name} differ from the reference's; {refusal}");
        let phase = self.setup.target.steps.is_empty().then_some(Phase::Executor);
        let (blame, difference) = (Some(self.blame(phase)), Some(difference));
        Assessment { blame, difference, ..Assessment::new(Verdict::Mismatch, detail) }
    }

    /// Whether a shader that outlasts the judge's fuel may outlast the driver's patience too.
    pub(super) fn may_cut_short(&self, refusal: &Refusal) -> bool {
        *refusal == Refusal::OutOfFuel && self.loop_limit().is_some()
    }

    fn loop_limit(&self) -> Option<u64> {
        self.setup.adapter.as_ref()?.loop_limit()
    }

    fn stopped(&self, phase: Phase, stop: &Stop) -> Result<Assessment, Halt> {
        let verdict = match stop.fault {
            Fault::Crash => Verdict::Crash,
            Fault::Hang => Verdict::Hang,
            Fault::Rejected => Verdict::Rejected,
            Fault::InvalidOutput => Verdict::InvalidOutput,
            Fault::DeviceLost => Verdict::DeviceLost,
            Fault::Unsupported => Verdict::Unsupported,
            Fault::Ours => return Err(Halt::SelfCheck(stop.message.clone())),
            Fault::Environment => return Err(Unavailable(stop.message.clone()).into()),
        };
        let blame = Some(self.blame(Some(phase)));
        Ok(Assessment { blame, log: stop.log.clone(), ..Assessment::new(verdict, &stop.message) })
    }

    pub(super) fn blame(&self, phase: Option<Phase>) -> Blame {
        let Setup { target, adapter, .. } = &*self.setup;
        let mut executor = target.executor.to_string();
        if let (Some(adapter), Some(_)) = (adapter, target.executor.driver()) {
            executor = format!(
                "{}:{}",
                executor.split(':').next().unwrap_or_default(),
                adapter.short_name()
            );
        }
        let name = match phase {
            Some(Phase::Step(index)) => target.steps[index].to_string(),
            Some(Phase::Executor) => executor,
            None => target.steps.iter().map(|step| format!("{step}+")).chain([executor]).collect(),
        };
        Blame { phase, name }
    }
}

/// Whether `scene` needs so little fuel that no honest compiler could make it need all.
fn ends_soon(scene: &Scene) -> bool {
    let usual = Options::default();
    let scant = Options {
        fuel: usual.fuel / FUEL_MARGIN,
        scene_fuel: usual.scene_fuel / FUEL_MARGIN,
        ..usual
    };
    interp::judge(scene, &scant).is_ok()
}

/// Where `outputs` are outside what `standard` allows, and the first such place in words.
fn difference(standard: &Judgement, outputs: &Outputs) -> Option<(Difference, String)> {
    let violation = standard.check(outputs)?;
    let resource = violation.resource;
    let (expected, actual) =
        (standard.witness().remove(&resource)?, outputs.get(&resource)?.clone());
    let wrong = violation.offsets.iter().copied().collect();
    Some((Difference { resource, expected, actual, wrong }, violation.to_string()))
}

/// The first shader of `scene` that the validator refuses, and why. It cannot speak for a shader
/// that has an unknown opcode in `source`, which the scene was made from.
fn invalidity(scene: &Scene, source: &Scene) -> Result<Option<(ShaderId, String)>, Halt> {
    for id in scene.subjects() {
        let binary = &scene[id].binary;
        let is_known = || source[id].binary.decode().is_ok_and(|it| it.unknown_opcode().is_none());
        match tool::validate(&binary.to_bytes(), binary.vulkan_minor()) {
            Ok(Validity::Invalid(why)) if is_known() => return Ok(Some((id, why))),
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                return Err(Halt::SelfCheck(format!("spirv-val failed: {error}")));
            }
            Err(error) => return Err(Unavailable(format!("cannot run spirv-val: {error}")).into()),
        }
    }
    Ok(None)
}
