//! Second opinions on a verdict: the validator's, the validation layer's and a debugger's.

use std::io::ErrorKind;

use super::{Assessment, Case, Examiner, Halt, Validation, Verdict};
use isoshade_scene::{Scene, ShaderId, load};
use isoshade_spirv::Binary;
use isoshade_targets::step::Role;
use isoshade_targets::{Executor, Fault, Outcome, Phase, Product, Unavailable};
use isoshade_tools::Validity;

/// The rule against a layout where none is needed. Breaking it changes no output.
const NEEDLESS_LAYOUT: &str = "VUID-StandaloneSpirv-None-10684";

/// When a case is run once more under the Khronos validation layer, if that is installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// Not at all.
    Never,
    /// Before a device is blamed.
    OnFailure,
    /// Whenever a device has run it.
    Always,
}

impl Examiner {
    /// `assessment`, once the validator has seen the case and its products, if that is due.
    pub(super) fn validated(
        &mut self,
        case: &Case,
        outcome: &Outcome,
        assessment: Assessment,
        validation: Validation,
    ) -> Result<Assessment, Halt> {
        let is_due = match (validation, assessment.verdict) {
            (Validation::Always, _) => true,
            (Validation::Seeking(sought), _) => {
                sought.verdict == Verdict::InvalidOutput || sought.is_suggested_by(&assessment)
            }
            // An invalid product is often one that nothing will take.
            (_, Verdict::Unsupported) => outcome.products.iter().any(|it| !it.role.is_bridge()),
            (_, verdict) => verdict.is_failure() || self.setup.target.executor == Executor::None,
        };
        if !is_due {
            return Ok(assessment);
        }
        let assessment = self.with_products_validated(case, outcome, assessment, validation)?;
        match validation {
            Validation::Screening(_) => return Ok(assessment),
            Validation::Seeking(it) if !it.is_suggested_by(&assessment) => return Ok(assessment),
            _ => {}
        }
        match self.invalidity(&case.scene, &case.scene, validation)? {
            Some((_, why)) => Err(Halt::SelfCheck(format!("the variant is not valid: {why}"))),
            None => Ok(assessment),
        }
    }

    /// The verdict on the first product that the validator refuses; or else `assessment`.
    fn with_products_validated(
        &mut self,
        case: &Case,
        outcome: &Outcome,
        assessment: Assessment,
        validation: Validation,
    ) -> Result<Assessment, Halt> {
        // What is only read back for the judge goes to no compiler.
        for Product { phase, role, scene } in
            outcome.products.iter().filter(|it| it.role != Role::Check)
        {
            let Some((shader, why)) = self.invalidity(scene, &case.scene, validation)? else {
                continue;
            };
            // naga breaks that rule so often that it would hide what else naga gets wrong.
            let blamed = assessment.phase();
            if (assessment.verdict, blamed) == (Verdict::Mismatch, Some(*phase))
                && why.contains(NEEDLESS_LAYOUT)
            {
                continue;
            }
            let stop = match role.is_bridge() {
                true => {
                    Fault::Unsupported.because("the way back to SPIR-V gives an invalid module")
                }
                false => Fault::InvalidOutput.because(why),
            };
            let (product, culprit) = (Some(scene.clone()), Some(shader));
            return Ok(Assessment { product, culprit, ..self.stopped(*phase, &stop)? });
        }
        Ok(assessment)
    }

    /// Has the validation layer watch the device run `scene`, if that is due.
    pub(super) fn consult_layer(
        &self,
        scene: &Scene,
        assessment: &mut Assessment,
    ) -> Result<(), Halt> {
        let phase = assessment.phase();
        let is_due = match assessment.verdict {
            Verdict::Pass => self.layer == Layer::Always,
            verdict => verdict.is_failure() && self.layer != Layer::Never,
        };
        if !is_due || matches!(phase, Some(Phase::Step(_))) || self.setup.validation_layer.is_none()
        {
            return Ok(());
        }
        match (self.runner.complaints(scene)?, &self.setup.target.executor) {
            (complaints, _) if complaints.is_empty() => {}
            // What wgpu and Dawn do with Vulkan is under test too.
            (complaints, Executor::Wgpu(_) | Executor::Dawn(_)) => {
                assessment.log += &format!("\nUnder the validation layer:\n{complaints}\n");
            }
            (complaints, _) => {
                return Err(Halt::SelfCheck(format!(
                    "the validation layer complains: {complaints}"
                )));
            }
        }
        Ok(())
    }

    /// Adds the stack to the log of a step's crash whose message says nothing.
    pub(super) fn consult_debugger(&self, scene: &Scene, failure: &mut Assessment) {
        let phase = failure.phase();
        let is_wanted = self.layer == Layer::OnFailure
            && (failure.verdict, matches!(phase, Some(Phase::Step(_)))) == (Verdict::Crash, true)
            && super::Signature::of(failure).is_weak();
        if is_wanted && isoshade_tools::debugger::is_there() {
            failure.log.extend(self.runner.stack(scene).map(|it| format!("\n{it}")));
        }
    }

    /// The first shader of `scene` that the validator refuses, and why. It was made from `source`.
    fn invalidity(
        &mut self,
        scene: &Scene,
        source: &Scene,
        validation: Validation,
    ) -> Result<Option<(ShaderId, String)>, Halt> {
        // The library may give only a part of the program's words.
        let needs_words =
            matches!(validation, Validation::Seeking(it) if it.verdict == Verdict::InvalidOutput);
        for id in scene.subjects() {
            let binary = &scene[id].binary;
            let quick = validation
                .is_provisional()
                .then(|| self.runner.validate(binary))
                .flatten()
                .filter(|it| *it == Validity::Valid || !needs_words);
            let validity = quick.map_or_else(|| validity_by_program(binary), Ok)?;
            if let Validity::Invalid(why) = load::as_made_from(validity, &source[id].binary) {
                return Ok(Some((id, why)));
            }
        }
        Ok(None)
    }
}

fn validity_by_program(binary: &Binary) -> Result<Validity, Halt> {
    isoshade_tools::validate(&binary.to_bytes(), binary.vulkan_minor()).map_err(|error| match error
        .kind()
    {
        ErrorKind::InvalidData => Halt::SelfCheck(format!("spirv-val failed: {error}")),
        _ => Unavailable(format!("cannot run spirv-val: {error}")).into(),
    })
}
