//! A variant that is judged only when it must be, since judging is the largest cost of a test.

use std::sync::OnceLock;

use super::Adjustment;
use crate::oracle::NoVerdict;
use isoshade_judge::{Case, Refusal};
use isoshade_scene::{Language, Shader, ShaderId};

/// A run that meets the reference's standard has passed, whatever the judge would say of the variant.
#[derive(Debug)]
pub struct Deferred<'r> {
    reference: &'r Case,
    /// The shader that is transformed, unless the variant has been adjusted since.
    shader: Option<ShaderId>,
    /// The variant, with the standard of its reference.
    pub provisional: Case,
    judged: OnceLock<Result<Case, NoVerdict>>,
}

impl<'r> Deferred<'r> {
    /// The variant of `reference` that has `variant` in the place of `shader`.
    pub fn new(reference: &'r Case, shader: ShaderId, variant: Shader) -> Self {
        let scene = reference.scene.with_shader(shader, variant);
        let provisional = Case { scene, standard: reference.standard.clone() };
        Self { reference, shader: Some(shader), provisional, judged: OnceLock::new() }
    }

    /// What `adjustment` makes of it, unless that is nothing new or nothing defined.
    pub fn adjusted(&self, adjustment: Adjustment) -> Option<Self> {
        let (reference, scene) = (self.reference, adjustment.apply(&self.provisional.scene)?);
        // The rewrites of a module keep its outputs, but for some that are undefined or only bounded.
        if scene.language() == Language::Spv && adjustment.inputs.is_none() {
            let provisional = Case { scene, standard: reference.standard.clone() };
            return Some(Self { reference, shader: None, provisional, judged: OnceLock::new() });
        }
        let case = adjustment.judged(scene, reference)?;
        Some(Self { reference, shader: None, provisional: case.clone(), judged: Ok(case).into() })
    }

    /// The variant with its own standard, once the judge has found no difference.
    pub fn judged(&self) -> Result<&Case, NoVerdict> {
        let scene = &self.provisional.scene;
        let judged = self.judged.get_or_init(|| match self.shader {
            Some(shader) => Ok(self.reference.variant(shader, scene[shader].clone())?),
            None => match Case::new(scene.clone()) {
                Case { standard: Err(Refusal::Stopped), .. } => Err(NoVerdict::Stopped),
                Case { standard: Err(why @ Refusal::Misfit(_)), .. } => {
                    Err(NoVerdict::SelfCheck(format!("once triggers are rewritten, {why}")))
                }
                case => Ok(case),
            },
        });
        judged.as_ref().map_err(NoVerdict::clone)
    }
}
