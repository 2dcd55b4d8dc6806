//! `isoshade replay`.

use std::path::PathBuf;

use serde_json::json;

use super::status::{Error, Status};
use super::{Output, inputs};
use isoshade_judge::{Case, INPUT_SETS, Inputs};
use isoshade_mutate::transform::Recipe;
use isoshade_scene::Language;
use isoshade_scene::Scene;
use isoshade_scene::load::{self, Input};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The shader or the Amber script that the recipe was made for
    file: PathBuf,
    /// A recipe from `mutate` or from a report
    recipe: PathBuf,
    /// A .spv, .spvasm, .wgsl, .hlsl or GLSL file for the variant, or an .amber file for its whole scene
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,
}

pub fn run(arguments: &Arguments, output: Output) -> Result<Status, Error> {
    let refuse = |why: String| Error::Usage(format!("{}: {why}", arguments.recipe.display()));
    let bytes = load::read(&arguments.recipe)?;
    let recipe =
        Recipe::from_json(&load::decode(&bytes)).map_err(|error| refuse(error.to_string()))?;
    let beside = ["scene.amber", "reference.amber"]
        .into_iter()
        .map(|name| arguments.recipe.with_file_name(name))
        .find(|it| it.is_file() && it.canonicalize().ok() != arguments.file.canonicalize().ok());
    let advice = beside.map(|it| format!("; replay it on {}, which lies beside it", it.display()));
    let loaded = inputs::one(&arguments.file, load::unvalidated_file)?;
    let is_its_scene = |scene: &Scene| scene.fingerprint() == recipe.scene;
    let in_language =
        |language| match crate::language::in_language(loaded.clone(), language).ok()?.input {
            Input::Script(scene) => Some(scene).filter(is_its_scene),
            Input::Bare(shader) => (0..INPUT_SETS)
                .filter_map(|set| isoshade_scene::reflect(&shader, set).ok())
                .find(is_its_scene)
                .or_else(|| {
                    Some(Case::with(&Input::Bare(shader), Inputs::Searched).ok()?.scene)
                        .filter(is_its_scene)
                }),
        };
    let scene =
        [loaded.input.language(), Language::Spv, Language::Wgsl].into_iter().find_map(in_language);
    let scene = scene.ok_or_else(|| {
        let advice = advice.unwrap_or_default();
        refuse(format!("it was made for another scene than {}{advice}", loaded.name))
    })?;
    let shader = scene.shaders.get(recipe.shader.0);
    let shader =
        shader.ok_or_else(|| refuse(format!("the scene has no shader {}", recipe.shader.0)))?;
    let replayer = isoshade_mutate::replayer(shader)
        .map_err(|why| Error::Usage(format!("{}: {why}", loaded.name)))?;
    let (variant, applied) = replayer.replay(&recipe.transformations);
    inputs::write(&arguments.out, &variant, &scene.with_shader(recipe.shader, variant.clone()))?;

    let file = arguments.out.display().to_string();
    let skipped = recipe.transformations.len() - applied;
    let text = format!(
        "{file}: {} applied, {skipped} skipped",
        isoshade_tools::counted(applied, "transformation")
    );
    output.result(&text, &json!({ "file": file, "applied": applied, "skipped": skipped }))?;
    Ok(Status::Fine)
}
