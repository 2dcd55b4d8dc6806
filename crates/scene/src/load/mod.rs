//! From files to scenes.

mod adapt;
mod beside;
mod compatibility;
pub(super) mod compilation;
mod content;
mod files;
mod fossilize;
mod front_end;
#[cfg(feature = "internals")]
pub mod fuzzed;
pub(super) mod glsl;
mod hlsl;
mod includes;
mod language;
mod pasted;
mod problem;
mod shader_test;
#[cfg(test)]
mod tests;
mod wgsl;

use std::path::Path;

use rustc_hash::FxHashMap;

pub use self::files::{decode, files, has_shader_name, read, read_start};
pub use self::front_end::{FrontEnd, FrontEndSection};
pub use self::pasted::with_line_feeds;
pub use self::problem::{FrontEndFailure, FrontEndFault, LoadError, Place, Problem};

use self::beside::Beside;
use self::compilation::Compiled;
use self::content::{Content, Form};
use super::interface::Interface;
use super::reflect::given::Given;
use super::{Scene, Shader, Stage};
use isoshade_spirv::Binary;
use isoshade_tools::Validity;

/// The most entry points in a file. Each is a scene, which costs as much as the whole module.
const MAX_ENTRY_POINTS: usize = 1024;

/// The most bytes of text in all the shaders of a file together.
const MAX_COPIED_TEXT: usize = 32 << 20;

/// What a file holds.
#[derive(Clone, Debug)]
pub enum Input {
    /// A whole scene.
    Script(Scene),
    /// One entry point, which gets its scene by reflection.
    Bare(Shader),
}

impl Input {
    /// Its shaders.
    pub fn shaders_mut(&mut self) -> &mut [Shader] {
        match self {
            Self::Script(scene) => &mut scene.shaders,
            Self::Bare(shader) => std::slice::from_mut(shader),
        }
    }

    /// As [`Scene::language`].
    pub fn language(&self) -> crate::Language {
        match self {
            Self::Script(scene) => scene.language(),
            Self::Bare(shader) => {
                shader.source.as_ref().map_or(crate::Language::Spv, crate::Text::form)
            }
        }
    }
}

/// An input, and what to call it.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// The file; followed by `#` and the entry point, if it has several.
    pub name: String,
    /// What it holds.
    pub input: Input,
}

impl Loaded {
    /// This input with nothing but the modules of its shaders.
    pub fn without_sources(mut self) -> Self {
        self.input.shaders_mut().iter_mut().for_each(Shader::drop_source);
        self
    }
}

/// Reads a file, with the inputs that a file beside it gives, and validates its modules.
pub fn file(path: &Path) -> Result<Vec<Loaded>, LoadError> {
    open(path, validate)
}

/// Reads a file as [`file`] does. Its modules have a sound structure, but need not be valid.
pub fn unvalidated_file(path: &Path) -> Result<Vec<Loaded>, LoadError> {
    open(path, |_| Ok(()))
}

/// Reads the contents of a file named `path`, without validating its modules.
pub fn contents(path: &Path, bytes: &[u8]) -> Result<Vec<Loaded>, LoadError> {
    let content = Content::of_bytes(path, bytes, Default::default(), &Given::default());
    content.and_then(|content| inputs(path, &content)).map_err(|problem| problem.of(path))
}

/// Puts `text` through the front ends of the file at `path`, and validates what they make.
pub fn in_place_of(path: &Path, text: &str) -> Result<(), Problem> {
    let unprepared = |it| Problem::Environment(format!("cannot write a temporary file: {it}"));
    let scratch = tempfile::tempdir().map_err(unprepared)?;
    let copy = scratch.path().join(path.file_name().unwrap_or_default());
    std::fs::write(&copy, text).map_err(unprepared)?;
    validate(&Content::of_copy(path, &copy, &Given::default()).map_err(|it| it.problem)?)
}

/// The modules of a file, of any stage and unchanged. Each is named as in [`Loaded`], by its first
/// entry point or by what its script calls it.
pub fn modules(path: &Path) -> Result<Vec<(String, Binary)>, LoadError> {
    let first_entry = |binary: &Binary| Some(binary.decode().ok()?.entry_points().next()?.name);
    let (parts, binaries): (Vec<_>, Vec<_>) = match Content::of_file(path, &Given::default())?.form
    {
        Form::Script(scene) => {
            let shaders = scene.subjects().into_iter().map(|id| &scene[id]);
            shaders.map(|shader| (shader.name.clone(), shader.binary.clone())).unzip()
        }
        Form::Shaders(all) => all.into_iter().map(|it| (it.entry, it.binary)).unzip(),
        Form::Modules(all) => {
            all.into_iter().map(|it| (first_entry(&it).unwrap_or_default(), it)).unzip()
        }
    };
    Ok(names(path, &parts).into_iter().zip(binaries).collect())
}

