//! From a file that libFuzzer has saved to the case that is reduced.

use std::path::Path;
use std::sync::Arc;

use clap::ValueEnum;

use super::Arguments;
use crate::campaign::Prepared;
use crate::cli::config;
use crate::cli::status::Error;
use crate::libfuzzer::{Candidate, Harness, Test};
use crate::oracle::{Case, Examiner, Halt, Signature, Validation, Verdict};
use crate::{report, store};
use isoshade_mutate::reduce::{self, Budget};
use isoshade_mutate::transform::{Recipe, Transformation};
use isoshade_scene::load;
use isoshade_spirv::Module;
use isoshade_targets::{Setup, Unavailable};

/// The most runs that reduce the recipe.
const RUNS: usize = 400;

/// The failure of an artefact, with its recipe reduced.
pub struct Artefact {
    pub reference: &'static Prepared,
    /// The target that fails.
    pub setup: Arc<Setup>,
    pub recipe: Recipe,
    pub unreduced_length: usize,
    pub variant: Case,
}

/// The fuzz target in whose folder cargo-fuzz has put `file`, if it has.
pub fn harness_of(file: &Path) -> Option<Harness> {
    let folder =
        file.parent().filter(|it| it.parent().is_some_and(|it| it.ends_with("artifacts")))?;
    Harness::from_str(folder.file_name()?.to_str()?, false).ok()
}

/// Finds the failure that has ended a fuzz target's run, in a worker.
pub fn open(arguments: &Arguments, harness: Harness) -> Result<Artefact, Error> {
    let test = harness.test(&load::read(&arguments.file)?);
    let whole = Candidate::new(harness, &test, &config().known, &test.variant.module);
    if whole.is_faithful(true).is_err() {
        return Err(self_check(&whole, &arguments.out)?.into());
    }
    let case = |module: &Module| {
        test.prepared.case.variant(test.shader, module.encode()).map_err(Halt::from)
    };
    let replayed = |recipe: &[Transformation]| case(&test.reference.replay(recipe).module);
    for mut examiner in examiners(arguments, harness)? {
        // The kinds that are known to give wrong outputs are kept for failures of other sorts.
        for (recipe, takes_mismatch) in
            [(&whole.without_known(), true), (&test.variant.transformations, false)]
        {
            let failure = examiner.examine(&replayed(recipe)?, None, Validation::Always)?;
            if !whole.ends_on(&failure) || failure.verdict == Verdict::Mismatch && !takes_mismatch {
                continue;
            }
            let validation = Validation::Seeking(&failure);
            let signature = Signature::of(&failure);
            let kept = reduce::recipe(test.reference, recipe, Budget::of(RUNS), |module| {
                let run = examiner.examine(&case(module)?, None, validation)?;
                Ok::<_, Halt>(Signature::of(&run) == signature)
            })?;
            let (variant, recipe) = (replayed(&kept.best)?, test.recipe(kept.best));
            return Ok(Artefact {
                reference: test.prepared,
                setup: examiner.setup,
                recipe,
                unreduced_length: test.variant.transformations.len(),
                variant,
            });
        }
    }
    Err(Error::Usage(format!(
        "{} shows no failure that is not known; was it made by this version of isoshade?",
        arguments.file.display()
    )))
}

/// The targets that are named, or else those that do what the fuzz target does.
fn examiners(arguments: &Arguments, harness: Harness) -> Result<Vec<Examiner>, Error> {
    let targets = &arguments.targets;
    let names: &[&str] = match harness {
        _ if targets.are_given() => return targets.examiners(),
        Harness::NagaCrashes => {
            &["naga+none", "naga:wgsl+none", "naga:glsl+none", "naga:hlsl+none", "naga:msl+none"]
        }
        Harness::NagaRoundTrip => &["naga+interp"],
        Harness::Transformations => &[],
        Harness::Pass => {
            return Err(Error::Usage(
                "give the pass as --compiler 'PROGRAM {in} {out}'".to_owned(),
            ));
        }
    };
    let examiner = |name: &&str| Ok(Examiner::new(targets.named(name, None)?, targets.limits()));
    names.iter().map(examiner).collect()
}

/// Saves a short recipe whose variant is wrong itself, and says so.
fn self_check(whole: &Candidate, folder: &Path) -> Result<Halt, Error> {
    let Test { prepared, reference, variant, .. } = whole.test;
    let fault = |module: &Module| whole.with(module).is_faithful(true).err();
    let kept = reduce::subsequence(&variant.transformations, Budget::of(RUNS), |recipe| {
        Ok::<_, Unavailable>(fault(&reference.replay(recipe).module).is_some())
    })?;
    let module = reference.replay(&kept.best).module;
    let why = fault(&module).map(|it| it.detail).unwrap_or_default();
    let recipe = whole.test.recipe(kept.best);
    let files = report::self_check(&prepared.case.scene, &recipe, Some(&module.encode()), &why);
    store::OutFolder::open(folder, Vec::new).write(&files)?;
    Ok(Halt::SelfCheck(format!("{why}; the recipe is in {}", folder.display())))
}
