//! A scene together with the standard that its outputs are held to.

use crate::{Allowed, Judgement, Options, Refusal, Relation};
use isoshade_scene::interface::Interface;
use isoshade_scene::load::Input;
use isoshade_scene::{ResourceId, Scene, ShaderId};
use isoshade_spirv::Binary;

/// The number of input sets that are tried on a bare shader.
pub const INPUT_SETS: u32 = 8;

/// What the judge makes of a scene.
pub type Standard = Result<Judgement, Refusal>;

/// How a variant fails to be equivalent to its reference, which is a mistake of isoshade's.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotEquivalent(pub String);

/// A judged scene.
#[derive(Clone, Debug)]
pub struct Case {
    /// The scene.
    pub scene: Scene,
    /// What it may output, or why that is not known.
    pub standard: Standard,
}

impl Case {
    /// Judges `scene`.
    pub fn new(scene: Scene) -> Self {
        Self { standard: crate::judge(&scene, &Options::default()), scene }
    }

    /// The case of an input, or what the input needs that a scene cannot hold.
    ///
    /// A bare shader gets the first input set on which it ends without undefined behaviour.
    pub fn of(input: &Input) -> Result<Self, String> {
        let shader = match input {
            Input::Script(scene) => return Ok(Self::new(scene.clone())),
            Input::Bare(shader) => shader,
        };
        let first = Self::new(isoshade_scene::reflect(shader, 0)?);
        let later_sets = match first.standard {
            Ok(_) | Err(Refusal::Unsupported(_) | Refusal::Misfit(_)) => return Ok(first),
            Err(Refusal::Undefined(_)) => (1..INPUT_SETS).step_by(1),
            // Each attempt may burn all its fuel, so only ever smaller values are tried.
            Err(Refusal::OutOfFuel) => (4..INPUT_SETS).step_by(3),
        };
        let mut later =
            later_sets.filter_map(|set| isoshade_scene::reflect(shader, set).ok()).map(Self::new);
        Ok(later.find(|case| case.standard.is_ok()).unwrap_or(first))
    }

    /// The case of a variant of this reference, once the judge has found no difference.
    pub fn variant(&self, shader: ShaderId, binary: Binary) -> Result<Self, NotEquivalent> {
        let scene = self.scene.with_binary(shader, binary);
        let reference = match &self.standard {
            Ok(judgement) => judgement,
            Err(refusal) => return Ok(Self { scene, standard: Err(refusal.clone()) }),
        };
        let variant = Self::new(scene);
        match variant.standard.as_ref().map(|judgement| crate::compare(reference, judgement)) {
            Ok(Relation::Broken(how)) => {
                Err(NotEquivalent(format!("the variant differs from its reference: {how}")))
            }
            Err(Refusal::Undefined(how)) => {
                Err(NotEquivalent(format!("the variant has undefined behaviour: {how}")))
            }
            _ => Ok(variant),
        }
    }

    /// Whether the judge has found undefined behaviour.
    pub fn is_undefined(&self) -> bool {
        matches!(self.standard, Err(Refusal::Undefined(_)))
    }

    /// Whether the judge allows only one content for an output.
    pub fn is_exact(&self, output: ResourceId) -> bool {
        let is_exact = |(_, _, allowed)| matches!(allowed, Allowed::Exact(_));
        self.standard.as_ref().is_ok_and(|judgement| judgement.components(output).all(is_exact))
    }

    /// Whether the judge cannot run the scene, but one run's outputs can be held against another's.
    /// With atomics they depend on timing.
    pub fn needs_baseline(&self) -> bool {
        let has_atomics = |id: ShaderId| {
            let Ok(module) = self.scene[id].binary.decode() else { return true };
            Interface::of_shader(&module, &self.scene[id])
                .is_ok_and(|it| !it.atomic_variables().is_empty())
        };
        matches!(self.standard, Err(Refusal::Unsupported(_) | Refusal::OutOfFuel))
            && !self.scene.subjects().into_iter().any(has_atomics)
    }
}