/// All that decides the scenes of a file: its contents, what it includes, its inputs, and how it is
/// compiled.
pub fn provenance(path: &Path) -> Result<Vec<u8>, LoadError> {
    let mut bytes = read(path)?;
    let folders: Vec<_> = front_end::for_file(path).flat_map(|it| it.options.folders()).collect();
    bytes.extend(includes::hashes(path, &bytes, &folders));
    beside::shaders_of(path)
        .iter()
        .try_for_each(|shader| provenance(shader).map(|it| bytes.extend(it)))?;
    bytes.extend(beside::find(path)?.map(|beside| beside.text).unwrap_or_default().bytes());
    bytes.extend(front_end::for_file(path).flat_map(|front_end| front_end.spelling.bytes()));
    Ok(bytes)
}

fn open(path: &Path, check: fn(&Content) -> Result<(), Problem>) -> Result<Vec<Loaded>, LoadError> {
    let shaders = beside::shaders_of(path);
    if !shaders.is_empty() {
        let each: Result<Vec<_>, _> = shaders.iter().map(|shader| open(shader, check)).collect();
        return each.map(|all| all.concat());
    }
    let beside = beside::find(path)?;
    let given = beside.as_ref().map(Beside::given).transpose()?.unwrap_or_default();
    let content = Content::of_file(path, &given)?;
    let all = inputs(path, &content).and_then(|all| check(&content).map(|()| all));
    let mut all = all.map_err(|problem| problem.of(path))?;
    if let Some(Beside { file, .. }) = beside {
        give(&mut all, &given).map_err(|cause| Problem::invalid(cause).of(&file))?;
    }
    Ok(all)
}

/// Makes a scene of each bare shader. One that is unsupported stays bare, and says so later.
fn give(all: &mut [Loaded], given: &Given) -> Result<(), String> {
    for Loaded { input, .. } in all.iter_mut() {
        if let Input::Bare(shader) = input
            && let Some(scene) = given.scene(shader)?
        {
            *input = Input::Script(scene);
        }
    }
    match given.unmet() {
        Some(name) if all.iter().all(|loaded| matches!(loaded.input, Input::Script(_))) => {
            Err(format!("the shader has no input `{name}`"))
        }
        _ => Ok(()),
    }
}

/// The name of each of the `parts` of a file. Those that are called the same are numbered.
fn names(path: &Path, parts: &[String]) -> Vec<String> {
    let (file, mut counts) = (path.display(), FxHashMap::default());
    let name = |part| match *counts.entry(part).and_modify(|count| *count += 1).or_insert(1) {
        _ if parts.len() == 1 => file.to_string(),
        1 => format!("{file}#{part}"),
        count => format!("{file}#{part}.{count}"),
    };
    parts.iter().map(name).collect()
}

fn inputs(path: &Path, content: &Content) -> Result<Vec<Loaded>, Problem> {
    let bare = |it: Shader| (it.entry.clone(), Input::Bare(it));
    let (entries, inputs): (Vec<_>, Vec<_>) = match &content.form {
        Form::Script(scene) => (vec![String::new()], vec![Input::Script(script(scene)?)]),
        Form::Modules(all) => shaders(all)?.into_iter().map(bare).unzip(),
        Form::Shaders(all) if all.is_empty() => {
            return Err(Problem::invalid("it has no entry point"));
        }
        Form::Shaders(all) => all.iter().cloned().map(bare).unzip(),
    };
    let named = names(path, &entries).into_iter().zip(inputs);
    Ok(named.map(|(name, input)| Loaded { name, input }).collect())
}

fn shaders(modules: &[Binary]) -> Result<Vec<Shader>, Problem> {
    let (mut shaders, mut other_model) = (Vec::new(), None);
    for binary in modules {
        let (module, binary) = adapt::flattened(binary)?;
        check_entry_count(shaders.len() + module.entry_points().count(), 0)?;
        for entry in module.entry_points() {
            let Some(stage) = Stage::of(entry.model) else {
                other_model = Some(entry.model);
                continue;
            };
            let (name, binary) = (format!("{stage}_shader"), binary.clone());
            let mut shader =
                Shader { name, stage, entry: entry.name, binary, source: None, is_partner: false };
            adapt::separate_bindings(&module, &mut shader)?;
            shaders.push(shader);
        }
    }
    match other_model {
        _ if !shaders.is_empty() => Ok(shaders),
        Some(model) => Err(Problem::Unsupported(format!("a {model:?} shader"))),
        None => Err(Problem::invalid("it has no entry point")),
    }
}

