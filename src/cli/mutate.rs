//! `isoshade mutate`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::status::{Error, Status};
use super::{Output, inputs, options};
use crate::store::OutFolder;
use isoshade_choices::Choices;
use isoshade_mutate::transform::Recipe;
use isoshade_scene::load::{self, Input};
use isoshade_scene::{Language, Scene, amber};
use isoshade_targets::Setup;

/// The script of the reference's scene.
const SCRIPT: &str = "scene.amber";

/// The comment at its top.
const HEADING: &str = "The reference's scene. Each N.spv takes the place of one shader.";

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A shader or an Amber script
    file: PathBuf,
    /// The form of the variants
    #[arg(long, value_name = "L", default_value = "spv", value_parser = options::language())]
    language: Language,
    /// The folder for N.spv, N.wgsl and so on, N.recipe.json and scene.amber
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// The same seed gives the same variants
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The number of variants
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: u64,
    /// Leave out what this target is known not to take, as a campaign does
    #[arg(long, short, value_name = "T")]
    target: Option<String>,
    #[command(flatten)]
    variants: options::Variants,
}

pub fn run(arguments: &Arguments, output: Output) -> Result<Status, Error> {
    let Arguments { out, seed, count, language, .. } = arguments;
    arguments.variants.check(&[*language])?;
    let prepared = inputs::transformable(&inputs::in_form(
        inputs::one(&arguments.file, load::file)?,
        Some(*language),
    )?)?;
    let scene = &prepared.case.scene;
    let (fingerprint, mut settings) = (scene.fingerprint(), arguments.variants.settings());
    if Language::PRINTED.contains(language) {
        settings.lacks = isoshade_source::print::LACKS.into();
    }
    if let Some(name) = &arguments.target {
        let target = options::parse(name, None)?;
        if *language == Language::Wgsl {
            settings.lacks = crate::investigate::lacks(&Setup::probe(target.clone())?)?;
        }
        settings.avoid = Setup::unprobed(target).avoid(|_| true);
    }
    let mut folder = OutFolder::open(out, || recognised(out));
    for entry in std::fs::read_dir(out).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let index = name.split('.').next().and_then(|it| it.parse().ok());
        if index.is_some_and(|index| index < *count && names(index, *language).contains(&name)) {
            folder.check(&name)?;
        }
    }
    match amber::write(scene, &HEADING.replace("spv", language.key())) {
        Ok(script) => folder.write(&[(SCRIPT.to_owned(), script.into())])?,
        Err(what) => {
            folder.remove(SCRIPT);
            isoshade_tools::note(&format!(
                "there is no {SCRIPT}, since Amber cannot express {what}"
            ));
        }
    }
    for index in 0..*count {
        let mut choices = Choices::seeded("mutate", &[*seed, index]);
        let Some((shader, mutator)) = prepared.draw_shader(&mut choices) else { break };
        let (variant, transformations) = mutator.make(&settings, &mut choices);
        let ([_, recipe_name], length) = (names(index, *language), transformations.len());
        let written = inputs::file_of(index, &variant)?;
        let file = out.join(&written.0).display().to_string();
        let recipe = Recipe::new(fingerprint.clone(), shader, transformations);
        folder.write(&[written, (recipe_name, recipe.to_json().into())])?;
        let shader = &scene[shader].name;
        let json = json!({ "file": file, "shader": shader, "transformations": length });
        output.result(
            &format!("{file}: {} of {shader}", isoshade_tools::counted(length, "transformation")),
            &json,
        )?;
    }
    Ok(Status::Fine)
}

/// The files of a variant and of its recipe.
fn names(index: u64, language: Language) -> [String; 2] {
    [format!("{index}.{}", language.key()), format!("{index}.recipe.json")]
}

/// The files that `mutate` has written in a folder that has no list of them: the script if it is the
/// scene of a recipe, and each recipe with the module that it gives.
fn recognised(out: &Path) -> Vec<String> {
    let read = |name: &str| {
        Some(out.join(name)).filter(|it| it.is_file()).and_then(|it| load::read(&it).ok())
    };
    let script = read(SCRIPT).filter(|it| load::decode(it).contains(HEADING));
    let loaded = script.and_then(|it| load::contents(SCRIPT.as_ref(), &it).ok()?.pop());
    let scene =
        loaded.and_then(|it| if let Input::Script(it) = it.input { Some(it) } else { None });
    let fingerprint = scene.as_ref().map(Scene::fingerprint);
    let mut own = Vec::new();
    for [module_name, recipe_name] in (0..).map(|index| names(index, Language::Spv)) {
        let Some((module, text)) = read(&module_name).zip(read(&recipe_name)) else { break };
        let Ok(recipe) = Recipe::from_json(&load::decode(&text)) else { continue };
        // A recipe for another scene is left from an earlier run with more variants.
        let scene = scene.as_ref().filter(|_| fingerprint.as_ref() == Some(&recipe.scene));
        own.extend(scene.filter(|_| own.is_empty()).map(|_| SCRIPT.to_owned()));
        if scene.is_none_or(|scene| replayed(scene, &recipe) == Some(module)) {
            own.extend([module_name, recipe_name]);
        }
    }
    own
}

fn replayed(scene: &Scene, recipe: &Recipe) -> Option<Vec<u8>> {
    let replayer = isoshade_mutate::replayer(scene.shaders.get(recipe.shader.0)?).ok()?;
    Some(replayer.replay(&recipe.transformations).0.binary.to_bytes())
}
