//! `isoshade generate`.

use std::path::PathBuf;

use isoshade_choices::Choices;
use isoshade_mutate::{generate, program};
use isoshade_scene::{Language, Stage};
use serde_json::json;

use super::status::{Error, Status};
use super::{Output, inputs, options};
use crate::store::OutFolder;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The form of the references
    #[arg(long, value_name = "L", value_parser = options::language())]
    language: Language,
    /// The folder for N.wgsl or N.spv, each with what `run` needs beside it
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

pub fn run(
    Arguments { language, out, seed, count, target }: &Arguments,
    output: Output,
) -> Result<Status, Error> {
    let lacks = match target {
        Some(name) => crate::investigate::lacks(&isoshade_targets::Setup::probe(options::parse(
            name, None,
        )?)?)?,
        None => Default::default(),
    };
    let mut folder = OutFolder::open(out, Vec::new);
    for index in 0..*count {
        let choices = &mut Choices::seeded("generate", &[*seed, index]);
        let shader = match language {
            Language::Spv => generate::synthesise(&Default::default(), choices).0,
            _ => program::synthesise(&Default::default(), &lacks, choices)
                .scene
                .shaders
                .swap_remove(0),
        };
        let (name, contents) = inputs::file_of(index, &shader);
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
