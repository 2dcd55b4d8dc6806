//! glslang: the way back to SPIR-V from GLSL, and from the HLSL of a bridge.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use isoshade_scene::load::glsl_extension;
use isoshade_scene::{Language, Shader, Slot, Text};
use isoshade_spirv::Version;
use isoshade_tools::{Program, pattern};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::{Code, Compiler, Job, Patterns, naga, program};
use crate::{Fault, StepSettings, Stop};

/// glslang, by what it reads.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Glslang {
    /// GLSL for Vulkan.
    Vulkan,
    /// The GLSL that naga writes for OpenGL.
    OpenGl,
    /// HLSL, of which it knows only a part.
    Hlsl,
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
        // For SPIR-V 1.6 it makes a demotion of `discard`, which stands for a termination here.
        let version = shader.binary.version().unwrap_or(Version::V1_0).min(Version::V1_5);
        let mut command = Program::Glslang.as_typed();
        command.args(match self {
            Self::Vulkan => &[][..],
            Self::OpenGl => &["-R", "--auto-map-bindings"],
            Self::Hlsl => &["-D"],
        });
        command.args(["--quiet", "-S", glsl_extension(shader.stage)]);
        command.args(["--target-env", &format!("vulkan1.{}", version.vulkan_minor())]);
        command.args(["--target-env", &format!("spirv{version}")]);
        command.args(["--source-entrypoint", "main", "-e", &shader.entry]);
        command.arg(input).arg("-o").arg(output);
        command
    }

    fn files(&self) -> Vec<PathBuf> {
        program::file_of(Program::Glslang)
    }

    fn compile(&self, job: &Job) -> Result<Code, Stop> {
        let refusal = Patterns::of(&[(Fault::InvalidInput, "^ERROR: ")]);
        match (self, job.text) {
            (Self::OpenGl, Some(text)) => {
                let adapted = for_vulkan(text, job.shader)?;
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

    fn is_reference(&self) -> bool {
        *self != Self::Hlsl
    }

    fn remark(&self) -> Option<&'static str> {
        (*self == Self::OpenGl).then_some(
            "naga's GLSL is for OpenGL, so glslang numbers its bindings anew. The name of each \
             resource holds the set and the binding that the script gives it.",
        )
    }
}

/// naga's GLSL, which is for OpenGL, with the declarations that Vulkan has in their place. `shader`
/// is what it was written from.
fn for_vulkan(text: &Text, shader: &Shader) -> Result<Text, Stop> {
    let source = text.as_str();
    if source.contains("_immediates_binding_") {
        // OpenGL sets them one by one, so the text says nothing of their layout.
        return Err(Fault::Unsupported.because("push constants"));
    }
    let samplers =
        if source.contains("sampler") { naga::samplers(shader)? } else { BTreeMap::new() };
    Ok(Text { bytes: declare(&source, &samplers).into_bytes(), ..text.clone() })
}

/// `samplers` has the sampler of each image that is sampled.
fn declare(source: &str, samplers: &BTreeMap<Slot, Slot>) -> String {
    // naga puts a resource's place into its name.
    static RESOURCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?m)^(?:uniform (?:\w+ )?(?<kind>[iu]?)sampler(?<shape>\w+) |layout\([^)]*\) (?:\w+ )*(?:uniform|buffer) (?s:.*?))(?<name>_group_(?<set>\d+)_binding_(?<binding>\d+)_\w+)(?<end>;)?",
        )
    });
    let layout = |Slot { set, binding }| format!("layout(set = {set}, binding = {binding})");
    let mut declared = Vec::new();
    let bound = RESOURCE.replace_all(source, |found: &Captures| {
        let number = |name: &str| found[name].parse().unwrap_or_default();
        let slot = Slot { set: number("set"), binding: number("binding") };
        let Some(shape) = found.name("shape").map(|it| it.as_str()) else {
            return format!("{} {}", layout(slot), &found[0]);
        };
        let (kind, name) = (&found["kind"], &found["name"]);
        let image =
            format!("{} uniform {kind}texture{}", layout(slot), shape.replace("Shadow", ""));
        let Some(&sampler) = samplers.get(&slot) else { return format!("{image} {name};") };
        let sampler_name = format!("_sampler_{}_{}", sampler.set, sampler.binding);
        let mut lines = format!("{image} {name}_image;\n");
        if !declared.contains(&sampler) {
            declared.push(sampler);
            lines += &format!("{} uniform sampler {sampler_name};\n", layout(sampler));
        }
        lines + &format!("#define {name} {kind}sampler{shape}({name}_image, {sampler_name})")
    });
    bound
        .replacen('\n', "\n#extension GL_EXT_samplerless_texture_functions : enable\n", 1)
        .replace("uniform uint naga_vs_first_instance;", "const uint naga_vs_first_instance = 0u;")
        .replace("gl_VertexID", "gl_VertexIndex")
        .replace("gl_InstanceID", "gl_InstanceIndex")
}
