//! Running a case on a target, and asking the oracle for the verdict.

use std::sync::Arc;

use isoshade_judge::{Case, Rules};
use isoshade_scene::{Language, Outputs, Subgroups, Text};
use isoshade_targets::{Means, Outcome, Part, Runner, Setup};
use isoshade_tools::Limits;

use super::Deferred;
use crate::oracle::{Assessment, Interim, NoVerdict, Oracle, Verdict};

/// How much is done to be sure of a verdict.
#[derive(Clone, Copy, Debug)]
pub enum Scrutiny<'s> {
    /// The validator sees the case and each product, whatever the verdict.
    Full,
    /// The same for a test whose failure is yet to be confirmed, so the validator's library will do, and a
    /// product that does not end is given up on early.
    Sampling,
    /// The validator sees them before a compiler is blamed.
    OnFailure,
    /// A failure is yet to be confirmed, so the validator sees only its products, and a product that
    /// does not end is given up on early. If the case borrows its reference's standard, the field
    /// is the variant to judge unless the run passes.
    Screening(Option<&'s Deferred<'s>>),
    /// The run only answers whether the case fails like the given assessment.
    Seeking(&'s Assessment),
}

impl Scrutiny<'_> {
    /// Whether a failure is yet to be confirmed, so that a quicker way to the verdict will do.
    pub(super) fn is_provisional(self) -> bool {
        matches!(self, Self::Sampling | Self::Screening(_) | Self::Seeking(_))
    }

    fn means(self) -> Means {
        match self {
            // Whether a misuse of memory crashes depends on the process.
            Self::Seeking(it) if it.verdict == Verdict::Crash => Means::LibraryIfSlow,
            _ if self.is_provisional() => Means::Library,
            // A worker's first scene is left to programs, so those are what confirms a failure.
            _ => Means::LibraryIfSlow,
        }
    }
}

/// When a case is run once more under the Khronos validation layer, if that is installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// Not at all.
    Never,
    /// Before a device is blamed. A step's silent crash is then run under a debugger too.
    OnFailure,
    /// Whenever a device has run it.
    Always,
}

/// Gives verdicts for one target, from a worker of its own.
#[derive(Debug)]
pub struct Tester {
    /// The target.
    pub setup: Arc<Setup>,
    /// When it turns to the validation layer.
    pub layer: Layer,
    pub(super) runner: Runner,
    /// Whether quirks change its verdicts. They do not while it runs their witnesses.
    pub(super) heeds_quirks: bool,
}

impl Tester {
    /// A tester with a fresh worker.
    pub fn new(setup: Arc<Setup>, limits: Limits) -> Self {
        let runner = Runner::new(Arc::clone(&setup), limits);
        Self { setup, layer: Layer::Never, runner, heeds_quirks: true }
    }

    /// Goes on with another target and other limits, in the same worker if that suits them.
    pub(super) fn switch(&mut self, setup: Arc<Setup>, limits: Limits) {
        self.runner.switch(Arc::clone(&setup), limits);
        self.setup = setup;
    }

    /// The verdict on `case`. If the judge cannot run it, its outputs are held against `expected`:
    /// those of its reference on this target.
    pub fn test(
        &mut self,
        case: &Case,
        expected: Option<&Outputs>,
        scrutiny: Scrutiny,
    ) -> Result<Assessment, NoVerdict> {
        match (self.subgroups_for(&case.scene), case.scene.subgroups) {
            (Some(own), None) => {
                let scrutiny = if let Scrutiny::Screening(_) = scrutiny {
                    Scrutiny::Screening(None)
                } else {
                    scrutiny
                };
                let assessment = self.test(&case.with_subgroups(own), expected, scrutiny)?;
                return Ok(Assessment { subgroups: Some(own), ..assessment });
            }
            (Some(own), Some(stated @ Subgroups::Consecutive(size))) if own != stated => {
                return Ok(Assessment::new(
                    Verdict::Unsupported,
                    format!("subgroups of {size} consecutive invocations"),
                ));
            }
            _ => {}
        }
        let (mut assessment, outcome) = self.test_alone(case, expected, scrutiny)?;
        if assessment.verdict.is_failure() {
            let case = match scrutiny {
                Scrutiny::Screening(Some(variant)) => variant.judged()?,
                _ => case,
            };
            self.ask_other_writer(&mut assessment, (case, &outcome), scrutiny)?;
        }
        Ok(assessment)
    }

