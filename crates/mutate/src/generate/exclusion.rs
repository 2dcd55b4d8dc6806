//! What a user leaves out of generation by name.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use isoshade_choices::Weight;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::{Motif, Settings};
use crate::program;
use crate::transform::{Feature, Kind};
use crate::trigger::Trigger;

/// The name of a kind, a family or a construct. It stands for everything that is called so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excluded(String);

impl FromStr for Excluded {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let this = Self(name.trim().to_owned());
        let all = Exclusions(vec![this.clone()]);
        let counts = [
            all.kinds().count(),
            all.features().count(),
            all.source_features().len(),
            all.motifs().len(),
            all.program_motifs().len(),
            all.triggers().count(),
        ];
        (counts != [0; 6]).then_some(this).ok_or_else(|| {
            "no kind, family or construct has this name; `isoshade transformations` lists the kinds \
             and families, and a construct is an opcode such as OpSwitch or a word such as atomics"
                .to_owned()
        })
    }
}

/// All that is left out.
#[derive(Clone, Debug, Default)]
pub struct Exclusions(pub Vec<Excluded>);

impl Exclusions {
    /// The names, as they were given.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|it| &*it.0)
    }

    /// `settings`, which then bring in none of it.
    pub fn applied_to(&self, mut settings: Settings) -> Settings {
        settings.weights.extend(self.kinds().map(|it| (it, Weight::NEVER)));
        settings.avoid.always.extend(self.features());
        settings.lacks.extend(self.source_features());
        settings
    }

    /// The kinds that are named, or whose family is.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        let is_named = |kind: &Kind| {
            self.names().any(|it| it == kind.name() || it == kind.family().to_string())
        };
        Kind::all().filter(is_named)
    }

    /// The features of SPIR-V.
    pub fn features(&self) -> impl Iterator<Item = Feature> {
        self.named()
    }

    /// The features of WGSL.
    pub fn source_features(&self) -> BTreeSet<isoshade_source::Feature> {
        let all = isoshade_source::Feature::ALL.iter().copied();
        all.filter(|feature| self.names().any(|it| it == feature.name())).collect()
    }

    /// The weights that keep the synthesiser of modules off it.
    pub fn motifs(&self) -> BTreeMap<Motif, Weight> {
        let features = Vec::from_iter(self.features());
        self.named().chain(Motif::needing(&features)).map(|it| (it, Weight::NEVER)).collect()
    }

    /// The same for the synthesiser of programs.
    pub fn program_motifs(&self) -> BTreeMap<program::Motif, Weight> {
        self.named().map(|it| (it, Weight::NEVER)).collect()
    }

    /// The opcodes and functions of `GLSL.std.450`, which are rewritten wherever they come from.
    pub fn triggers(&self) -> impl Iterator<Item = Trigger> {
        self.names().filter_map(Trigger::of_operation)
    }

    fn named<T: for<'de> Deserialize<'de>>(&self) -> impl Iterator<Item = T> {
        self.names().filter_map(|it| T::deserialize(StrDeserializer::<Error>::new(it)).ok())
    }
}
