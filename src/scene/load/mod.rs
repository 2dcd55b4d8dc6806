//! From files to scenes.

pub(super) mod glsl;
mod language;
mod pasted;
mod problem;
mod wgsl;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

pub use glsl::extension as glsl_extension;
pub use problem::{LoadError, Place, Problem};

use self::language::Language;
use super::interface::Interface;
use super::{Scene, Shader, Stage, amber};
use crate::spirv::{Binary, Version, text};
use crate::tool::{self, Validity};

/// What a file holds.
#[derive(Clone, Debug)]
pub enum Input {
    /// A whole scene.
    Script(Scene),
    /// One entry point, which gets its scene by reflection.
    Bare(Shader),
}

/// An input, and what to call it.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// The file; followed by `#` and the entry point, if it has several.
    pub name: String,
    /// What it holds.
    pub input: Input,
}

/// The files that `paths` name. A folder stands for the files in it, at any depth, whose names
/// show a language that is read.
pub fn files(paths: &[PathBuf]) -> Vec<Result<PathBuf, LoadError>> {
    let mut all = Vec::new();
    for path in paths {
        let error = |cause| LoadError {
            file: path.display().to_string(),
            problem: Problem::invalid(cause),
        };
        if !path.is_dir() {
            all.push(Ok(path.clone()));
            continue;
        }
        let before = all.len();
        for entry in walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => {
                    all.extend(Language::of_name(entry.path()).map(|_| Ok(entry.into_path())))
                }
                Err(cause) => all.push(Err(error(cause.to_string()))),
            }
        }
        if all.len() == before {
            all.push(Err(error("this folder holds no shaders".to_owned())));
        }
    }
    all
}

/// Reads a file, and validates its modules.
pub fn file(path: &Path) -> Result<Vec<Loaded>, LoadError> {
    let error = |problem| LoadError { file: path.display().to_string(), problem };
    let all = unvalidated_file(path)?;
    all.iter().try_for_each(|loaded| validate(&loaded.input)).map_err(error)?;
    Ok(all)
}

/// Reads a file. Its modules have a sound structure, but need not be valid.
pub fn unvalidated_file(path: &Path) -> Result<Vec<Loaded>, LoadError> {
    let bytes = std::fs::read(path).map_err(|cause| LoadError {
        file: path.display().to_string(),
        problem: Problem::invalid(format!("cannot read it: {cause}")),
    })?;
    contents(path, &bytes)
}

/// Reads the contents of a file named `path`, without validating its modules.
pub fn contents(path: &Path, bytes: &[u8]) -> Result<Vec<Loaded>, LoadError> {
    let file = path.display().to_string();
    let inputs =
        inputs(path, bytes).map_err(|problem| LoadError { file: file.clone(), problem })?;
    let is_alone = inputs.len() == 1;
    let named = |input| match &input {
        Input::Bare(shader) if !is_alone => {
            Loaded { name: format!("{file}#{}", shader.entry), input }
        }
        _ => Loaded { name: file.clone(), input },
    };
    Ok(inputs.into_iter().map(named).collect())
}

/// The text of a file: UTF-8, or what its byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    // The readers take either of the other two line ends.
    if text.contains('\n') { text } else { text.replace('\r', "\n").into() }
}

fn inputs(path: &Path, bytes: &[u8]) -> Result<Vec<Input>, Problem> {
    let at_start =
        |cause: &str| Problem::Invalid { place: Place::Byte(0), cause: cause.to_owned() };
    if bytes.is_empty() {
        return Err(at_start("the file is empty"));
    }
    let decoded = if Binary::has_magic(bytes) { Cow::default() } else { decode(bytes) };
    let source = pasted::clean(&decoded);
    let language = match Language::of_name(path) {
        _ if Binary::has_magic(bytes) => Language::Binary,
        Some(language) => language,
        None => Language::of_text(&source).map_err(Problem::invalid)?,
    };
    let assemble = |(part, lines_before)| {
        let module =
            text::assemble(part, None).map_err(|it| Problem::from(it).after_lines(lines_before));
        module.map(|module| module.encode())
    };
    let modules = match language {
        Language::Amber => return script(&source).map(|scene| vec![Input::Script(scene)]),
        Language::Binary => vec![Binary::from_bytes(bytes)?],
        Language::Assembly => {
            pasted::modules(&source).into_iter().map(assemble).collect::<Result<_, _>>()?
        }
        Language::Listing => vec![text::read_listing(&source)?],
        Language::Wgsl => wgsl::compile(&source)?,
        Language::Glsl(stage) => vec![glsl::compile(&source, stage, Version::V1_3, path.parent())?],
    };
    let (mut shaders, mut other_model) = (Vec::new(), None);
    for binary in modules {
        for entry in binary.decode()?.entry_points() {
            let Some(stage) = Stage::of(entry.model) else {
                other_model = Some(entry.model);
                continue;
            };
            let (name, binary) = (format!("{stage}_shader"), binary.clone());
            shaders.push(Input::Bare(Shader {
                name,
                stage,
                entry: entry.name,
                binary,
                is_partner: false,
            }));
        }
    }
    match other_model {
        _ if !shaders.is_empty() => Ok(shaders),
        Some(model) => Err(Problem::Unsupported(format!("a {model:?} shader"))),
        None => Err(Problem::invalid("it has no entry point")),
    }
}

fn script(source: &str) -> Result<Scene, Problem> {
    let scene = amber::read(source)?;
    for shader in scene.subjects().into_iter().map(|id| &scene[id]) {
        Interface::of_shader(&shader.binary.decode()?, shader)
            .map_err(|cause| Problem::invalid(format!("in the shader {}, {cause}", shader.name)))?;
    }
    Ok(scene)
}

/// What the validator says of a module. It cannot speak for one with an unknown opcode.
pub fn validity(binary: &Binary) -> std::io::Result<Validity> {
    validity_as_made_from(binary, binary)
}

/// The same for a compiler's product, whose unknown opcode is an excuse only if `source` has one.
pub fn validity_as_made_from(binary: &Binary, source: &Binary) -> std::io::Result<Validity> {
    Ok(match tool::validate(&binary.to_bytes(), binary.vulkan_minor())? {
        Validity::Invalid(_) if source.decode().is_ok_and(|it| it.unknown_opcode().is_some()) => {
            Validity::Unknown
        }
        validity => validity,
    })
}

fn validate(input: &Input) -> Result<(), Problem> {
    let (shaders, is_script) = match input {
        Input::Script(scene) => (&scene.shaders[..], true),
        Input::Bare(shader) => (std::slice::from_ref(shader), false),
    };
    for shader in shaders {
        let validity = validity(&shader.binary)
            .map_err(|error| Problem::Environment(format!("cannot run spirv-val: {error}")))?;
        if let Validity::Invalid(why) = validity {
            let what =
                if is_script { format!("the shader {}", shader.name) } else { "it".to_owned() };
            return Err(Problem::invalid(format!("{what} is not valid: {why}")));
        }
    }
    Ok(())
}
