//! Choosing transformations, and synthesising references.

mod swarm;
mod synth;
#[cfg(test)]
mod tests;

use crate::choice::Choices;
use crate::spirv::Module;
use crate::transform::{Feature, Kind, Palette, Reference, Transformation};
use swarm::Swarm;
pub use synth::synthesise;

/// How variants are made.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The most transformations in a variant. The work of finding them is bounded in proportion.
    pub transformations: usize,
    /// The kinds to use. Without a list, each variant draws its own.
    pub only: Option<Vec<Kind>>,
    /// What the target is known not to take.
    pub avoid: Avoid,
}

impl Default for Settings {
    fn default() -> Self {
        Self { transformations: 200, only: None, avoid: Avoid::default() }
    }
}

/// Features that transformations are not to bring in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Avoid(pub Vec<Feature>);

impl Avoid {
    /// The known limits of naga's SPIR-V reader.
    pub fn naga() -> Self {
        Self(vec![Feature::EmptyAccessChain])
    }
}

/// A transformed module.
#[derive(Clone, Debug)]
pub struct Variant {
    /// The result.
    pub module: Module,
    /// What [`Reference::replay`] needs to make it again.
    pub transformations: Vec<Transformation>,
}

/// How many proposals may be drawn for each transformation that is wanted.
const PATIENCE: usize = 8;

/// Makes one variant of `reference`.
pub fn variant(reference: &Reference, settings: &Settings, choices: &mut Choices) -> Variant {
    let mut swarm = Swarm::draw(settings, choices);
    let palette = Palette { avoid: &settings.avoid.0, focus: choices.between(1, 5) };
    let mut draft = reference.draft();
    let mut transformations = Vec::new();
    for _ in 0..settings.transformations.saturating_add(16).saturating_mul(PATIENCE) {
        if transformations.len() == settings.transformations || choices.is_exhausted() {
            break;
        }
        swarm.attempt(choices, |kind, choices| {
            draft.try_kind(kind, palette, choices).map(|it| transformations.push(it)).is_some()
        });
    }
    Variant { module: draft.to_module(), transformations }
}
