//! glslang: the step `glslang`, and the way back to SPIR-V from GLSL.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use isoshade_scene::{Language, Shader, Stage, Text};
use isoshade_spirv::{Binary, Version};
use isoshade_tools::{GlslStage, Library, Loader, Program};
use serde::{Deserialize, Serialize};

use super::opengl::Writer;
use super::{BuiltIn, Code, Compiler, Job, Patterns, program};
use crate::{Fault, StepSettings, Stop};

pub const STEP: BuiltIn = BuiltIn { plain: || Arc::new(Glslang::Vulkan), options: &[] };

/// glslang, by what it reads.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Glslang {
    /// GLSL for Vulkan.
    Vulkan,
    /// The GLSL that a compiler writes for OpenGL.
    OpenGl(Writer),
    /// A bridge's HLSL, where there is no better reader. It knows only a part of that language.
    Hlsl,
}

/// The version of SPIR-V that it writes for `shader`. For 1.6 it makes a demotion of `discard`, which
/// stands for a termination here.
fn version_for(shader: &Shader) -> Version {
    shader.binary.version().unwrap_or(Version::V1_0).min(Version::V1_5)
}

#[typetag::serde]
impl Compiler for Glslang {
    fn name(&self) -> &str {
        "glslang"
    }

    fn version(&self, _: &StepSettings) -> Result<String, String> {
        Program::Glslang.version().map_err(|missing| missing.to_string())
    }

    fn input(&self) -> Language {
        if *self == Self::Hlsl { Language::Hlsl } else { Language::Glsl }
    }

    fn output(&self) -> Language {
        Language::Spv
    }

    fn command(&self, shader: &Shader, _: &str, input: &Path, output: &Path) -> Command {
        let version = version_for(shader);
        let mut command = Program::Glslang.as_typed();
        command.args(match self {
            Self::Vulkan => &[][..],
            Self::OpenGl(_) => &["-R", "--auto-map-bindings"],
            Self::Hlsl => &["-D"],
        });
        command.args(["--quiet", "-S", shader.stage.extension()]);
        command.args(["--target-env", &format!("vulkan1.{}", version.vulkan_minor())]);
        command.args(["--target-env", &format!("spirv{version}")]);
        command.args(["--source-entrypoint", "main", "-e", &shader.entry]);
        command.arg(input).arg("-o").arg(output);
        command
    }

    fn takes_any_stage(&self) -> bool {
        *self == Self::Vulkan
    }

    fn files(&self) -> Vec<PathBuf> {
        program::file_of(Program::Glslang)
    }

    fn compile(&self, job: &Job) -> Result<Code, Stop> {
        // GLSL lets a compiler limit the length of a name.
        let limit = (Fault::Unsupported, "^ERROR: .* name too long");
        let refusal = Patterns::of(&[limit, (Fault::InvalidInput, "^ERROR: ")]);
        match (self, job.text) {
            (Self::OpenGl(writer), Some(text)) => {
                let adapted = writer.for_vulkan(text, job.shader)?;
                let code = Self::Vulkan.compile(&Job { text: Some(&adapted), ..*job });
                code.or_else(|stop| {
                    if stop.fault != Fault::InvalidInput {
                        return Err(stop);
                    }
                    let mut command = Program::Glslang.as_typed();
                    command.arg(program::write_input(self, job)?);
                    program::run(command, &refusal, job)?;
                    let what = format!("GLSL for OpenGL that Vulkan lacks: {}", stop.message);
                    Err(Fault::Unsupported.because(what))
                })
            }
            (Self::Hlsl, _) => {
                program::compile(self, job, &refusal).map_err(|stop| match stop.fault {
                    Fault::InvalidInput => Fault::Unsupported
                        .because(format!("HLSL that glslang lacks: {}", stop.message)),
                    _ => stop,
                })
            }
            _ => program::compile(self, job, &refusal),
        }
    }

    fn compile_in_library(&self, job: &Job, loader: &mut Loader) -> Option<Result<Code, Stop>> {
        let (library, version) =
            (loader.load(Library::glslang()?.clone())?, version_for(job.shader));
        let text: Text = match self {
            Self::OpenGl(writer) => writer.for_vulkan(job.text?, job.shader).ok()?,
            _ => job.text?.clone(),
        };
        let stage = match job.shader.stage {
            Stage::Vertex => GlslStage::Vertex,
            Stage::Fragment => GlslStage::Fragment,
            Stage::Compute => GlslStage::Compute,
            _ => return None,
        };
        let words =
            library.compile_glsl(&text.bytes, stage, version.vulkan_minor(), version.word())?;
        Some(Ok(Code::Module(Binary::from(words))))
    }

    fn has_library(&self) -> bool {
        *self != Self::Hlsl && Library::glslang().is_some()
    }

    fn is_slow_to_start(&self) -> bool {
        true
    }

    fn is_reference(&self) -> bool {
        *self != Self::Hlsl
    }

    fn remark(&self) -> Option<String> {
        let remark = "This GLSL is for OpenGL, so glslang numbers its bindings anew. isoshade gives each \
            resource the set and the binding that it has in the script.";
        matches!(self, Self::OpenGl(_)).then(|| remark.to_owned())
    }
}
