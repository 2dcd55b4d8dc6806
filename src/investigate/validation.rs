//! Second opinions on a verdict: the validator's, the validation layer's and a debugger's.

use std::io::ErrorKind;
use std::path::Path;

use isoshade_scene::{Language, Scene, ShaderId, load};
use isoshade_spirv::Binary;
use isoshade_targets::{Fault, Outcome, Part, Product, Role, Work};
use isoshade_tools::{Unavailable, Validity, debugger};

use super::failure::fails_alike_ignoring_frame;
use super::{Layer, Scrutiny, Tester};
use crate::logs::Signature;
use crate::oracle::{self, Assessment, NoVerdict, Oracle, Verdict};

/// The validator's words for a member within the last stride of an array, where Direct3D may put one.
const OVERLAP: &str = "overlaps previous member";

impl Tester {
    /// `assessment`, once the validator has seen the case and its products, if that is due.
    pub(super) fn validate(
        &mut self,
        oracle: Oracle,
        outcome: &Outcome,
        assessment: Assessment,
        scrutiny: Scrutiny,
    ) -> Result<Assessment, NoVerdict> {
        let is_due = match (scrutiny, assessment.verdict) {
            (Scrutiny::Full | Scrutiny::Sampling, _) => true,
            (Scrutiny::Seeking(sought), _) => {
                sought.verdict == Verdict::InvalidOutput
                    || fails_alike_ignoring_frame(sought, &assessment)
            }
            // An invalid product is often one that nothing will take.
            (_, Verdict::Unsupported) => !outcome.products.is_empty(),
            (_, verdict) => {
                verdict.is_failure() || self.setup.target.executor.work() == Work::Nothing
            }
        };
        if !is_due {
            return Ok(assessment);
        }
        let assessment = self.validate_products(oracle, outcome, assessment, scrutiny)?;
        match scrutiny {
            Scrutiny::Screening(_) => return Ok(assessment),
            Scrutiny::Seeking(sought) if !fails_alike_ignoring_frame(sought, &assessment) => {
                return Ok(assessment);
            }
            _ => {}
        }
        match self.invalidity(&oracle.case.scene, &oracle.case.scene, scrutiny)? {
            Some((_, why)) => Err(NoVerdict::SelfCheck(format!("the variant is not valid: {why}"))),
            None => Ok(assessment),
        }
    }

    /// The verdict on the first product that the validator refuses; or else `assessment`.
    fn validate_products(
        &mut self,
        oracle: Oracle,
        outcome: &Outcome,
        assessment: Assessment,
        scrutiny: Scrutiny,
    ) -> Result<Assessment, NoVerdict> {
        // What is only read back for the judge goes to no compiler.
        let is_passed_on = |it: &&Product| outcome.route[it.hop].role != Role::Check;
        // What later steps make of a wrong product is not held against them.
        let last = assessment.seen_at().filter(|_| assessment.verdict == Verdict::Mismatch);
        let is_due = |it: &&Product| last.is_none_or(|last| outcome.route[it.hop].part <= last);
        let mut source = &oracle.case.scene;
        for Product { hop, scene } in outcome.products.iter().filter(is_passed_on).filter(is_due) {
            // WGSL may ask more of a device's layouts than the module that it was written for.
            // So may HLSL's constant buffers.
            let compiler = &outcome.route[*hop].compiler;
            let is_ours = compiler.is_reference() && compiler.input() == Language::Wgsl;
            source = if is_ours || compiler.input() == Language::Hlsl { scene } else { source };
            let Some((shader, why)) = self.invalidity(scene, source, scrutiny)? else {
                continue;
            };
            if is_ours {
                return Err(NoVerdict::SelfCheck(format!(
                    "WGSL was lowered to an invalid module: {why}"
                )));
            }
            let is_from_direct3d =
                compiler.input() == Language::Hlsl && outcome.route[*hop].role == Role::Return;
            if is_from_direct3d && why.contains(OVERLAP) {
                if self.setup.target.executor.work().has_device() {
                    let what = "a constant buffer that Direct3D packs closer than Vulkan can";
                    return Ok(Assessment::new(Verdict::Unsupported, what));
                }
                continue;
            }
            if self.active_quirk(|it| oracle::is_harmless(it, &assessment, &why))?.is_none() {
                let invalid = oracle.stopped(outcome, *hop, &Fault::InvalidOutput.because(why))?;
                return Ok(Assessment {
                    product: Some(scene.clone()),
                    failing_shader: Some(shader),
                    ..invalid
                });
            }
        }
        Ok(assessment)
    }

