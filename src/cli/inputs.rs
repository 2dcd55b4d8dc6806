//! The files that subcommands read and write.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::status::Error;
use crate::campaign::Prepared;
use crate::scene::load::{self, LoadError, Loaded, Problem};
use crate::scene::{Scene, Shader, amber};
use crate::spirv::text;
use crate::store;

/// Every input in `paths`, or why there is none, in order.
pub fn all(paths: &[PathBuf]) -> Vec<Result<Loaded, LoadError>> {
    let files = load::files(paths).into_par_iter().map(|file| load::file(&file?));
    let each = |file: Result<Vec<Loaded>, LoadError>| match file {
        Ok(inputs) => inputs.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    };
    files.flat_map_iter(each).collect()
}

/// The one input that `path` names: a file, or `FILE#ENTRY` for one of several entry points.
pub fn one(
    path: &Path,
    read: fn(&Path) -> Result<Vec<Loaded>, LoadError>,
) -> Result<Loaded, Error> {
    let name = path.to_string_lossy();
    let file =
        name.rsplit_once('#').filter(|_| !path.exists()).map_or(path, |(file, _)| file.as_ref());
    let mut inputs = read(file)?;
    if let Some(at) = inputs.iter().position(|input| input.name == name) {
        return Ok(inputs.swap_remove(at));
    }
    let names: Vec<_> = inputs.iter().map(|input| input.name.as_str()).collect();
    Err(Error::Usage(format!(
        "{name} does not name one entry point; these do: {}",
        names.join(", ")
    )))
}

/// The error of an input that needs `what`, which a scene cannot hold.
pub fn unsupported(loaded: &Loaded, what: String) -> LoadError {
    LoadError { file: loaded.name.clone(), problem: Problem::Unsupported(what) }
}

/// An input that is ready to be transformed.
pub fn transformable(loaded: &Loaded) -> Result<Prepared, Error> {
    let prepared = Prepared::new(loaded).map_err(|what| unsupported(loaded, what))?;
    match prepared.untransformable() {
        Some(why) => Err(Error::Usage(format!("{}: {why}", loaded.name))),
        None => Ok(prepared),
    }
}

/// Writes a shader's module or its whole scene, as the extension of `path` asks.
pub fn write(
    path: &Path,
    shader: Result<&Shader, String>,
    scene: impl FnOnce() -> Result<Scene, Error>,
) -> Result<(), Error> {
    let refuse = |why: String| Error::Usage(format!("{}: {why}", path.display()));
    let bytes = match path.extension().and_then(|extension| extension.to_str()) {
        Some("spv") => shader.map_err(refuse)?.binary.to_bytes(),
        Some("spvasm") => {
            let module = shader.map_err(refuse)?.binary.decode();
            text::disassemble(&module.map_err(|error| refuse(error.to_string()))?).into()
        }
        Some("amber") => {
            let script = amber::write(&scene()?, "");
            script.map_err(|what| refuse(format!("Amber cannot express {what}")))?.into()
        }
        _ => return Err(refuse("the name must end in .spv, .spvasm or .amber".to_owned())),
    };
    Ok(store::write_file(path, &bytes)?)
}
