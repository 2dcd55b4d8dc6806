//! The files of a report, which stands alone.

mod expect;
pub mod image;
pub mod interesting;
mod json;
pub mod junit;
mod markdown;
pub mod portable;
mod readme;
mod reproduce;
mod scripts;
pub mod site;

use crate::oracle::Case;
use crate::store::{Files, Flight};
use crate::triage::{Dossier, Failure};
use isoshade_mutate::transform::Recipe;
use isoshade_scene::{Scene, Shader, ShaderId, amber};
use isoshade_spirv::{Binary, text};
use isoshade_targets::step::naga;
use isoshade_targets::{Limits, Setup, gpu};

/// All that is known of the first finding of a bucket.
#[derive(Clone, Copy, Debug)]
pub struct Finding<'f> {
    /// The smallest case that fails, and what triage has made of it.
    pub dossier: &'f Dossier,
    /// What the target was held to.
    pub limits: Limits,
    /// A target that passes it.
    pub baseline: Option<&'f Setup>,
    /// Where the reference came from.
    pub origin: &'f str,
    /// The reference.
    pub reference: &'f Case,
    /// What the recipe makes of it. With an empty recipe, it is the reference.
    pub variant: &'f Case,
    /// What makes the variant, after reduction.
    pub recipe: &'f Recipe,
    /// The number of transformations before reduction.
    pub unreduced_length: usize,
    /// The seed and the index of the test, if a campaign has found it.
    pub test: Option<(u64, u64)>,
}

impl Finding<'_> {
    /// The index of the failing shader in the smallest scene.
    fn minimal_id(&self) -> ShaderId {
        let Failure { case, assessment, .. } = &self.dossier.failure;
        let name = &self.variant.scene[self.recipe.shader].name;
        assessment.culprit.unwrap_or_else(|| survivor(&case.scene, name))
    }

    /// The failing shader of the smallest scene.
    fn minimal(&self) -> &Shader {
        &self.dossier.failure.case.scene[self.minimal_id()]
    }

    /// What was changed in the smallest scene, for a device to run it.
    fn lowered(&self) -> Vec<String> {
        let failure = &self.dossier.failure;
        let has_run = failure.setup.adapter.is_some() && failure.blamed_step().is_none();
        if has_run { gpu::lowerings(&failure.case.scene) } else { Vec::new() }
    }

    /// The modules of the reference, of the variant, and of the smallest case.
    fn binaries(&self) -> [&Binary; 3] {
        let [reference, variant] =
            [self.reference, self.variant].map(|it| &it.scene[self.recipe.shader]);
        [reference, variant, self.minimal()].map(|shader| &shader.binary)
    }
}

/// The shader of a reduced scene that was `name`; or, if that is gone, the largest.
pub fn survivor(scene: &Scene, name: &str) -> ShaderId {
    let rank = |&id: &ShaderId| (scene[id].name == name, scene[id].binary.to_bytes().len());
    scene.subjects().into_iter().max_by_key(rank).unwrap_or(ShaderId(0))
}

/// The number of instructions in a module.
pub fn instructions(binary: &Binary) -> Option<usize> {
    binary.decode().ok().map(|module| module.instructions.len())
}

/// A module as text.
pub fn assembly(binary: &Binary) -> String {
    binary.decode().map_or_else(|error| format!("; {error}\n"), |module| text::disassemble(&module))
}

/// A module as `NAME.spv` and `NAME.spvasm`.
pub fn module(name: &str, binary: &Binary) -> Files {
    vec![
        (format!("{name}.spv"), binary.to_bytes()),
        (format!("{name}.spvasm"), assembly(binary).into()),
    ]
}

/// The files of the report on `finding`.
pub fn files(finding: &Finding) -> Files {
    let Failure { case, assessment, .. } = &finding.dossier.failure;
    let mut files = vec![("recipe.json".to_owned(), finding.recipe.to_json().into())];
    for (name, binary) in ["reference", "variant", "minimal"].into_iter().zip(finding.binaries()) {
        files.extend(module(name, binary));
    }
    if let Some(product) = &assessment.product {
        files.extend(module("compiled", &product[finding.minimal_id()].binary));
    }
    let (scripts, no_script) = scripts::all(finding);
    let text =
        naga::as_text(finding.minimal()).map(|(language, it)| (format!("minimal.{language}"), it));
    let log = Some(("log.txt".to_owned(), assessment.log.clone())).filter(|(_, it)| !it.is_empty());
    let texts = scripts
        .into_iter()
        .chain(text)
        .chain(assessment.source.clone())
        .chain(assessment.writing.clone())
        .chain(log);
    files.extend(texts.map(|(name, text)| (name, text.into())));
    if let Some(difference) = &assessment.difference {
        files.extend(image::comparison(&case.scene[difference.resource], difference));
    }
    files.push((
        "README.md".to_owned(),
        readme::readme(finding, &files, no_script.as_deref()).into(),
    ));
    json::add_to(&mut files, json::report(finding));
    portable::make(&mut files);
    files
}

/// The files of a test that was in flight when the machine went down.
pub fn suspect(Flight { errand, target, scene }: &Flight) -> Files {
    let why = format!(
        "The machine went down while {target} ran this scene, which was made from {}.",
        errand.reference
    );
    let mut files = vec![("why.txt".to_owned(), format!("{why}\n").into())];
    files.extend(
        scene
            .subjects()
            .into_iter()
            .flat_map(|id| module(&format!("shader{}", id.0), &scene[id].binary)),
    );
    files.extend(amber::write(scene, &why).map(|script| ("test.amber".to_owned(), script.into())));
    files
}

/// The files that let a self-check failure be looked into.
pub fn self_check(
    reference: &Scene,
    recipe: &Recipe,
    variant: Option<&Binary>,
    why: &str,
) -> Files {
    let mut files = vec![
        ("why.txt".to_owned(), format!("isoshade {}: {why}\n", env!("CARGO_PKG_VERSION")).into()),
        ("recipe.json".to_owned(), recipe.to_json().into()),
    ];
    files.extend(module("reference", &reference[recipe.shader].binary));
    files.extend(variant.into_iter().flat_map(|variant| module("variant", variant)));
    let script = amber::write(reference, "The reference of a self-check failure.");
    files.extend(script.map(|script| ("reference.amber".to_owned(), script.into())));
    files
}
