//! Script to scene.

mod commands;
mod pipeline;
mod resources;
mod words;

use rustc_hash::FxHashMap;

use self::words::Words;
use super::STAGES;
use crate::scene::load::{self, Problem};
use crate::scene::reflect::partner;
use crate::scene::{PipelineId, ResourceId, SamplerId, Scene, Shader, ShaderId, Stage};
use crate::spirv::{Version, text};

/// Reads a script.
pub fn read(script: &str) -> Result<Scene, Problem> {
    let mut reader = Reader {
        words: Words::new(script),
        scene: Scene::default(),
        names: FxHashMap::default(),
        clear_colours: FxHashMap::default(),
        bytes: 0,
    };
    if script.lines().any(|line| line.trim_end() == "[test]") {
        return Err(Problem::Unsupported("VkScript".to_owned()));
    }
    loop {
        match reader.words.take_across_lines() {
            "" if reader.scene.commands.is_empty() => {
                return Err(reader.words.error("the script ends without running anything"));
            }
            "" => return Ok(reader.scene),
            "SHADER" => reader.shader()?,
            "BUFFER" => reader.buffer()?,
            "IMAGE" => reader.image()?,
            "SAMPLER" => reader.sampler()?,
            "PIPELINE" => reader.pipeline()?,
            "CLEAR_COLOR" => reader.clear_colour()?,
            "CLEAR" => reader.clear()?,
            "RUN" => reader.run()?,
            "EXPECT" => reader.expectation()?,
            // What a scene needs of a device is read from its modules.
            "DEVICE_FEATURE" | "DEVICE_EXTENSION" | "INSTANCE_EXTENSION" => {
                _ = reader.words.name()?
            }
            word => return Err(reader.words.unexpected(word, "a command")),
        }
        reader.words.end_line()?;
    }
}

/// Each of these has names of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Named {
    Shader,
    Buffer,
    Sampler,
    Pipeline,
}

impl Named {
    fn noun(self) -> &'static str {
        match self {
            Self::Shader => "shader",
            Self::Buffer => "buffer",
            Self::Sampler => "sampler",
            Self::Pipeline => "pipeline",
        }
    }
}

struct Reader<'t> {
    words: Words<'t>,
    scene: Scene,
    names: FxHashMap<(Named, &'t str), usize>,
    clear_colours: FxHashMap<PipelineId, [f64; 4]>,
    /// The size of all the resources so far.
    bytes: usize,
}

impl Reader<'_> {
    /// Takes the name of the thing that will have `index`.
    fn new_name(&mut self, kind: Named, index: usize) -> Result<String, Problem> {
        let name = self.words.name()?;
        match self.names.insert((kind, name), index) {
            Some(_) => {
                Err(self.words.error(format!("there are two {}s named `{name}`", kind.noun())))
            }
            None => Ok(name.to_owned()),
        }
    }

    fn known_name(&mut self, kind: Named) -> Result<usize, Problem> {
        let name = self.words.name()?;
        let index = self.names.get(&(kind, name)).copied();
        index.ok_or_else(|| self.words.error(format!("there is no {} named `{name}`", kind.noun())))
    }

    fn shader_name(&mut self) -> Result<ShaderId, Problem> {
        self.known_name(Named::Shader).map(ShaderId)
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

    fn shader(&mut self) -> Result<(), Problem> {
        let stage = self.words.keyword(STAGES)?;
        let name = self.new_name(Named::Shader, self.scene.shaders.len())?;
        let language = self.words.take();
        if language == "PASSTHROUGH" && stage == Stage::Vertex {
            self.scene.shaders.push(Shader { name, ..partner::passthrough() });
            return Ok(());
        }
        if !matches!(language, "SPIRV-ASM" | "GLSL") {
            return Err(self.words.unexpected(language, "SPIRV-ASM or GLSL"));
        }
        let version = self.target_version()?;
        let (source, lines_before) = self.words.body()?;
        let binary = match language {
            "GLSL" => load::glsl::compile(source, stage, version, None),
            _ => text::assemble(source, Some(version)).map(|m| m.encode()).map_err(Problem::from),
        };
        let binary = binary.map_err(|problem| problem.after_lines(lines_before))?;
        let is_partner = name.starts_with(partner::NAME_PREFIX);
        self.scene.shaders.push(Shader {
            name,
            stage,
            entry: "main".to_owned(),
            binary,
            is_partner,
        });
        Ok(())
    }

    fn target_version(&mut self) -> Result<Version, Problem> {
        if !self.words.accept("TARGET_ENV") {
            return Ok(Version::V1_0);
        }
        match self.words.take() {
            "vulkan1.0" => Ok(Version::V1_0),
            "vulkan1.1" => Ok(Version::V1_3),
            "vulkan1.1spv1.4" => Ok(Version::V1_4),
            "vulkan1.2" => Ok(Version::V1_5),
            "vulkan1.3" | "vulkan1.4" => Ok(Version::V1_6),
            word => (word.strip_prefix("spv").and_then(|version| version.parse().ok()))
                .ok_or_else(|| self.words.unexpected(word, "an environment such as spv1.3")),
        }
    }
}
