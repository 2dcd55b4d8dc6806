//! Choosing transformations, and synthesising references.

mod exclusion;
mod layout;
mod sizes;
#[cfg(test)]
mod soak;
mod spelling;
mod swarm;
mod synth;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use crate::transform::{Donors, Feature, Kind, Palette, Reference, Transformation};
pub use exclusion::{Excluded, Exclusions};
use isoshade_choices::{Choices, Weight};
use isoshade_scene::corpus::corpus;
use isoshade_scene::load::Input;
pub use isoshade_spirv::Avoid;
use isoshade_spirv::Module;
pub use layout::relaid;
pub use sizes::specialised;
pub use spelling::spelt;
pub(crate) use swarm::Swarm;
pub(crate) use synth::weighted;
pub use synth::{Motif, synthesise};

/// How variants are made.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The most transformations in a variant. The work of finding them is bounded in proportion.
    pub transformations: usize,
    /// The kinds to use. Without a list, each variant draws its own.
    pub only: Option<Vec<Kind>>,
    /// The kinds that are to be used more or less than usual.
    pub weights: BTreeMap<Kind, Weight>,
    /// What the target is known not to take.
    pub avoid: Avoid,
    /// What the target's reader of source text lacks.
    pub lacks: BTreeSet<isoshade_source::Feature>,
    /// Whether a variant of a program may end with an error that a compiler must refuse.
    pub plants_errors: bool,
    /// The code that may be donated. Without it, that of the built-in corpus is.
    pub donors: Option<Arc<Donors>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            transformations: 200,
            only: None,
            weights: BTreeMap::new(),
            avoid: Avoid::default(),
            lacks: BTreeSet::new(),
            plants_errors: false,
            donors: None,
        }
    }
}

impl Settings {
    /// The number of sizes of a variant. A compiler stops at its first fault, so small variants show
    /// what large ones hide, and they are cheaper to reduce.
    pub const SIZES: usize = 4;

    /// These, with all of the bound, or a half, a quarter or an eighth of it.
    pub fn sized(self, choices: &mut Choices) -> Self {
        self.halved(choices.below(Self::SIZES))
    }

    /// These, with the bound halved so many `times`.
    pub fn halved(self, times: usize) -> Self {
        Self { transformations: self.transformations.div_ceil(1 << times), ..self }
    }
}

/// One variant in this many may have what its target is known to get wrong.
const RARELY: usize = 32;

/// The features that one variant leaves out.
fn left_out(avoid: &Avoid, choices: &mut Choices) -> Vec<Feature> {
    let mostly = avoid.mostly.iter().filter(|_| !choices.chance(1, RARELY));
    avoid.always.iter().chain(mostly).copied().collect()
}

/// A transformed module.
#[derive(Clone, Debug)]
pub struct Variant {
    /// The result.
    pub module: Module,
    /// What [`Reference::replay`] needs to make it again.
    pub transformations: Vec<Transformation>,
}

static CORPUS_DONORS: LazyLock<Donors> = LazyLock::new(|| {
    let shaders = corpus().into_iter().flatten().filter_map(|loaded| match loaded.input {
        Input::Bare(shader) => shader.binary.decode().ok(),
        _ => None,
    });
    Donors::of(shaders)
});

/// How many proposals may be drawn for each transformation that is wanted.
const PATIENCE: usize = 8;

/// Makes one variant of `reference`.
pub fn variant(reference: &Reference, settings: &Settings, choices: &mut Choices) -> Variant {
    let mut avoid = left_out(&settings.avoid, choices);
    if settings.only.is_none() {
        // What is not ruled out is left out now and then, so that a fault on it hides no other.
        let is_open = |it: &Feature| !settings.avoid.all().contains(it);
        avoid.extend(
            Feature::PERVASIVE.into_iter().filter(|it| is_open(it) && choices.chance(1, 2)),
        );
    }
    let mut swarm = Swarm::draw(Kind::OF_MODULES, settings, &avoid, choices);
    let donors = settings.donors.as_deref().unwrap_or_else(|| &CORPUS_DONORS);
    let palette = Palette { avoid: &avoid, focus: choices.between(1, 5), donors };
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
