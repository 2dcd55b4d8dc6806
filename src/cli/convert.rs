//! `isoshade convert`.

use std::path::PathBuf;

use super::inputs;
use super::status::{Error, Status};
use crate::oracle::Case;
use crate::scene::load::{self, Input, LoadError, Loaded};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A shader or an Amber script. It need not be valid
    file: PathBuf,
    /// A .spv or .spvasm file for the module, or an .amber file for its whole scene
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let wants_scene = arguments.out.extension().is_some_and(|extension| extension == "amber");
    let loaded =
        inputs::one(&arguments.file, if wants_scene { load::unvalidated_file } else { modules })?;
    let shader = match &loaded.input {
        Input::Bare(shader) => Ok(shader),
        Input::Script(scene) => match scene.subjects()[..] {
            [only] => Ok(&scene[only]),
            ref all => Err(format!(
                "{} has {} shaders, which only .amber can hold",
                loaded.name,
                all.len()
            )),
        },
    };
    let scene = || match &loaded.input {
        Input::Script(scene) => Ok(scene.clone()),
        bare => Ok(Case::of(bare).map_err(|what| inputs::unsupported(&loaded, what))?.scene),
    };
    inputs::write(&arguments.out, shader, scene).map(|()| Status::Fine)
}

/// The inputs of a file, with the entry points of one module taken as one.
fn modules(path: &std::path::Path) -> Result<Vec<Loaded>, LoadError> {
    let mut all = load::unvalidated_file(path)?;
    let binary = |loaded: &Loaded| match &loaded.input {
        Input::Bare(shader) => Some(shader.binary.clone()),
        Input::Script(_) => None,
    };
    if all.iter().all(|loaded| binary(loaded) == binary(&all[0])) {
        all.push(Loaded { name: path.display().to_string(), input: all[0].input.clone() });
    }
    Ok(all)
}
