//! `isoshade mutate`.

use std::path::PathBuf;

use serde_json::json;

use super::status::{Error, Status};
use super::{Output, inputs, options};
use crate::store::write_file;
use isoshade_choices::Choices;
use isoshade_mutate::transform::Recipe;
use isoshade_scene::{amber, load};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A shader or an Amber script
    file: PathBuf,
    /// The folder for N.spv, N.recipe.json and scene.amber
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
    let Arguments { out, seed, count, .. } = arguments;
    let prepared = inputs::transformable(&inputs::one(&arguments.file, load::file)?)?;
    let scene = &prepared.case.scene;
    match amber::write(scene, "The reference's scene. Each N.spv takes the place of one shader.") {
        Ok(script) => write_file(&out.join("scene.amber"), script.as_bytes())?,
        Err(what) => isoshade_tools::note(&format!(
            "there is no scene.amber, since Amber cannot express {what}"
        )),
    }
    let (fingerprint, mut settings) = (scene.fingerprint(), arguments.variants.settings());
    if let Some(name) = &arguments.target {
        settings.avoid = options::parse(name, None)?.avoid();
    }
    for index in 0..*count {
        let mut choices = Choices::seeded("mutate", &[*seed, index]);
        let Some((shader, variant)) = prepared.variant(&settings, &mut choices) else { break };
        let (file, length) = (out.join(format!("{index}.spv")), variant.transformations.len());
        write_file(&file, &variant.module.encode().to_bytes())?;
        let recipe = Recipe::new(fingerprint.clone(), shader, variant.transformations);
        write_file(&file.with_extension("recipe.json"), recipe.to_json().as_bytes())?;
        let (file, shader) = (file.display().to_string(), &scene[shader].name);
        let json = json!({ "file": file, "shader": shader, "transformations": length });
        output.result(&format!("{file}: {length} transformations of {shader}"), &json)?;
    }
    Ok(Status::Fine)
}
