//! Whether a shader that someone might write shows a failure that was found in SPIR-V.

use std::sync::Arc;

use isoshade_judge::Case;
use isoshade_scene::{Language, ShaderId, Text};
use isoshade_targets::compiler::{naga, spirv_cross};
use isoshade_targets::{Means, Runner, Setup, Step, Target};

use super::{Failure, Finding, Investigator, passing_over};
use crate::oracle::NoVerdict;

impl Investigator<'_> {
    /// `shader` of the smallest case as WGSL or GLSL, if the module that is made of that text fails in
    /// the same way. That module is judged by itself, so a wrong translation does no harm.
    pub(super) fn as_written(
        &self,
        Finding { failure, cause, .. }: &Finding,
        shader: ShaderId,
    ) -> Result<Option<Text>, NoVerdict> {
        let is_costly = failure.is_hang() || failure.is_slow || failure.resets_hardware();
        if is_costly
            || failure.case.scene[shader].source.is_some()
            || failure.case.standard.is_err()
        {
            return Ok(None);
        }
        for writer in [naga::writer(Language::Wgsl), spirv_cross::writer()] {
            let Some((text, case)) = self.round_trip(Step::new(writer), failure, shader) else {
                continue;
            };
            let Some(again) = self.confirm_on(failure, case)? else { continue };
            let needs = cause.trigger.as_ref().filter(|_| cause.is_by_experiment());
            if needs.map_or(Ok(true), |it| passing_over(self.needs(&again, it)))? {
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    /// The text that `writer` makes of `shader`, and the case once all its texts are read back.
    fn round_trip(
        &self,
        writer: Step,
        failure: &Failure,
        shader: ShaderId,
    ) -> Option<(Text, Case)> {
        let setup = Arc::new(Setup::probe(Target::judging(vec![writer])).ok()?);
        let mut runner = Runner::new(setup, self.testers.limits);
        let mut outcome = runner.compile(&failure.case.scene, true, Means::LibraryIfSlow);
        let case = Case::new(outcome.products.pop().filter(|_| outcome.stop.is_none())?.scene);
        let text = outcome.texts.into_iter().find(|it| it.shader == shader)?.text;
        case.standard.is_ok().then_some((text, case))
    }
}
