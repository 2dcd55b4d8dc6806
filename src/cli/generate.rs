//! `isoshade generate`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::investigate;
use isoshade_choices::{Choices, Weight};
use isoshade_mutate::{generate, program};
use isoshade_scene::{Language, Scene, Stage, amber};
use isoshade_source::Feature;
use isoshade_targets::Setup;
use serde_json::json;

use super::status::{Error, Status};
use super::{Output, inputs, options};
use crate::store::OutFolder;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The form of the references
    #[arg(long, value_name = "L", value_parser = options::language())]
    language: Language,
    /// The folder for N.wgsl, N.spv, N.hlsl or N.comp and its like, each with what `run` needs beside it
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// The same seed gives the same references
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The number of references
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: u64,
    /// Leave out the parts of the language that this target lacks, as a campaign does
    #[arg(long, short, value_name = "T")]
    target: Option<String>,
}

/// The scene of the next synthesised program that there is in `language`.
fn program(language: Language, lacks: &BTreeSet<Feature>, choices: &mut Choices) -> Scene {
    loop {
        let mut scene = program::synthesise(&Default::default(), lacks, choices).scene;
        scene.print_as(language);
        if scene.shaders[0].delivered().is_some_and(|it| it.is_ok()) {
            return scene;
        }
    }
}

pub fn run(
    Arguments { language, out, seed, count, target }: &Arguments,
    output: Output,
) -> Result<Status, Error> {
    let probed = |name: &String| Ok::<_, Error>(Setup::probe(options::parse(name, None)?)?);
    let setup = target
        .as_ref()
        .filter(|_| !Language::PRINTED.contains(language))
        .map(probed)
        .transpose()?;
    let lacking = setup
        .as_ref()
        .filter(|_| *language == Language::Spv)
        .map(investigate::avoid)
        .unwrap_or_default();
    let weights = generate::Motif::needing(&lacking.always).map(|it| (it, Weight::NEVER)).collect();
    let lacks = match &setup {
        _ if Language::PRINTED.contains(language) => isoshade_source::print::LACKS.into(),
        Some(setup) => investigate::lacks(setup)?,
        None => Default::default(),
    };
    let mut folder = OutFolder::open(out, Vec::new);
    for index in 0..*count {
        let choices = &mut Choices::seeded("generate", &[*seed, index]);
        let shader = match language {
            Language::Spv => generate::synthesise(&weights, choices).0,
            _ => {
                let mut scene = program(*language, &lacks, choices);
                if *language != Language::Wgsl {
                    let script =
                        amber::write(&scene, "The program behind the text, with its inputs.")
                            .map_err(Error::Usage)?;
                    folder.write(&[(format!("{index}.amber"), script.into())])?;
                }
                scene.shaders.swap_remove(0)
            }
        };
        let (name, contents) = inputs::file_of(index, &shader)?;
        let (file, beside) = (out.join(&name).display().to_string(), format!("{name}.inputs.json"));
        folder.write(&[(name, contents)])?;
        match shader.stage {
            Stage::Fragment if shader.source.is_some() => {
                let [width, height] = program::FRAME;
                let given = json!({ "$framebuffer": { "width": width, "height": height } });
                folder.write(&[(beside, format!("{given}\n").into())])?;
            }
            _ => folder.remove(&beside),
        }
        let stage = shader.stage.to_string();
        output.result(
            &format!("{file}: a {stage} shader"),
            &json!({ "file": file, "stage": stage }),
        )?;
    }
    Ok(Status::Fine)
}
