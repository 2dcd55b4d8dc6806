//! Running a case on a target, and deciding whose fault a failure is.

use std::borrow::Cow;
use std::sync::Arc;

use super::{
    Assessment, Blame, Case, Change, Deferred, Difference, Halt, Layer, Verdict, glslang, tolerance,
};
use isoshade_judge::{Judgement, Options, Refusal};
use isoshade_scene::{Outputs, Scene, ShaderId};
use isoshade_spirv::{Decoration, Instruction, Op};
use isoshade_targets::step::{Language, Role, Text};
use isoshade_targets::{
    Driver, Executor, Extent, Fault, Limits, Means, Outcome, Phase, Runner, Setup, Stop,
    Unavailable,
};

/// A driver's limit on loop iterations counts those of all the invocations that run together.
const LOOP_LIMIT_MARGIN: u64 = 16;

/// When the validator runs on a case and on what the steps make of it.
#[derive(Clone, Copy, Debug)]
pub enum Validation<'v> {
    /// Whatever the verdict.
    Always,
    /// Before a compiler is blamed.
    OnFailure,
    /// On the products of a failure, which is yet to be confirmed by a run that validates the case.
    /// A product that does not end is given up on [early](Change::in_haste). If the case is a
    /// provisional one, this has the variant that it stands for.
    Screening(Option<&'v Deferred<'v>>),
    /// Only where that decides whether the case fails as this has. Nothing else about the verdict is
    /// to be trusted, and a product that does not end is given up on [early](Change::in_haste).
    Seeking(&'v Assessment),
}

impl Validation<'_> {
    /// Whether a failure is yet to be confirmed, so that a quicker way to the verdict will do.
    pub(super) fn is_provisional(self) -> bool {
        matches!(self, Self::Screening(_) | Self::Seeking(_))
    }

    fn means(self) -> Means {
        match self {
            // Whether a misuse of memory crashes depends on the process.
            Self::Seeking(it) if it.verdict == Verdict::Crash => Means::Program,
            _ if self.is_provisional() => Means::Library,
            _ => Means::Program,
        }
    }
}

/// What the text that a bridge has written is taken to mean.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    /// The same as the module that the bridge was given.
    Given,
    /// The same as the module that it reads back as, which may allow more.
    ReadBack,
}

/// Gives verdicts for one target.
#[derive(Debug)]
pub struct Examiner {
    /// The target.
    pub setup: Arc<Setup>,
    pub(super) runner: Runner,
    pub(super) layer: Layer,
}

impl Examiner {
    /// An examiner with a fresh worker.
    pub fn new(setup: Arc<Setup>, limits: Limits) -> Self {
        Self { runner: Runner::new(Arc::clone(&setup), limits), setup, layer: Layer::Never }
    }

    /// One that, before it blames a device, runs the case again under the Khronos validation layer
    /// if that is installed. The verdict is that of the run without it.
    pub fn confirming(setup: Arc<Setup>, limits: Limits) -> Self {
        Self::new(setup, limits).with_layer(Layer::OnFailure)
    }

    /// This one, turning to the validation layer at other times.
    pub fn with_layer(self, layer: Layer) -> Self {
        Self { layer, ..self }
    }

    /// Goes on with another target. With the same executor, it keeps its worker.
    pub fn switch(&mut self, setup: Arc<Setup>) {
        self.runner.switch(Arc::clone(&setup));
        self.setup = setup;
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
        let extent = if case.is_undefined() { Extent::Steps } else { Extent::Whole };
        let outcome = self.runner.run(&case.scene, extent, validation.means())?;
        let change = if validation.is_provisional() { Change::in_haste } else { Change::of };
        let mut assessment = self.assess(case, baseline, &outcome, change)?;
        if let Validation::Screening(Some(variant)) = validation
            && (assessment.verdict != Verdict::Pass || assessment.is_wider)
            && !matches!(outcome.stop, Some((Phase::Step(_), _)))
        {
            assessment = self.assess(variant.judged()?, baseline, &outcome, change)?;
        }
        assessment.culprit = outcome.culprit;
        assessment = self.validated(case, &outcome, assessment, validation)?;
        if assessment.verdict.is_failure() {
            assessment.source = text("input", &outcome.sources, &case.scene, &assessment);
            assessment.writing = text("output", &outcome.writings, &case.scene, &assessment);
            self.consult_debugger(&case.scene, &mut assessment);
        }
        self.consult_layer(outcome.latest(&case.scene), &mut assessment)?;
        Ok(assessment)
    }