    /// Has the validation layer watch the device run `scene`, if that is due.
    pub(super) fn consult_layer(
        &self,
        scene: &Scene,
        assessment: &mut Assessment,
    ) -> Result<(), NoVerdict> {
        let is_due = match assessment.verdict {
            Verdict::Pass => self.layer == Layer::Always,
            _ => self.layer != Layer::Never && assessment.seen_at() == Some(Part::Executor),
        };
        // A run that isoshade has left out, since the shader was broken on the way, may never end.
        let has_run = assessment.product.is_none() || assessment.difference.is_some();
        if !is_due || !has_run || self.setup.validation_layer.is_none() {
            return Ok(());
        }
        let complaints = self.runner.complaints(scene).map_err(|stop| match stop.fault {
            Fault::Stopped => NoVerdict::Stopped,
            _ => Unavailable(stop.message).into(),
        })?;
        if complaints.is_empty() {
            return Ok(());
        }
        if self.setup.target.executor.command(Path::new(""), 0).is_some() {
            return Err(NoVerdict::SelfCheck(format!(
                "the validation layer complains: {complaints}"
            )));
        }
        // What such an executor does with Vulkan is under test too.
        assessment.log += &format!("\nUnder the validation layer:\n{complaints}\n");
        Ok(())
    }

    /// Adds the stack to the log of a step's crash whose message says nothing.
    pub(super) fn consult_debugger(&self, scene: &Scene, failure: &mut Assessment) {
        let is_wanted = self.layer == Layer::OnFailure
            && failure.verdict == Verdict::Crash
            && matches!(failure.seen_at(), Some(Part::Step(_)))
            && Signature::of(failure).is_weak();
        if is_wanted && debugger::is_there() {
            failure.log.extend(self.runner.stack(scene).map(|it| format!("\n{it}")));
        }
    }

    /// The first shader of `scene` that the validator refuses, and why. It was made from `source`.
    fn invalidity(
        &mut self,
        scene: &Scene,
        source: &Scene,
        scrutiny: Scrutiny,
    ) -> Result<Option<(ShaderId, String)>, NoVerdict> {
        // The library may give only a part of the program's words, and knows no scalar layout.
        let needs_words =
            matches!(scrutiny, Scrutiny::Seeking(it) if it.verdict == Verdict::InvalidOutput);
        for id in scene.subjects() {
            let (binary, source) = (&scene[id].binary, &source[id].binary);
            let quick = scrutiny.is_provisional().then(|| self.runner.validate(binary)).flatten();
            let quick = quick.filter(|it| {
                *it == Validity::Valid || !needs_words && !load::has_scalar_layout(source)
            });
            let validity = quick.map_or_else(|| validity_by_program(binary, source), Ok)?;
            if let Validity::Invalid(why) = load::as_made_from(validity, source) {
                return Ok(Some((id, why)));
            }
        }
        Ok(None)
    }
}

fn validity_by_program(binary: &Binary, source: &Binary) -> Result<Validity, NoVerdict> {
    load::validity_like(binary, source).map_err(|error| match error.kind() {
        ErrorKind::InvalidData => NoVerdict::SelfCheck(format!("spirv-val failed: {error}")),
        ErrorKind::Interrupted => NoVerdict::Stopped,
        _ => Unavailable(format!("cannot run spirv-val: {error}")).into(),
    })
}
