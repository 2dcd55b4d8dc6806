//! Script to scene.

mod bindings;
mod commands;
mod expect;
mod files;
mod finish;
mod initialisers;
mod pipeline;
mod resources;
mod shaders;
mod state;
mod types;
mod words;

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use self::words::{Position, Words};
use super::keywords::REQUIREMENTS;
use super::needs;
use crate::load::Problem;
use crate::load::compilation::Compiled;
use crate::{Command, PipelineId, Requirement, ResourceId, SamplerId, Scene};

/// The most memory that a script may ask for, in bytes.
const MAX_BYTES: usize = 256 << 20;

/// Reads a script that stands alone: it can name no file.
pub fn read(script: &str) -> Result<Scene, Problem> {
    read_in(script, None).map(|(scene, _)| scene)
}

/// Reads a script whose files are in `folder`. Also gives the modules that glslang has made for it.
pub(crate) fn read_in(
    script: &str,
    folder: Option<&Path>,
) -> Result<(Scene, Vec<Compiled>), Problem> {
    if script.lines().any(|line| line.trim_end() == "[test]") {
        return Err(Problem::Unsupported("VkScript".to_owned()));
    }
    let mut reader = Reader { words: Words::new(script), folder, ..Reader::default() };
    loop {
        match reader.words.take_across_lines() {
            "" => {
                let compiled = std::mem::take(&mut reader.compiled);
                return Ok((reader.finish()?, compiled));
            }
            "SHADER" => reader.shader()?,
            "VIRTUAL_FILE" => reader.virtual_file()?,
            "STRUCT" => reader.structure()?,
            "BUFFER" => reader.buffer()?,
            "IMAGE" => reader.image()?,
            "ADDRESS_OF" => reader.address()?,
            "SAMPLER" => reader.sampler()?,
            "PIPELINE" => reader.pipeline()?,
            "DERIVE_PIPELINE" => reader.derived_pipeline()?,
            "REPEAT" => reader.repeat()?,
            "SET" => {
                reader.words.expect("ENGINE_DATA")?;
                reader.words.keyed::<u32>("fence_timeout_ms")?;
            }
            word => match REQUIREMENTS.iter().find(|it| it.0 == word) {
                Some((_, requirement)) => reader.requirement(*requirement)?,
                None => reader.step(word)?,
            },
        }
        reader.words.end_line()?;
    }
}

/// Each of these has names of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Named {
    Shader,
    File,
    Struct,
    Buffer,
    Sampler,
    Pipeline,
}

impl Named {
    fn noun(self) -> &'static str {
        match self {
            Self::Shader => "shader",
            Self::File => "virtual file",
            Self::Struct => "struct",
            Self::Buffer => "buffer",
            Self::Sampler => "sampler",
            Self::Pipeline => "pipeline",
        }
    }
}

/// Where each pipeline, command and expectation stands. They are checked at the end, since a later
/// framebuffer can give a buffer its size.
#[derive(Default)]
struct Positions {
    pipelines: Vec<Position>,
    commands: Vec<Position>,
    expectations: Vec<Position>,
}

#[derive(Default)]
struct Reader<'t> {
    words: Words<'t>,
    folder: Option<&'t Path>,
    scene: Scene,
    names: FxHashMap<(Named, &'t str), usize>,
    shaders: shaders::Shaders<'t>,
    compiled: Vec<Compiled>,
    structs: Vec<types::Struct>,
    /// What was said of each pipeline, for those that derive from it.
    parts: Vec<pipeline::Parts>,
    /// How the script lays out the values of each resource.
    elements: Vec<types::Element>,
    /// The resources that a framebuffer has given their size.
    framed: FxHashSet<ResourceId>,
    /// What `CLEAR` does for each pipeline that has been told.
    clears: FxHashMap<PipelineId, Command>,
    positions: Positions,
    /// The memory that the script has asked for so far.
    bytes: usize,
}

impl<'t> Reader<'t> {
    /// Counts `bytes` towards the script's limit.
    fn spend(&mut self, bytes: usize) -> Result<(), Problem> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(self
                .words
                .error(format!("the script needs more than the limit of {limit} MiB")));
        }
        Ok(())
    }

    fn name(&mut self, kind: Named) -> Result<&'t str, Problem> {
        if kind == Named::File { self.words.string() } else { self.words.name() }
    }

    /// Takes the name of the thing that will have `index`.
    fn new_name(&mut self, kind: Named, index: usize) -> Result<String, Problem> {
        let name = self.name(kind)?;
        match self.names.insert((kind, name), index) {
            Some(_) => {
                Err(self.words.error(format!("there are two {}s named `{name}`", kind.noun())))
            }
            None => Ok(name.to_owned()),
        }
    }

    fn known_name(&mut self, kind: Named) -> Result<usize, Problem> {
        let name = self.name(kind)?;
        let index = self.names.get(&(kind, name)).copied();
        index.ok_or_else(|| self.words.error(format!("there is no {} named `{name}`", kind.noun())))
    }

    fn buffer_name(&mut self) -> Result<ResourceId, Problem> {
        self.known_name(Named::Buffer).map(ResourceId)
    }

    fn sampler_name(&mut self) -> Result<SamplerId, Problem> {
        self.known_name(Named::Sampler).map(SamplerId)
    }

    fn pipeline_name(&mut self) -> Result<PipelineId, Problem> {
        self.known_name(Named::Pipeline).map(PipelineId)
    }

    fn requirement(&mut self, kind: fn(String) -> Requirement) -> Result<(), Problem> {
        let name = self.words.name()?;
        let requirement = kind(name.to_owned());
        if !needs::is_visible(&requirement) {
            return Err(self.words.unsupported(&format!("{name}, which isoshade does not enable")));
        }
        self.scene.requirements.insert(requirement);
        Ok(())
    }
}
