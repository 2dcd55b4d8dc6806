//! SPIRV-Cross: the step `spirv-cross`, and the bridge to GLSL and HLSL.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use isoshade_scene::load::glsl_extension;
use isoshade_scene::{Language, Shader};
use isoshade_spirv::{Binary, Capability, Decoration, Op};
use isoshade_tools::Program;
use serde::{Deserialize, Serialize};

use super::glslang::Glslang;
use super::{BuiltIn, Code, Compiler, Job, Patterns, program};
use crate::{Fault, StepSettings, Stop};

pub const STEP: BuiltIn = BuiltIn { plain: || Arc::new(SpirvCross(Language::Glsl)), options: &[] };

/// The ways in which it names something that a language cannot express.
const ADMISSION: &str =
    r"(?i)threw an exception: .*(?:cannot (?:be |)(?:express|represent)|requires?|only support)";

/// Its writer of GLSL for Vulkan, or of HLSL.
#[derive(Debug, Serialize, Deserialize)]
pub struct SpirvCross(pub Language);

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
        self.0
    }

    fn command(&self, shader: &Shader, entry: &str, input: &Path, output: &Path) -> Command {
        let mut command = Program::SpirvCross.as_typed();
        let version = glsl_version(&shader.binary);
        match self.0 {
            Language::Hlsl => command.args(["--hlsl", "--shader-model", "51"]),
            _ => command.args(["--vulkan-semantics", "--no-es", "--version", version]),
        };
        command.args(["--entry", entry, "--stage", glsl_extension(shader.stage)]);
        command.arg(input).arg("--output").arg(output);
        command
    }

    fn files(&self) -> Vec<PathBuf> {
        program::file_of(Program::SpirvCross)
    }

    fn compile(&self, job: &Job) -> Result<Code, Stop> {
        let mut code =
            program::compile(self, job, &Patterns::of(&[(Fault::Unsupported, ADMISSION)]))?;
        if let Code::Text(text) = &mut code {
            "main".clone_into(&mut text.entry);
        }
        Ok(code)
    }

    fn reader(&self) -> Option<Arc<dyn Compiler>> {
        Some(Arc::new(if self.0 == Language::Hlsl { Glslang::Hlsl } else { Glslang::Vulkan }))
    }
}

/// The version of GLSL in which to write `binary`. Most of a test's time goes to glslang's table of
/// built-in functions, which up to 4.40 takes a third as long to make.
fn glsl_version(binary: &Binary) -> &'static str {
    let is_plain = binary.decode().is_ok_and(|module| {
        let helper = isoshade_spirv::BuiltIn::HelperInvocation;
        let helper = [Decoration::BuiltIn as u32, helper as u32].map(Some);
        module.capabilities().all(|it| matches!(it, Capability::Shader | Capability::Matrix))
            && module.all(Op::Decorate).all(|it| [it.word_at(1), it.word_at(2)] != helper)
    });
    if is_plain { "440" } else { "460" }
}
