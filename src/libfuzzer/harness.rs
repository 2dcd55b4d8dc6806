//! From a fuzzer's bytes to a test.

use std::hash::BuildHasher;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use clap::ValueEnum;
use rustc_hash::FxBuildHasher;

use super::check::{Candidate, Check};
use super::failure;
use crate::config::Config;
use crate::investigate::Known;
use isoshade_mutate::Prepared;
use isoshade_mutate::generate::{self, Variant};
use isoshade_mutate::transform::{Feature, Recipe, Reference, Transformation};
use isoshade_scene::load::{self, Input, LoadError, Loaded};
use isoshade_scene::{ShaderId, corpus::corpus};
use isoshade_targets::quirks::avoided_by_naga;

/// Bytes beyond these are not read, so that a variant has at most about 100 transformations.
const MAX_BYTES: usize = 400;

/// One input in this many is given to `spirv-val` though nothing seems wrong.
const VALIDATION_SAMPLE: u64 = 31;

static CORPUS: LazyLock<Vec<(Loaded, OnceLock<Prepared>)>> = LazyLock::new(|| {
    let all = corpus().expect("the corpus is tested");
    all.into_iter().map(|loaded| (loaded, OnceLock::new())).collect()
});

static CONFIG: LazyLock<Config> = LazyLock::new(|| {
    Config::of_fuzz_target().unwrap_or_else(|error| {
        // A panic would be saved as the fault of an input.
        eprintln!("error: {error}");
        std::process::exit(2)
    })
});

/// The known bugs of the nearest configuration.
pub(super) fn known() -> &'static Known {
    CONFIG.signatures.install();
    &CONFIG.known
}

/// One of the functions that a fuzz target calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Harness {
    /// naga's reader and all its writers
    NagaCrashes,
    /// naga from SPIR-V to SPIR-V
    NagaRoundTrip,
    /// naga's WGSL reader and all its writers
    NagaWgsl,
    /// isoshade's own transformations
    Transformations,
    /// Your own pass, which --compiler must run
    Pass,
}

/// A variant, and what it was made from.
pub struct Test {
    pub prepared: &'static Prepared,
    pub shader: ShaderId,
    pub reference: &'static Reference,
    pub variant: Variant,
    /// Whether `spirv-val` is asked though nothing seems wrong.
    pub(super) is_sampled: bool,
}

impl Test {
    /// The recipe of `transformations`, which are some of the variant's.
    pub fn recipe(&self, transformations: Vec<Transformation>) -> Recipe {
        Recipe::new(self.prepared.case.scene.fingerprint(), self.shader, transformations)
    }
}

impl Harness {
    /// The test that `bytes` spell out. The first picks the reference.
    pub fn test(self, bytes: &[u8]) -> Test {
        let bytes = &bytes[..bytes.len().min(MAX_BYTES)];
        let (first, rest) = bytes.split_first().unwrap_or((&0, &[]));
        let (loaded, slot) = &CORPUS[usize::from(*first) % CORPUS.len()];
        let prepared = slot.get_or_init(|| Prepared::new(loaded).expect("the corpus is tested"));
        let shader = prepared.case.scene.subjects()[0];
        let reference = prepared.reference(shader).expect("the corpus is tested");
        let variant = generate::spelt(reference, &self.avoids(), rest);
        let is_sampled = FxBuildHasher.hash_one(bytes).is_multiple_of(VALIDATION_SAMPLE);
        Test { prepared, shader, reference, variant, is_sampled }
    }

    /// The references that the fuzz target's file at `path` holds, or spells out.
    pub fn references(self, path: &Path) -> Result<Vec<Loaded>, LoadError> {
        let bytes = load::read(path)?;
        if self == Self::NagaWgsl {
            return load::contents(&path.with_added_extension("wgsl"), &bytes);
        }
        let Test { prepared, shader, variant, .. } = self.test(&bytes);
        let scene = prepared.case.scene.with_binary(shader, variant.module.encode());
        Ok(vec![Loaded { name: path.display().to_string(), input: Input::Script(scene) }])
    }

    /// The fuzz target whose files cargo-fuzz keeps in `folder`, if it does.
    pub fn of_folder(folder: &Path) -> Option<Self> {
        folder.parent().filter(|it| it.ends_with("artifacts") || it.ends_with("corpus"))?;
        Self::from_str(folder.file_name()?.to_str()?, false).ok()
    }

    fn avoids(self) -> Vec<Feature> {
        match self {
            // naga's writers hang on a long chain, and a hang cannot be passed over.
            Self::NagaCrashes => [avoided_by_naga().always, vec![Feature::LongChain]].concat(),
            // However rare they were made, coverage would lead straight to naga's known faults.
            Self::NagaRoundTrip => avoided_by_naga().all(),
            Self::NagaWgsl | Self::Transformations | Self::Pass => Vec::new(),
        }
    }

    /// The part that its failures are held against.
    pub(super) fn blames(self) -> &'static str {
        match self {
            Self::NagaCrashes | Self::NagaRoundTrip | Self::NagaWgsl => "naga",
            Self::Transformations => "isoshade",
            Self::Pass => "pass",
        }
    }

    /// Whether `bytes` are worth keeping.
    ///
    /// # Panics
    ///
    /// If their variant fails `check`, in a way that is not known.
    pub(super) fn run(self, bytes: &[u8], check: Check) -> bool {
        self.outcome(bytes, check, known()).unwrap_or_else(|message| panic!("{message}"))
    }

    pub(super) fn outcome(self, bytes: &[u8], check: Check, known: &Known) -> Result<bool, String> {
        let test = self.test(bytes);
        let candidate = Candidate::new(self, &test, known, &test.variant.module);
        check(&candidate).or_else(|it| failure::explain(&candidate, check, it).map(|()| false))
    }
}
