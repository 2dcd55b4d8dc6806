//! SPIRV-Cross: the steps `spirv-cross` and `spirv-cross:DIALECT`, and the bridge to GLSL and HLSL.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use isoshade_scene::{Language, Shader};
use isoshade_spirv::{Binary, Capability, Decoration, Op};
use isoshade_tools::Program;
use serde::{Deserialize, Serialize};

use super::glslang::Glslang;
use super::opengl::Writer;
use super::{BuiltIn, Code, Compiler, Job, Patterns, program, reader_of};
use crate::{Fault, StepSettings, Stop};

pub(super) const STEP: BuiltIn =
    BuiltIn { plain: || Arc::new(SpirvCross::Vulkan), options: &["es", "opengl", "hlsl", "msl"] };

/// The writer of GLSL for Vulkan.
pub fn writer() -> Arc<dyn Compiler> {
    (STEP.plain)()
}

/// The ways in which it names something that a language cannot express.
const ADMISSION: &str = r"(?i)threw an exception: .*(?:cannot (?:be |)(?:express|represent|pack|support)|requires?|only support|does not support)";

/// SPIRV-Cross, by what it writes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SpirvCross {
    /// GLSL for Vulkan.
    Vulkan,
    /// GLSL ES 3.20 for Vulkan.
    Es,
    /// GLSL for OpenGL.
    OpenGl,
    Hlsl,
    Msl,
}

#[typetag::serde]
impl Compiler for SpirvCross {
    fn name(&self) -> &str {
        "spirv-cross"
    }

    fn version(&self, _: &StepSettings) -> Result<String, String> {
        Program::SpirvCross.version().map_err(|missing| missing.to_string())
    }

    fn input(&self) -> Language {
        Language::Spv
    }

    fn output(&self) -> Language {
        match self {
            Self::Vulkan | Self::Es | Self::OpenGl => Language::Glsl,
            Self::Hlsl => Language::Hlsl,
            Self::Msl => Language::Msl,
        }
    }

    fn command(&self, shader: &Shader, entry: &str, input: &Path, output: &Path) -> Command {
        let mut command = Program::SpirvCross.as_typed();
        let version = glsl_version(&shader.binary);
        match self {
            Self::Vulkan => command.args(["--vulkan-semantics", "--no-es", "--version", version]),
            Self::Es => command.args(["--vulkan-semantics", "--es", "--version", "320"]),
            Self::OpenGl => {
                command.args(["--no-es", "--version", version, "--no-support-nonzero-baseinstance"])
            }
            Self::Hlsl => command
                .args(["--hlsl", "--shader-model", "62"])
                .args(["--hlsl-enable-compat", "--hlsl-enable-16bit-types"]),
            Self::Msl => command.args(["--msl", "--msl-version", "30000"]),
        };
        command.args(["--entry", entry, "--stage", shader.stage.extension()]);
        command.arg(input).arg("--output").arg(output);
        command
    }

    fn takes_any_stage(&self) -> bool {
        *self == Self::Vulkan
    }

    fn files(&self) -> Vec<PathBuf> {
        program::file_of(Program::SpirvCross)
    }

    fn compile(&self, job: &Job) -> Result<Code, Stop> {
        program::compile(self, job, &Patterns::of(&[(Fault::Unsupported, ADMISSION)]))
    }

    fn option(&self) -> Option<String> {
        (*self != Self::Vulkan).then(|| format!("{self:?}").to_lowercase())
    }

    fn with_option(&self, option: &str) -> Result<Arc<dyn Compiler>, String> {
        let all = [Self::Es, Self::OpenGl, Self::Hlsl, Self::Msl];
        let found = all.into_iter().find(|it| it.option().as_deref() == Some(option));
        Ok(Arc::new(found.ok_or("SPIRV-Cross's other dialects are es, opengl, hlsl and msl")?))
    }

    fn reader(&self) -> Option<Arc<dyn Compiler>> {
        match self {
            Self::OpenGl => Some(Arc::new(Glslang::OpenGl(Writer::SpirvCross))),
            _ => reader_of(self.output()),
        }
    }

    fn simpler(&self) -> Option<Arc<dyn Compiler>> {
        self.option().map(|_| (STEP.plain)())
    }
}

/// The version of GLSL in which to write `binary`. Most of the time of glslang's program goes to its table of
/// built-in functions, which up to 4.40 takes a third as long to make.
fn glsl_version(binary: &Binary) -> &'static str {
    let is_plain = binary.module().is_ok_and(|module| {
        let helper = isoshade_spirv::BuiltIn::HelperInvocation;
        let helper = [Decoration::BuiltIn as u32, helper as u32].map(Some);
        module.capabilities().all(|it| matches!(it, Capability::Shader | Capability::Matrix))
            && module.all(Op::Decorate).all(|it| [it.word_at(1), it.word_at(2)] != helper)
    });
    if is_plain { "440" } else { "460" }
}