/// Each of `count` entry points has a copy of a text of `bytes`.
fn check_entry_count(count: usize, bytes: usize) -> Result<(), Problem> {
    let cause = match () {
        () if count > MAX_ENTRY_POINTS => {
            format!("it has more entry points than the limit of {MAX_ENTRY_POINTS}")
        }
        () if count * bytes > MAX_COPIED_TEXT => {
            format!(
                "its size times its entry points is over the limit of {} MiB",
                MAX_COPIED_TEXT >> 20
            )
        }
        () => return Ok(()),
    };
    Err(Problem::invalid(cause))
}

fn script(scene: &Scene) -> Result<Scene, Problem> {
    let mut scene = scene.clone();
    for id in scene.subjects() {
        let shader = &mut scene[id];
        let (module, binary) = adapt::flattened(&shader.binary)?;
        Interface::of_shader(&module, shader)
            .map_err(|cause| Problem::invalid(format!("in the shader {}, {cause}", shader.name)))?;
        shader.binary = binary;
    }
    Ok(scene)
}

/// What the validator says of a module. It cannot speak for one with an unknown opcode.
pub fn validity(binary: &Binary) -> std::io::Result<Validity> {
    Ok(as_made_from(validity_like(binary, binary)?, binary))
}

/// What the validator says of a module that may have scalar layout if `source` has.
pub fn validity_like(binary: &Binary, source: &Binary) -> std::io::Result<Validity> {
    let layout = has_scalar_layout(source).then_some("--scalar-block-layout");
    isoshade_tools::validate_with(&binary.to_bytes(), binary.vulkan_minor(), layout.as_slice())
}

/// Whether a module is valid only for a device with scalar block layout.
pub fn has_scalar_layout(binary: &Binary) -> bool {
    binary.module().is_ok_and(isoshade_spirv::needs_scalar_layout)
}

/// The `validity` of a compiler's product, whose unknown opcode is an excuse only if `source` has one.
pub fn as_made_from(validity: Validity, source: &Binary) -> Validity {
    match validity {
        Validity::Invalid(_) if source.decode().is_ok_and(|it| it.unknown_opcode().is_some()) => {
            Validity::Unknown
        }
        validity => validity,
    }
}

/// Why the validator refuses a module, if it does.
fn fault_in(binary: &Binary) -> Result<Option<String>, Problem> {
    if isoshade_tools::stop::is_due() {
        return Err(Problem::Stopped);
    }
    match validity(binary) {
        // The decoder has found the capability in its own grammar.
        Ok(Validity::Invalid(why)) if why.contains("Invalid capability operand") => {
            Err(Problem::Unsupported("a capability that is newer than spirv-val".to_owned()))
        }
        Ok(Validity::Invalid(why)) => Ok(Some(why)),
        Ok(_) => Ok(None),
        Err(error) if error.kind() == std::io::ErrorKind::Interrupted => Err(Problem::Stopped),
        Err(error) => Err(Problem::Environment(format!("cannot run spirv-val: {error}"))),
    }
}

/// Fails if a front end has made an invalid module.
fn validate_compiled(Compiled { modules, by }: &Compiled) -> Result<(), Problem> {
    // With these, the source spells instructions and decorations itself.
    if ["GL_EXT_spirv_intrinsics", "vk::ext_", "spirv_asm"].iter().any(|it| by.input.1.contains(it))
    {
        return Ok(());
    }
    modules.iter().try_for_each(|module| {
        fault_in(module)?.map_or(Ok(()), |why| Err(by.made_invalid(module, &why)))
    })
}

fn validate(content: &Content) -> Result<(), Problem> {
    let check = |what: &str, binary| {
        let Some(why) = fault_in(binary)? else { return Ok(()) };
        // A script may have specialised a module since, so each is asked about as it was made.
        content.compiled.iter().try_for_each(validate_compiled)?;
        Err(Problem::invalid(format!("{what} is not valid: {why}")))
    };
    match &content.form {
        Form::Script(scene) => (scene.shaders.iter())
            .try_for_each(|shader| check(&format!("the shader {}", shader.name), &shader.binary)),
        Form::Modules(all) => all.iter().try_for_each(|binary| check("it", binary)),
        Form::Shaders(all) => all.iter().try_for_each(|shader| match fault_in(&shader.binary)? {
            Some(why) => {
                Err(Problem::Unsupported(format!("WGSL whose SPIR-V the validator refuses: {why}")))
            }
            None => Ok(()),
        }),
    }
}
