//! What a campaign does.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Source;
use super::weights::Ingredient;
use crate::investigate::Known;
use crate::language::{self, LANGUAGES};
use crate::store::{Identity, Shard};
use isoshade_mutate::transform::Kind;
use isoshade_mutate::{generate, program};
use isoshade_scene::Language;
use isoshade_targets::Setup;
use isoshade_tools::Limits;
use isoshade_tools::Program;

/// What a campaign does.
pub struct Plan<'p> {
    /// What is transformed.
    pub references: Vec<Source>,
    /// Where the inputs of the bare shaders among the user's come from.
    pub inputs: isoshade_judge::Inputs,
    /// The campaign's folder.
    pub folder: &'p std::path::Path,
    /// Whether synthesised references are mixed in.
    pub synthesises: bool,
    /// The forms in which shaders reach the targets. Without any, each target gets those that it reads.
    pub languages: Vec<Language>,
    /// What every variant is run on.
    pub targets: Vec<Arc<Setup>>,
    /// A target on which a failing case must pass to be a finding.
    pub baseline: Option<Arc<Setup>>,
    /// Gives the further targets on which each reduced case is run.
    pub others: &'p (dyn Fn() -> Vec<Arc<Setup>> + Sync),
    /// With the rest of the plan, this decides every test.
    pub seed: u64,
    /// Which of the tests are run here.
    pub shard: Shard,
    /// Whether what has been found steers the tests and the reductions.
    pub adapts: bool,
    /// The number of variants in all the shards together, unless there is no limit.
    pub tests: Option<u64>,
    /// The time after which no test starts, unless there is no limit.
    pub duration: Option<Duration>,
    /// The number of tests that run at once.
    pub jobs: usize,
    /// How variants are made.
    pub generator: generate::Settings,
    /// What is left out of them, and of synthesised references.
    pub exclusions: generate::Exclusions,
    /// What one hop or one run may take.
    pub limits: Limits,
    /// How often a device may be reset in one run.
    pub max_resets: u32,
    /// The known bugs.
    pub known: &'p Known,
    /// The folder of their witnesses.
    pub witnesses: PathBuf,
    /// Whether the witness of a hang or of a lost device is run on hardware.
    pub witnesses_may_reset: bool,
    /// When the command began, from which the duration counts.
    pub started: Instant,
}

impl Plan<'_> {
    /// What of it decides the tests and their verdicts.
    pub fn identity(&self) -> Identity {
        let listed = |names: Vec<String>| Some(names.join(", ")).filter(|it| !it.is_empty());
        let kinds = self.generator.only.iter().flatten().map(ToString::to_string);
        let settings = [
            ("isoshade's version", Some(env!("CARGO_PKG_VERSION").to_owned())),
            ("spirv-val's version", Program::SpirvVal.version().ok()),
            ("--target", listed(self.targets.iter().map(|it| it.target.to_string()).collect())),
            ("--baseline", self.baseline.as_ref().map(|it| it.target.to_string())),
            ("--transformations", Some(self.generator.transformations.to_string())),
            ("--timeout", Some(humantime::format_duration(self.limits.time).to_string())),
            ("--memory", Some((self.limits.memory >> 20).to_string())),
            ("--language", listed(self.languages.iter().map(|it| it.key().to_owned()).collect())),
            ("--only", listed(kinds.collect())),
            ("--exclude", listed(self.exclusions.names().map(str::to_owned).collect())),
            (
                "--no-search",
                (self.inputs == isoshade_judge::Inputs::Reflected).then(|| "given".to_owned()),
            ),
            ("--no-adapt", (!self.adapts).then(|| "given".to_owned())),
        ];
        let mut facts: BTreeMap<_, _> =
            settings.into_iter().filter_map(|(name, it)| Some((name.to_owned(), it?))).collect();
        for setup in self.targets.iter().chain(&self.baseline) {
            let target = &setup.target;
            let versions = setup
                .versions
                .iter()
                .map(|(part, it)| (format!("the version of {part}"), it.clone()));
            let conditions = setup
                .environment
                .iter()
                .chain(&setup.settings)
                .map(|(name, it)| (format!("{name} for {target}"), it.clone()));
            facts.extend(versions.chain(conditions));
            let hashes = setup.hashes().into_iter();
            facts.extend(hashes.map(|(file, it)| (format!("the hash of {}", file.display()), it)));
        }
        let corpus = self.references.iter().map(|it| (it.name.clone(), it.hash.clone())).collect();
        Identity { seed: self.seed, shard: self.shard, facts, corpus }
    }

    /// Whether the target with this index is given shaders in `language`.
    pub fn gives(&self, target: usize, language: Language) -> bool {
        let usual = language::usual_for(&self.targets[target].target);
        let has_kinds = |language: Language| {
            self.generator
                .only
                .as_ref()
                .is_none_or(|it| it.iter().any(|it| it.language() == language.edited_as()))
        };
        let is_read = |language| usual.contains(&language) && has_kinds(language);
        match self.languages[..] {
            // Through a bridge, any target takes either language.
            [] if !LANGUAGES.into_iter().any(is_read) => {
                Some(language) == LANGUAGES.into_iter().find(|&it| has_kinds(it))
            }
            [] => is_read(language),
            _ => self.languages.contains(&language),
        }
    }

    /// The languages that some target is given.
    pub fn languages_in_use(&self) -> Vec<Language> {
        LANGUAGES
            .into_iter()
            .filter(|&it| (0..self.targets.len()).any(|target| self.gives(target, it)))
            .collect()
    }

    /// Whether time is what it shares out. One that only `--tests` ends gives the same tests on a machine of
    /// any speed, and reduces each failure at once.
    pub fn is_timed(&self) -> bool {
        self.adapts && (self.duration.is_some() || self.tests.is_none())
    }

    /// The kinds and the constructs that its tests may have.
    pub(super) fn ingredients(&self) -> impl Iterator<Item = Ingredient> {
        let forms = Vec::from_iter(self.languages_in_use().into_iter().map(Language::edited_as));
        let (excluded, only) = (Vec::from_iter(self.exclusions.kinds()), &self.generator.only);
        let is_used = |kind: &Kind| {
            forms.contains(&kind.language())
                && !excluded.contains(kind)
                && only.as_ref().is_none_or(|it| it.contains(kind))
        };
        let mut all = Vec::from_iter(Kind::all().filter(is_used).map(Ingredient::Kind));
        if self.synthesises && forms.contains(&Language::Spv) {
            let excluded = self.exclusions.motifs();
            all.extend(
                generate::Motif::all()
                    .filter(|it| !excluded.contains_key(it))
                    .map(Ingredient::Motif),
            );
        }
        if self.synthesises && forms.contains(&Language::Wgsl) {
            let excluded = self.exclusions.program_motifs();
            let motifs = program::Motif::all().filter(|it| !excluded.contains_key(it));
            all.extend(motifs.map(Ingredient::ProgramMotif));
        }
        all.into_iter()
    }

    /// The number of tests of this shard, unless there is no limit.
    pub fn turns(&self) -> Option<u64> {
        self.tests.map(|tests| self.shard.turns(tests))
    }
}
