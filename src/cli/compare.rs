//! `isoshade compare`.

use std::path::PathBuf;

use super::status::{Error, Status};
use super::verdicts::{self, Verdicts};
use super::{Output, inputs, options};
use crate::investigate::Tester;
use isoshade_judge::{Case, Inputs};
use isoshade_scene::Shader;
use isoshade_scene::load::{self, Input};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The shader, or the Amber script, that gives the inputs
    a: PathBuf,
    /// The shader that takes its place
    b: PathBuf,
    #[command(flatten)]
    naming: verdicts::Options,
    #[command(flatten)]
    targets: options::Targets,
}

pub fn run(arguments: &Arguments, output: Output) -> Result<Status, Error> {
    let (a, b) = (inputs::one(&arguments.a, load::file)?, inputs::one(&arguments.b, load::file)?);
    let shader = match b.input {
        Input::Bare(shader)
            if matches!((&a.input, inputs::source()), (Input::Bare(_), Inputs::Searched)) =>
        {
            shader.with_shared_constants()
        }
        Input::Bare(shader) => shader,
        Input::Script(scene) => match scene.subjects()[..] {
            [only] => scene[only].clone(),
            _ => {
                return Err(Error::Usage(format!(
                    "{} must have one shader, as the second file",
                    b.name
                )));
            }
        },
    };
    let first = inputs::case(&a)?;
    let mut scene = first.scene.clone();
    let places: Vec<_> =
        scene.subjects().into_iter().filter(|&id| scene[id].stage == shader.stage).collect();
    let [place] = places[..] else {
        let (count, stage) = (places.len(), shader.stage);
        return Err(Error::Usage(format!(
            "{} has {count} {stage} shaders for {} to replace",
            a.name, b.name
        )));
    };
    scene[place] = Shader { name: scene[place].name.clone(), ..shader };
    let second = Case::new(scene);
    let mut status = Status::Fine;
    let verdicts = Verdicts::new(&arguments.targets, &arguments.naming, output)?;
    for setup in &verdicts.setups {
        let mut tester = Tester::new(setup.clone(), arguments.targets.limits());
        let (case, assessment) = tester.compare([(&a.name, &first), (&b.name, &second)])?;
        status = status.max(verdicts.print(&b.name, setup, Some(case), &assessment)?);
    }
    Ok(status)
}
