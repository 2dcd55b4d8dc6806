//! From a file that libFuzzer has saved to the case that is reduced.

use std::path::Path;
use std::sync::Arc;

use super::Arguments;
use crate::cli::config;
use crate::cli::status::Error;
use crate::investigate::{Scrutiny, Tester};
use crate::libfuzzer::{Candidate, Harness, Test, program};
use crate::oracle::{NoVerdict, Verdict};
use crate::{report, store};
use isoshade_judge::Case;
use isoshade_mutate::Prepared;
use isoshade_mutate::reduce::{self, Budget};
use isoshade_mutate::transform::Transformation;
use isoshade_scene::load;
use isoshade_spirv::Module;
use isoshade_targets::Setup;
use isoshade_tools::Unavailable;

/// The most runs that reduce the recipe of a variant that is wrong itself.
const RUNS: usize = 400;

/// The failure of an artefact.
pub struct Artefact {
    /// The target that fails.
    pub setup: Arc<Setup>,
    pub variant: Case,
    /// The reference, the shader and the recipe of the variant, unless that is a program.
    pub origin: Option<(&'static Prepared, isoshade_scene::ShaderId, Vec<Transformation>)>,
}

/// Finds the failure that has ended a fuzz target's run, in a worker.
pub fn open(arguments: &Arguments, harness: Harness) -> Result<Artefact, Error> {
    let bytes = load::read(&arguments.file)?;
    let found = match harness {
        Harness::NagaWgsl => of_program(arguments, &bytes)?,
        _ => of_variant(arguments, harness, &bytes)?,
    };
    let file = arguments.file.display();
    found.ok_or_else(|| {
        Error::Usage(format!(
            "{file} shows no failure that is not known; was it made by this version of isoshade?"
        ))
    })
}

fn of_program(arguments: &Arguments, bytes: &[u8]) -> Result<Option<Artefact>, Error> {
    let unreadable = |why: String| {
        let file = arguments.file.display();
        Error::Usage(format!("{file} cannot be reduced, so give it to naga as it is: {why}"))
    };
    let shader = program::shader(bytes).map_err(unreadable)?;
    let variant = Case::of(&load::Input::Bare(shader)).map_err(unreadable)?;
    for setup in setups(arguments, Harness::NagaWgsl)? {
        let setup = setup
            .for_scene(&variant.scene)
            .varied(&mut program::choices_of_options(bytes), &|| false);
        let failure = Tester::new(Arc::clone(&setup), arguments.targets.limits()).test(
            &variant,
            None,
            Scrutiny::Full,
        )?;
        if Harness::NagaWgsl.ends_on(&failure, &config().known) {
            return Ok(Some(Artefact { setup, variant, origin: None }));
        }
    }
    Ok(None)
}

fn of_variant(
    arguments: &Arguments,
    harness: Harness,
    bytes: &[u8],
) -> Result<Option<Artefact>, Error> {
    let test = harness.test(bytes);
    let whole = Candidate::new(harness, &test, &config().known, &test.variant.module);
    if whole.is_faithful(true).is_err() {
        return Err(self_check(&whole, &arguments.out)?.into());
    }
    let case = |module: &Module| {
        let own = &test.prepared.case.scene[test.shader];
        test.prepared
            .case
            .variant(test.shader, own.with_binary(module.encode()))
            .map_err(NoVerdict::from)
    };
    let replayed = |recipe: &[Transformation]| case(&test.reference.replay(recipe).module);
    for setup in setups(arguments, harness)? {
        let mut tester = Tester::new(Arc::clone(&setup), arguments.targets.limits());
        // The kinds that are known to give wrong outputs are kept for failures of other sorts.
        for (recipe, takes_mismatch) in
            [(&whole.without_known(), true), (&test.variant.transformations, false)]
        {
            let variant = replayed(recipe)?;
            let failure = tester.test(&variant, None, Scrutiny::Full)?;
            if harness.ends_on(&failure, whole.known)
                && (failure.verdict != Verdict::Mismatch || takes_mismatch)
            {
                let origin = Some((test.prepared, test.shader, recipe.clone()));
                return Ok(Some(Artefact { setup, variant, origin }));
            }
        }
    }
    Ok(None)
}

/// The targets that are named, or else those that do what the fuzz target does.
fn setups(arguments: &Arguments, harness: Harness) -> Result<Vec<Arc<Setup>>, Error> {
    let targets = &arguments.targets;
    let names: &[&str] = match harness {
        _ if targets.are_given() => return targets.drawn(),
        Harness::NagaCrashes | Harness::NagaWgsl => {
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
    names.iter().map(|name| targets.named(name)).collect()
}

/// Saves a short recipe whose variant is wrong itself, and says so.
fn self_check(whole: &Candidate, folder: &Path) -> Result<NoVerdict, Error> {
    let Test { prepared, reference, variant, .. } = whole.test;
    let fault = |module: &Module| whole.with(module).is_faithful(true).err();
    let kept = reduce::subsequence(&variant.transformations, Budget::of(RUNS), |recipe| {
        Ok::<_, Unavailable>(fault(&reference.replay(recipe).module).is_some())
    })?;
    let module = reference.replay(&kept.best).module;
    let why = fault(&module).map(|it| it.detail).unwrap_or_default();
    let recipe = whole.test.recipe(kept.best);
    let files = report::self_check(
        &prepared.case.scene,
        &recipe,
        Some(&whole.with(&module).shader()),
        &why,
    );
    store::OutFolder::open(folder, Vec::new).write(&files)?;
    Ok(NoVerdict::SelfCheck(format!("{why}; the recipe is in {}", folder.display())))
}
