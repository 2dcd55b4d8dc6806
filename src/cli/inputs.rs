//! The files that subcommands read and write.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;

use super::status::Error;
use crate::store;
use isoshade_judge::{Case, Inputs};
use isoshade_mutate::Prepared;
use isoshade_scene::load::{self, LoadError, Loaded, Problem};
use isoshade_scene::{Language, Scene, Shader, amber};
use isoshade_spirv::{Binary, text};

/// What [`source`] gives.
pub static SOURCE: OnceLock<Inputs> = OnceLock::new();

/// Where the inputs of the user's bare shaders come from.
pub fn source() -> Inputs {
    *SOURCE.get_or_init(|| Inputs::Searched)
}

/// The files that `paths` stand for. A campaign inside one of those folders is passed over, since
/// `fuzz .` would otherwise find its own reports when it resumes.
pub fn files(paths: &[PathBuf]) -> Vec<Result<PathBuf, LoadError>> {
    load::files(paths, store::is_campaign)
}

/// Every input in `paths`, or why there is none, in order.
pub fn all(paths: &[PathBuf]) -> Vec<Result<Loaded, LoadError>> {
    let files = files(paths).into_par_iter().map(|file| named(&file?, load::file, |it| &it.name));
    let each = |file: Result<Vec<Loaded>, LoadError>| match file {
        Ok(inputs) => inputs.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    };
    files.flat_map_iter(each).collect()
}

type Reader<T> = fn(&Path) -> Result<Vec<T>, LoadError>;

/// The one input that `path` names: a file, or `FILE#ENTRY` for one of several entry points.
pub fn one(path: &Path, read: Reader<Loaded>) -> Result<Loaded, Error> {
    only(path, read, |loaded| &loaded.name)
}

/// The one module that `path` names, unchanged. It need not be valid, nor of a stage that is run.
pub fn module(path: &Path) -> Result<Binary, Error> {
    only(path, load::modules, |(name, _)| name).map(|(_, binary)| binary)
}

fn only<T>(path: &Path, read: Reader<T>, name: fn(&T) -> &str) -> Result<T, Error> {
    match <[T; 1]>::try_from(named(path, read, name)?) {
        Ok([only]) => Ok(only),
        Err(all) => Err(not_one(path, &all, name).into()),
    }
}

/// All that a file holds; or the one part that `path` names as `FILE#NAME`.
fn named<T>(path: &Path, read: Reader<T>, name: fn(&T) -> &str) -> Result<Vec<T>, LoadError> {
    let whole = path.to_string_lossy();
    let split = whole.rsplit_once('#').map(|(file, _)| Path::new(file));
    let Some(file) = split.filter(|file| !path.exists() && file.is_file()) else {
        return read(path);
    };
    let mut all = read(file)?;
    match all.iter().position(|it| name(it) == whole) {
        Some(at) => Ok(vec![all.swap_remove(at)]),
        None => Err(not_one(path, &all, name)),
    }
}

fn not_one<T>(path: &Path, all: &[T], name: fn(&T) -> &str) -> LoadError {
    let names: Vec<_> = all.iter().map(name).collect();
    let cause = match &names[..] {
        [] => "it holds no shader".to_owned(),
        _ => format!("this does not name one shader; these do: {}", names.join(", ")),
    };
    Problem::invalid(cause).of(path)
}

/// The error of an input that needs `what`, which a scene cannot hold.
pub fn unsupported(loaded: &Loaded, what: String) -> LoadError {
    LoadError { file: loaded.name.clone(), problem: Problem::Unsupported(what) }
}

/// `loaded` in the language that the user has named, if any.
pub fn in_form(loaded: Loaded, language: Option<Language>) -> Result<Loaded, LoadError> {
    match language {
        Some(language) => crate::language::in_language(loaded, language),
        None => Ok(loaded),
    }
}

/// An input that is ready to be run.
pub fn case(loaded: &Loaded) -> Result<Case, LoadError> {
    Case::with(&loaded.input, source()).map_err(|what| unsupported(loaded, what))
}

/// An input that is ready to be transformed.
pub fn transformable(loaded: &Loaded) -> Result<Prepared, Error> {
    let prepared = Prepared::with(loaded, source()).map_err(|what| unsupported(loaded, what))?;
    match prepared.untransformable() {
        Some(why) => Err(Error::Usage(format!("{}: {why}", loaded.name))),
        None => Ok(prepared),
    }
}

/// Writes a shader's source, its module or its whole scene, as the extension of `path` asks.
pub fn write(path: &Path, shader: &Shader, scene: &Scene) -> Result<(), Error> {
    match &shader.source {
        _ if is_script(path) => write_scene(path, scene),
        Some(text) if path.extension().is_some_and(|it| it == text.language.key()) => {
            Ok(store::write_file(path, &text.bytes)?)
        }
        Some(text) if let Some(language) = printed_language(path, shader) => {
            let mut own = Shader { source: Some(text.clone()), ..shader.clone() };
            own.source.iter_mut().for_each(|it| it.print_as(language));
            Ok(store::write_file(path, &file_of("", &own)?.1)?)
        }
        _ if shader.error().is_some() => {
            Err(Error::Usage(format!("{}: WGSL that is not valid has no module", path.display())))
        }
        _ => write_module(path, &shader.binary),
    }
}

/// The name and the contents of the file with this `stem` that gives `shader` to a compiler.
pub fn file_of(stem: impl std::fmt::Display, shader: &Shader) -> Result<(String, Vec<u8>), Error> {
    match shader.delivered() {
        Some(Ok(text)) => {
            Ok((text.language.file_name(&stem.to_string(), shader.stage), text.bytes))
        }
        Some(Err(what)) => Err(Error::Usage(format!("isoshade does not print {what}"))),
        None => Ok((format!("{stem}.spv"), shader.binary.to_bytes())),
    }
}

/// The language that a program is printed in, if `path` is the name of such a file for `shader`.
fn printed_language(path: &Path, shader: &Shader) -> Option<Language> {
    let is_its =
        |it: &Language| Path::new(&it.file_name("a", shader.stage)).extension() == path.extension();
    Language::PRINTED.into_iter().find(is_its)
}

/// Whether `path` asks for an Amber script.
pub fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "amber")
}

/// Writes an Amber script.
pub fn write_scene(path: &Path, scene: &Scene) -> Result<(), Error> {
    let script = amber::write(scene, "")
        .map_err(|what| Error::Usage(format!("{}: Amber cannot express {what}", path.display())))?;
    Ok(store::write_file(path, script.as_bytes())?)
}

/// Writes a module in the form that the extension of `path` asks for.
pub fn write_module(path: &Path, binary: &Binary) -> Result<(), Error> {
    let refuse = |why: String| Error::Usage(format!("{}: {why}", path.display()));
    let bytes = match path.extension().and_then(|extension| extension.to_str()) {
        Some("spv") => binary.to_bytes(),
        Some("spvasm") => {
            text::disassemble(&binary.decode().map_err(|error| refuse(error.to_string()))?).into()
        }
        _ => return Err(refuse("the name must end in .spv, .spvasm or .amber".to_owned())),
    };
    Ok(store::write_file(path, &bytes)?)
}