    fn assess(
        &self,
        case: &Case,
        baseline: Option<&Outputs>,
        outcome: &Outcome,
        change: fn(&Judgement, &Scene) -> Change,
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
            (Ok(judgement), _) => self.judged(case, judgement, outcome, change)?,
            (Err(refusal), _) if *executor == Executor::Interp => {
                Assessment::new(Verdict::Unsupported, refusal.to_string())
            }
            // Nothing shows that the shader itself ends.
            (Err(refusal), Some((_, stop))) if stop.fault == Fault::Hang && baseline.is_none() => {
                Assessment::new(Verdict::Unsupported, format!("{}, and {refusal}", stop.message))
            }
            // Nothing shows that it keeps within its buffers.
            (Err(refusal), Some((_, stop)))
                if stop.fault == Fault::Crash && !executor.has_robust_access() =>
            {
                Assessment::new(Verdict::Unsupported, format!("no robust access, and {refusal}"))
            }
            (Err(refusal @ Refusal::Misfit(_)), Some((_, stop)))
                if stop.fault != Fault::Unsupported =>
            {
                Assessment::new(Verdict::Unsupported, refusal.to_string())
            }
            (Err(_), Some((phase, stop))) => self.stopped(*phase, stop)?,
            (Err(refusal), None) => self.unjudged(&case.scene, refusal, baseline, outcome),
        };
        assessment.outputs = assessment.outputs.or_else(|| outcome.outputs.clone());
        Ok(assessment)
    }

    /// The verdict on a case that the judge can run. A wrong output must be wrong whether a bridge's
    /// text is taken to mean what the bridge was given, or what it reads back as.
    fn judged(
        &self,
        case: &Case,
        judgement: &Judgement,
        outcome: &Outcome,
        change: fn(&Judgement, &Scene) -> Change,
    ) -> Result<Assessment, Halt> {
        let by = |meaning| self.judged_by(meaning, (case, judgement), outcome, change);
        let assessment = by(Meaning::Given)?;
        if assessment.verdict == Verdict::Mismatch
            && outcome.is_bridged()
            && by(Meaning::ReadBack)?.verdict != Verdict::Mismatch
        {
            return Ok(unvouched("leaves room for the wrong output"));
        }
        Ok(assessment)
    }

    /// Holds each step's product against the module before it, and the executor against the module
    /// that it received.
    fn judged_by(
        &self,
        meaning: Meaning,
        (case, judgement): (&Case, &Judgement),
        outcome: &Outcome,
        change: fn(&Judgement, &Scene) -> Change,
    ) -> Result<Assessment, Halt> {
        let mut standard = Cow::Borrowed(judgement);
        let (mut is_wider, mut received) = (false, &case.scene);
        for product in &outcome.products {
            match change(&standard, &product.scene) {
                // The reader that checks a bridge may fold floats, which the next part need not.
                Change::Kept { .. } if product.role == Role::Check && meaning == Meaning::Given => {
                    match loosened(received, standard) {
                        Ok(loose) => standard = loose,
                        Err(unsupported) => return Ok(*unsupported),
                    }
                }
                Change::Kept { later, is_wider: widens } => {
                    is_wider |= widens;
                    (standard, received) = (Cow::Owned(later), &product.scene);
                }
                Change::Broken { .. } if product.role == Role::Check => {
                    return Ok(unvouched("changes what the shader does"));
                }
                Change::Unknown(_) if product.role == Role::Check => {
                    return Ok(unvouched("writes what the judge cannot run"));
                }
                Change::Broken { .. }
                    if outcome.writes(product.phase, Language::Glsl)
                        && glslang::may_misread(received) =>
                {
                    return Ok(unvouched("from GLSL folds `abs` and `sign` only at 32 bits"));
                }
                Change::Broken { how, witness, added } => {
                    // What a driver has drawn is better evidence than what it would draw.
                    let shown =
                        witness.iter().flat_map(|witness| outcome.outputs.iter().chain([witness]));
                    let difference = shown.filter_map(|it| difference(&standard, it)).next();
                    let how = match product.role {
                        Role::Return => format!("{how}, once a bridge has read its text back"),
                        _ => how,
                    };
                    return Ok(Assessment {
                        blame: Some(self.blame(Some(product.phase))),
                        product: Some(product.scene.clone()),
                        difference: difference.map(|(it, _)| it),
                        added,
                        ..Assessment::new(Verdict::Mismatch, how)
                    });
                }
                Change::Unknown(refusal) => {
                    return self.unjudged_product(&standard, &refusal, outcome);
                }
            }
        }
        if let Executor::Wgpu(_) = self.setup.target.executor {
            // Inside wgpu, naga drops `NoContraction`.
            match loosened(received, standard) {
                Ok(loose) => standard = loose,
                Err(unsupported) => return Ok(*unsupported),
            }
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
            ref executor
                if matches!(executor, Executor::Interp | Executor::Wgpu(_))
                    || outcome.is_bridged() =>
            {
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
                    outputs: self.setup.target.executor.gives_outputs().then(|| standard.witness()),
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
        let pair = baseline.zip(outcome.outputs.as_ref());
        let pair = pair.filter(|_| !self.may_cut_short(refusal) && !outcome.is_bridged());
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

    pub(super) fn stopped(&self, phase: Phase, stop: &Stop) -> Result<Assessment, Halt> {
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

    pub fn blame(&self, phase: Option<Phase>) -> Blame {
        let Setup { target, adapter, .. } = &*self.setup;
        let executor = match (&target.executor, adapter, target.executor.driver()) {
            (_, _, Some(Driver::Own(_))) => target.executor.to_string(),
            (Executor::Radv { .. }, ..) | (_, None, _) | (.., None) => target.executor.stem(),
            (executor, Some(adapter), _) => format!("{}:{}", executor.stem(), adapter.short_name()),
        };
        let name = match phase {
            Some(Phase::Step(index)) => target.steps[index].name().to_owned(),
            Some(Phase::Executor) => executor,
            None => target
                .steps
                .iter()
                .map(|step| format!("{}+", step.name()))
                .chain([executor])
                .collect(),
        };
        Blame { phase, name }
    }
}

/// The verdict where a bridge cannot be relied on, since it does `what`.
fn unvouched(what: &str) -> Assessment {
    Assessment::new(Verdict::Unsupported, format!("the bridge {what}"))
}

/// The one of `texts` that is of the part at fault, with the name of its file.
fn text(
    stem: &str,
    texts: &[(Phase, ShaderId, Text)],
    scene: &Scene,
    failure: &Assessment,
) -> Option<(String, String)> {
    let blamed = failure.phase()?;
    let (_, id, text) = texts.iter().rfind(|(phase, id, text)| {
        *phase == blamed
            && failure.culprit.is_none_or(|it| it == *id)
            && text.language != Language::Opaque
    })?;
    Some((text.language.file_name(stem, scene[*id].stage), text.as_str().into_owned()))
}

/// The `standard` of `scene`, for a route that drops `NoContraction`; or the verdict if there is none.
fn loosened<'j>(
    scene: &Scene,
    standard: Cow<'j, Judgement>,
) -> Result<Cow<'j, Judgement>, Box<Assessment>> {
    let is_precise = |it: &Instruction| it.word_at(1) == Some(Decoration::NoContraction as u32);
    if !scene.modules().any(|module| module.all(Op::Decorate).any(is_precise)) {
        return Ok(standard);
    }
    let loose = isoshade_judge::judge(
        scene,
        &Options { rules: isoshade_judge::Rules::Text, ..Options::default() },
    );
    loose.map(Cow::Owned).map_err(|why| {
        Assessment::new(Verdict::Unsupported, format!("without NoContraction, {why}")).into()
    })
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
