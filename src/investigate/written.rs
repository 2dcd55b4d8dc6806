//! Whether a shader that someone might write shows a failure that was found in SPIR-V.

use std::sync::Arc;

use isoshade_judge::Case;
use isoshade_scene::{Language, Scene, ShaderId, Text};
use isoshade_targets::compiler::{naga, spirv_cross};
use isoshade_targets::{Means, Runner, Setup, Step, Target};

use super::{Finding, Investigator, passing_over, survivor};
use crate::oracle::NoVerdict;

/// Source text that shows a failure which was found in a module.
#[derive(Clone, Debug)]
pub struct Written {
    /// The text.
    pub text: Text,
    /// Whether it is a translation of the smallest module, and not of the variant.
    pub is_minimal: bool,
}

impl Investigator<'_> {
    /// `shader` as WGSL or GLSL, if the module that is made of that text fails in the same way. That module
    /// is judged by itself, so a wrong translation does no harm.
    pub(super) fn as_written(
        &self,
        finding: &Finding,
        transformed: Option<ShaderId>,
    ) -> Result<Option<Written>, NoVerdict> {
        let (Finding { failure, cause, variant, .. }, smallest) =
            (finding, finding.shader(transformed));
        let is_costly = failure.is_hang() || failure.is_slow || failure.resets_hardware();
        if is_costly
            || failure.case.scene[smallest].source.is_some()
            || failure.case.standard.is_err()
        {
            return Ok(None);
        }
        // A front end folds the constants to which a reduction leads, so the variant is tried too.
        let unreduced = survivor(&variant.scene, &failure.case.scene[smallest].name);
        // Without a message or a trigger, nothing would tell this bug from another that the variant has.
        let is_told = !cause.is_by_experiment() || cause.trigger.is_some();
        let unreduced = (is_told && !finding.is_witness)
            .then(|| (variant.scene.clone().without_sources(), unreduced, false));
        for (scene, shader, is_minimal) in
            [(failure.case.scene.clone(), smallest, true)].into_iter().chain(unreduced)
        {
            for writer in [naga::writer(Language::Wgsl), spirv_cross::writer()] {
                let Some((text, case)) = self.round_trip(Step::new(writer), &scene, shader) else {
                    continue;
                };
                let Some(again) = self.confirm_on(failure, case)? else { continue };
                let needs = cause.trigger.as_ref().filter(|_| cause.is_by_experiment());
                if needs.map_or(Ok(true), |it| passing_over(self.needs(&again, it)))? {
                    return Ok(Some(Written { text, is_minimal }));
                }
            }
        }
        Ok(None)
    }

    /// The text that `writer` makes of `shader`, and the case once all its texts are read back.
    fn round_trip(&self, writer: Step, scene: &Scene, shader: ShaderId) -> Option<(Text, Case)> {
        let setup = Arc::new(Setup::probe(Target::judging(vec![writer])).ok()?);
        let mut runner = Runner::new(setup, self.testers.limits);
        let mut outcome = runner.compile(scene, true, Means::LibraryIfSlow);
        let case = Case::new(outcome.products.pop().filter(|_| outcome.stop.is_none())?.scene);
        let text = outcome.texts.into_iter().find(|it| it.shader == shader)?.text;
        case.standard.is_ok().then_some((text, case))
    }
}
