//! A variant that is judged only when it must be, since judging is the largest cost of a test.

use std::sync::OnceLock;

use crate::oracle::NoVerdict;
use isoshade_judge::Case;
use isoshade_scene::{Shader, ShaderId};

/// A run that meets the reference's standard has passed, whatever the judge would say of the variant.
#[derive(Debug)]
pub struct Deferred<'r> {
    reference: &'r Case,
    shader: ShaderId,
    /// The variant, with the standard of its reference.
    pub provisional: Case,
    judged: OnceLock<Result<Case, NoVerdict>>,
}

impl<'r> Deferred<'r> {
    /// The variant of `reference` that has `variant` in the place of `shader`.
    pub fn new(reference: &'r Case, shader: ShaderId, variant: Shader) -> Self {
        let scene = reference.scene.with_shader(shader, variant);
        let provisional = Case { scene, standard: reference.standard.clone() };
        Self { reference, shader, provisional, judged: OnceLock::new() }
    }

    /// The variant with its own standard, once the judge has found no difference.
    pub fn judged(&self) -> Result<&Case, NoVerdict> {
        let variant = &self.provisional.scene[self.shader];
        let judged =
            self.judged.get_or_init(|| Ok(self.reference.variant(self.shader, variant.clone())?));
        judged.as_ref().map_err(NoVerdict::clone)
    }
}