    /// Runs the hops, and asks the oracle, the validator and the quirks, but no other writer. The outcome is the worker's.
    pub(super) fn test_alone(
        &mut self,
        case: &Case,
        expected: Option<&Outputs>,
        scrutiny: Scrutiny,
    ) -> Result<(Assessment, Outcome), NoVerdict> {
        self.switch(self.setup.for_scene(&case.scene), self.runner.limits());
        let setup = &*Arc::clone(&self.setup);
        let rules = if setup.target.loosens_floats() { Rules::Text } else { Rules::Vulkan };
        let oracle = Oracle { setup, case, expected, rules, is_hasty: scrutiny.is_provisional() };
        if let Some(error) = case.scene.invalid_shader().and_then(|it| it.error()) {
            return self.test_invalid(oracle, error, scrutiny).map(|it| (it, Outcome::default()));
        }
        // What a driver does with undefined behaviour blames nobody, and may never end.
        let mut is_to_run = setup.target.executor.work().has_device() && !case.is_undefined();
        let mut outcome = self.runner.compile(&case.scene, is_to_run, scrutiny.means());
        let mut assess =
            |oracle: Oracle, outcome: &mut Outcome| match oracle.after_steps(outcome)? {
                Interim::Decided(assessment) => Ok(*assessment),
                Interim::Open(standards) => {
                    if std::mem::take(&mut is_to_run) && outcome.stop.is_none() {
                        self.runner.execute(&case.scene, outcome);
                    }
                    oracle.after_run(standards.as_deref(), outcome)
                }
            };

        let assessment = match scrutiny {
            // A run that meets the reference's strictest standard spares the judge the variant.
            Scrutiny::Screening(Some(variant)) => {
                let first = assess(Oracle { rules: Rules::Vulkan, ..oracle }, &mut outcome)?;
                let is_settled = first.verdict == Verdict::Pass && !first.is_wider
                    || outcome.products.is_empty() && outcome.has_stopped_in_hop();
                if is_settled {
                    first
                } else {
                    assess(Oracle { case: variant.judged()?, ..oracle }, &mut outcome)?
                }
            }
            _ => assess(oracle, &mut outcome)?,
        };

        let assessment = self.validate(oracle, &outcome, assessment, scrutiny)?;
        let mut assessment = self.excuse(assessment, case, &outcome)?;
        if assessment.verdict.is_failure() {
            quote_texts(&mut assessment, oracle, &outcome);
            self.consult_debugger(&case.scene, &mut assessment);
        }
        self.consult_layer(outcome.latest(&case.scene), &mut assessment)?;
        Ok((assessment, outcome))
    }

    /// The verdict on a case whose source has `error`.
    fn test_invalid(
        &mut self,
        oracle: Oracle,
        error: &str,
        scrutiny: Scrutiny,
    ) -> Result<Assessment, NoVerdict> {
        let (target, scene) = (&oracle.setup.target, &oracle.case.scene);
        if target.language == Language::Spv {
            return Ok(Assessment::new(
                Verdict::Unsupported,
                "WGSL that is not valid, which only its readers can be given",
            ));
        }
        let mut outcome = self.runner.compile(scene, false, scrutiny.means());
        if outcome.stop.is_none() && target.executor.work().has_device() {
            self.runner.execute(scene, &mut outcome);
        }
        let mut assessment = oracle.on_invalid(error, &outcome)?;
        if assessment.verdict.is_failure() {
            quote_texts(&mut assessment, oracle, &outcome);
            self.consult_debugger(scene, &mut assessment);
        }
        Ok(assessment)
    }
}

/// Gives a failure the text that the compiler at fault has written, and the text that it has read.
fn quote_texts(failure: &mut Assessment, Oracle { setup, case, .. }: Oracle, outcome: &Outcome) {
    let scene = &case.scene;
    let hops = failure.blame.as_ref().map_or(&[][..], |blame| &blame.hops);
    // A reduction leaves little of a shader that has no part in the failure.
    let shader = failure.failing_shader.unwrap_or_else(|| super::survivor(scene, ""));
    let quoted = |stem: &str, text: &Text| {
        let name = text.language.file_name(stem, scene[shader].stage);
        (text.language != Language::Opaque).then(|| (name, text.as_str().into_owned()))
    };
    let written =
        |hop| Some(&outcome.texts.iter().find(|it| (it.hop, it.shader) == (hop, shader))?.text);
    let reads_text = |at: &usize| match outcome.route.get(*at) {
        Some(hop) => hop.compiler.input() != Language::Spv,
        None => {
            setup.target.hands_text_on()
                || outcome.route.last().is_some_and(|it| it.part == Part::Executor)
        }
    };
    let source = setup.target.delivered(&scene[shader]).and_then(Result::ok);
    let read = |at| outcome.writer_before(at).map_or(source.as_ref(), written);
    (failure.input_text, failure.output_text) = (
        hops.first().copied().filter(reads_text).and_then(|at| quoted("input", read(at)?)),
        hops.iter().find_map(|&at| quoted("output", written(at)?)),
    );
    let gets_text = setup.target.hands_text_on() || setup.target.executor.is_reference();
    let has_modules = setup.target.language != Language::Spv && !gets_text;
    if has_modules && failure.seen_at() == Some(Part::Executor) {
        failure.received = Some(outcome.latest(scene).clone());
    }
    if failure.input_text.is_some() || failure.output_text.is_some() {
        failure.failing_shader = Some(shader);
    }
}
