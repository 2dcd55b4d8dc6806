//! Choosing transformations, and synthesising references.

#[cfg(test)]
mod soak;
mod spelling;
mod swarm;
mod synth;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use crate::choice::{Choices, Weight};
use crate::scene::corpus::corpus;
use crate::scene::load::Input;
use crate::spirv::Module;
use crate::transform::{Donors, Feature, Kind, Palette, Reference, Transformation};
pub use spelling::spelt;
use swarm::Swarm;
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
            donors: None,
        }
    }
}

impl Settings {
    /// These, with all of the bound, or a half, a quarter or an eighth of it. A compiler stops at its
    /// first fault, so small variants show what large ones hide, and they are cheaper to reduce.
    pub fn sized(self, choices: &mut Choices) -> Self {
        Self { transformations: self.transformations.div_ceil(1 << choices.below(4)), ..self }
    }
}

/// Features that transformations are not to bring in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Avoid {
    /// What the target says that it lacks.
    always: Vec<Feature>,
    /// What it is known to get wrong. One variant in [`RARELY`] may have each, so that the fault is
    /// still reported and does not hide all others.
    mostly: Vec<Feature>,
    /// What no feature names, and only trying shows.
    sieves: Vec<Sieve>,
}

/// Tries whether a translator takes a module. A variant that it does not is cut until it does, but
/// for one in [`RARELY`].
#[derive(Clone, Copy, Debug)]
pub struct Sieve {
    /// What tells it from others.
    pub name: &'static str,
    /// It never panics.
    pub takes: fn(&Module) -> bool,
}

impl PartialEq for Sieve {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Sieve {}

const RARELY: usize = 32;

impl Avoid {
    /// The known limits and faults of naga's SPIR-V reader.
    pub fn naga() -> Self {
        use Feature::*;
        Self {
            always: vec![
                CarryArithmetic,
                SpecConstantOp,
                CopyLogical,
                AggregateSelect,
                TerminateInvocation,
                ShortIntegers,
            ],
            mostly: vec![
                UnsignedNegation,
                EscapingPointer,
                BreakThroughSwitch,
                FallThrough,
                MixedSignedness,
                ScalarGeometry,
                UnreachableCode,
                Alignment,
            ],
            sieves: Vec::new(),
        }
    }

    /// Those, and those of naga's writers of text.
    pub fn naga_to_text() -> Self {
        let (always, mostly) =
            (vec![Feature::FallThrough, Feature::OtherWidths], vec![Feature::LongChain]);
        Self::naga().with(&Self { always, mostly, ..Self::default() })
    }

    /// What a device without `features` does not take.
    pub fn without(features: &[Feature]) -> Self {
        Self { always: features.to_vec(), ..Self::default() }
    }

    /// What suits both this target and `other`.
    pub fn with(mut self, other: &Self) -> Self {
        fn add<T: Copy + PartialEq>(ours: &mut Vec<T>, theirs: &[T]) {
            let new: Vec<_> = theirs.iter().filter(|it| !ours.contains(it)).collect();
            ours.extend(new);
        }
        add(&mut self.always, &other.always);
        add(&mut self.mostly, &other.mostly);
        add(&mut self.sieves, &other.sieves);
        self
    }

    /// What `sieve` does not take.
    pub fn sifted_by(sieve: Sieve) -> Self {
        Self { sieves: vec![sieve], ..Self::default() }
    }

    /// What the target lacks.
    pub fn lacking(&self) -> Vec<Feature> {
        self.always.clone()
    }

    /// That, and what it gets wrong.
    pub fn all(&self) -> Vec<Feature> {
        [&self.always[..], &self.mostly].concat()
    }

    /// What one variant leaves out.
    fn draw(&self, choices: &mut Choices) -> Vec<Feature> {
        let mostly = self.mostly.iter().filter(|_| !choices.chance(1, RARELY));
        self.always.iter().chain(mostly).copied().collect()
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
    let mut avoid = settings.avoid.draw(choices);
    if settings.only.is_none() {
        // What is not ruled out is left out now and then, so that a fault on it hides no other.
        let is_open = |it: &Feature| !settings.avoid.all().contains(it);
        avoid.extend(
            Feature::PERVASIVE.into_iter().filter(|it| is_open(it) && choices.chance(1, 2)),
        );
    }
    let mut swarm = Swarm::draw(settings, &avoid, choices);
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
    let mut module = draft.to_module();
    let sieves: Vec<_> =
        settings.avoid.sieves.iter().filter(|_| !choices.chance(1, RARELY)).collect();
    while !transformations.is_empty() && !sieves.iter().all(|sieve| (sieve.takes)(&module)) {
        transformations.truncate(transformations.len() / 2);
        module = reference.replay(&transformations).module;
    }
    Variant { module, transformations }
}
