//! `isoshade convert`.

use std::path::PathBuf;

use super::inputs;
use super::status::{Error, Status};
use isoshade_scene::load::{self, Input};
use isoshade_spirv::Binary;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A shader or an Amber script, or FILE#NAME for one of several. It need not be valid
    file: PathBuf,
    /// A .spv or .spvasm file for the module, or an .amber file for its whole scene
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,
    /// The form of the shaders in a script. Amber itself runs only spv
    #[arg(long, value_name = "L", default_value = "spv", value_parser = super::options::language())]
    language: isoshade_scene::Language,
    /// Number the ids by structure, so that like modules get like ids
    #[arg(long)]
    canonical: bool,
}

pub fn run(Arguments { file, out, language, canonical }: &Arguments) -> Result<Status, Error> {
    let renumber = |binary: &mut Binary| {
        let refuse = |why: String| Error::Usage(format!("{}: {why}", file.display()));
        let module = binary.decode().map_err(|error| refuse(error.to_string()))?;
        if let Some(opcode) = module.unknown_opcode() {
            return Err(refuse(format!("the ids of the unknown opcode {opcode} cannot be found")));
        }
        *binary = isoshade_spirv::canonical(&module).encode();
        Ok(())
    };
    if inputs::is_script(out) {
        let loaded = inputs::in_form(inputs::one(file, load::unvalidated_file)?, Some(*language))?;
        let mut scene = match loaded.input {
            Input::Script(scene) => scene,
            Input::Bare(_) => inputs::case(&loaded)?.scene,
        };
        for id in scene.subjects().into_iter().filter(|_| *canonical) {
            renumber(&mut scene[id].binary)?;
        }
        inputs::write_scene(out, &scene)?;
    } else {
        let mut binary = inputs::module(file)?;
        if *canonical {
            renumber(&mut binary)?;
        }
        inputs::write_module(out, &binary)?;
    }
    Ok(Status::Fine)
}
