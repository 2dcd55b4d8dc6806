//! Tint's program: the steps `tint` and `tint:LANGUAGE`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use isoshade_scene::{Language, Scene, Shader, Text};
use isoshade_spirv::{Module, Version};
use isoshade_tools::{Program, tint_formats};
use serde::{Deserialize, Serialize};

use super::glslang::Glslang;
use super::opengl::Writer;
use super::{BuiltIn, Code, Compiler, Job, Patterns, program, reader_of};
use crate::{Fault, StepSettings, Stop};

pub const STEP: BuiltIn = BuiltIn {
    plain: || Arc::new(Tint { from: Language::Spv, to: Language::Spv }),
    options: &["wgsl", "glsl", "hlsl", "msl"],
};

/// The ways in which it names what it lacks, and in which it finds fault with WGSL.
const PATTERNS: [(Fault, &str); 2] = [
    (
        Fault::Unsupported,
        r"(?i)unhandled SPIR-V (?:instruction|type|storage class)|unhandled (?:execution mode|decoration)|TINT_UNIMPLEMENTED|not supported|not allowed in the current environment",
    ),
    (Fault::InvalidInput, r"^input\.wgsl:\d+:\d+ error: "),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Tint {
    from: Language,
    to: Language,
}

impl Tint {
    /// The value of `--format`.
    fn format(&self) -> &'static str {
        if self.to == Language::Spv { "spirv" } else { self.to.key() }
    }
}

/// Tint validates a module for Vulkan 1.1.
fn is_too_new(shader: &Shader) -> bool {
    shader.binary.version() > Some(Version::V1_3)
}

#[typetag::serde]
impl Compiler for Tint {
    fn name(&self) -> &str {
        "tint"
    }

    fn version(&self, _: &StepSettings) -> Result<String, String> {
        static FORMATS: LazyLock<Vec<String>> =
            LazyLock::new(|| tint_formats(Program::Tint.as_typed()));
        let version = Program::Tint.version().map_err(|missing| missing.to_string())?;
        match FORMATS.iter().any(|it| it == self.format()) {
            true => Ok(version),
            false => Err(format!(
                "this tint has no writer of {}; to get it: build Dawn with TINT_BUILD_{}_WRITER=ON, and name its tint in [tools]",
                self.to,
                self.to.key().to_uppercase()
            )),
        }
    }

    fn input(&self) -> Language {
        self.from
    }

    fn output(&self) -> Language {
        self.to
    }

    fn reading(&self, language: Language) -> Option<Arc<dyn Compiler>> {
        let from = Some(language).filter(|it| matches!(it, Language::Spv | Language::Wgsl))?;
        Some(Arc::new(Self { from, ..self.clone() }))
    }

    fn suits(&self, scene: &Scene) -> bool {
        !scene.shaders.iter().any(is_too_new)
    }

    fn takes_overrides(&self, text: &Text) -> bool {
        text.overrides.is_empty() || self.to != Language::Wgsl
    }

    fn command(&self, shader: &Shader, entry: &str, input: &Path, output: &Path) -> Command {
        let mut command = Program::Tint.as_typed();
        command.arg(input).arg("-o").arg(output);
        if shader.error().is_some() {
            command.args(["--format", "wgsl"]);
            return command;
        }
        command.args(["--format", self.format(), "--entry-point", entry]);
        if self.from == Language::Spv {
            command.args(["--allow-non-uniform-derivatives", "true"]);
        }
        if self.to == Language::Glsl {
            command.args(["--glsl-desktop", "true"]);
        }
        let overrides = shader
            .source
            .iter()
            .filter(|_| self.from == Language::Wgsl)
            .flat_map(|it| &it.overrides);
        let overrides = Vec::from_iter(overrides.map(|it| format!("{}={}", it.name, it.value)));
        if !overrides.is_empty() {
            command.args(["--overrides", &overrides.join(",")]);
        }
        command
    }

    fn files(&self) -> Vec<PathBuf> {
        program::file_of(Program::Tint)
    }

    fn compile(&self, job: &Job) -> Result<Code, Stop> {
        if job.text.is_none() && is_too_new(job.shader) {
            return Err(Fault::Unsupported.because("SPIR-V after 1.3"));
        }
        let code = program::compile(self, job, &Patterns::of(&PATTERNS))?;
        // Tint splits each in two, and moves bindings to make room, so its product fits no scene.
        let module = job.shader.binary.module().ok().filter(|_| job.text.is_none());
        match module.is_some_and(Module::has_combined_sampler) {
            true => Err(Fault::Unsupported.because("Tint gives combined samplers new bindings")),
            false => Ok(code),
        }
    }

    fn option(&self) -> Option<String> {
        (self.to != Language::Spv).then(|| self.to.key().to_owned())
    }

    fn with_option(&self, option: &str) -> Result<Arc<dyn Compiler>, String> {
        let to = Language::TEXTS.into_iter().find(|it| it.key() == option);
        let to = to.ok_or("Tint's writers are wgsl, glsl, hlsl and msl")?;
        Ok(Arc::new(Self { to, ..self.clone() }))
    }

    fn reader(&self) -> Option<Arc<dyn Compiler>> {
        match self.to {
            Language::Glsl => Some(Arc::new(Glslang::OpenGl(Writer::Tint))),
            other => reader_of(other),
        }
    }

    /// Tint's own form of a shader is WGSL's.
    fn loosens_floats(&self) -> bool {
        true
    }

    fn validates_input(&self) -> bool {
        true
    }

    fn simpler(&self) -> Option<Arc<dyn Compiler>> {
        self.option().map(|_| (STEP.plain)())
    }
}
