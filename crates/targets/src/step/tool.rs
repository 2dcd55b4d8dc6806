//! One compiler, from one language to another.

use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::{Language, Passes, dialect, naga};
use crate::OwnStep;
use isoshade_scene::Shader;
use isoshade_scene::load::glsl_extension;
use isoshade_tools::{CommandLine, Program};

/// A compiler, whether it is under test or a bridge.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tool {
    /// naga's command-line program, or else the built-in library.
    Naga { program: Option<CommandLine>, from: Language, to: Language },
    /// The optimiser of SPIRV-Tools.
    SpirvOpt(Passes),
    /// SPIRV-Cross, writing GLSL for Vulkan or HLSL.
    SpirvCross(Language),
    /// glslang, reading GLSL for Vulkan or HLSL.
    Glslang(Language),
    /// glslang, reading the GLSL that naga writes for OpenGL.
    GlslangAfterNaga,
    /// A program of the user's.
    Command { line: CommandLine, input: Language, output: Language },
}

impl Tool {
    /// A program of the user's. Without `{out}`, nothing is known of what it writes.
    pub fn command(line: CommandLine, input: Language, output: Language) -> Self {
        let output = if line.mentions("{out}") { output } else { Language::Opaque };
        Self::Command { line, input, output }
    }

    /// The language that it reads.
    pub fn input(&self) -> Language {
        match *self {
            Self::Naga { from, .. } | Self::Glslang(from) | Self::Command { input: from, .. } => {
                from
            }
            Self::SpirvOpt(_) | Self::SpirvCross(_) => Language::Spv,
            Self::GlslangAfterNaga => Language::Glsl,
        }
    }

    /// The language that it writes.
    pub fn output(&self) -> Language {
        match *self {
            Self::Naga { to, .. } | Self::SpirvCross(to) | Self::Command { output: to, .. } => to,
            Self::SpirvOpt(_) | Self::Glslang(_) | Self::GlslangAfterNaga => Language::Spv,
        }
    }

    /// The tool that turns this one's text back into SPIR-V.
    pub(super) fn reader(&self) -> Option<Self> {
        let naga = |program| Self::Naga { program, from: Language::Wgsl, to: Language::Spv };
        match (self, self.output()) {
            (Self::Naga { program, .. }, Language::Wgsl) => Some(naga(program.clone())),
            (_, Language::Wgsl) => Some(naga(None)),
            (Self::Naga { .. }, Language::Glsl) => Some(Self::GlslangAfterNaga),
            (Self::SpirvCross(_), from) | (_, from @ Language::Glsl) => Some(Self::Glslang(from)),
            _ => None,
        }
    }

    /// The program that it is, if isoshade knows that by name.
    fn program(&self) -> Option<Program> {
        match self {
            Self::SpirvOpt(_) => Some(Program::SpirvOpt),
            Self::SpirvCross(_) => Some(Program::SpirvCross),
            Self::Glslang(_) | Self::GlslangAfterNaga => Some(Program::Glslang),
            Self::Naga { .. } | Self::Command { .. } => None,
        }
    }

    /// What it is called when it is a bridge.
    pub fn name(&self) -> &'static str {
        self.program().map_or("naga", Program::name)
    }

    /// What exactly it is, or why it is not there.
    pub fn version(&self, own: Option<&OwnStep>) -> Result<String, String> {
        let first_line = |mut command: Command| {
            command.envs(own.iter().flat_map(|own| &own.conditions.environment));
            let line = isoshade_tools::quote(&command);
            isoshade_tools::first_line(command).ok_or(format!("`{line}` fails, or prints nothing"))
        };
        match self {
            Self::Naga { program: None, .. } => Ok(format!("naga {}", naga::VERSION)),
            Self::Naga { program: Some(line), .. } | Self::Command { line, .. } => {
                line.locate()?;
                let stated = match (own.and_then(|own| own.version.as_ref()), self) {
                    (Some(version), _) => first_line(version.command(&[]))?,
                    (None, Self::Command { .. }) => return Ok(line.to_string()),
                    (None, _) => {
                        let mut command = line.command(&[]);
                        command.arg("--version");
                        format!("naga {}", first_line(command)?)
                    }
                };
                Ok(format!("{stated} ({line})"))
            }
            _ => self
                .program()
                .map_or(Ok(String::new()), Program::version)
                .map_err(|it| it.to_string()),
        }
    }

    /// Its command line. `entry` is the name in what it reads.
    pub(super) fn invocation(
        &self,
        shader: &Shader,
        entry: &str,
        input: &Path,
        output: &Path,
    ) -> Command {
        let mut command =
            self.program().map_or_else(|| Command::new(self.name()), Program::as_typed);
        let version = shader.binary.version().map_or("1.0".to_owned(), |it| it.to_string());
        let vulkan = format!("vulkan1.{}", shader.binary.vulkan_minor());
        match self {
            Self::Naga { program, from, to } => {
                command = program.as_ref().map_or(command, |line| line.command(&[]));
                command.args(naga::arguments(*from, *to, entry, &version)).arg(input).arg(output);
            }
            Self::SpirvOpt(passes) => {
                command.args(passes.flags()).arg(format!("--target-env={vulkan}"));
                command.arg(input).arg("-o").arg(output);
            }
            Self::SpirvCross(to) => {
                match to {
                    Language::Hlsl => command.args(["--hlsl", "--shader-model", "51"]),
                    _ => command.args([
                        "--vulkan-semantics",
                        "--no-es",
                        "--version",
                        dialect::glsl_version(&shader.binary),
                    ]),
                };
                command.args(["--entry", entry, "--stage", glsl_extension(shader.stage)]);
                command.arg(input).arg("--output").arg(output);
            }
            Self::Glslang(_) | Self::GlslangAfterNaga => {
                command.args((self.input() == Language::Hlsl).then_some("-D"));
                command.args([
                    "--quiet",
                    "-S",
                    glsl_extension(shader.stage),
                    "--target-env",
                    &vulkan,
                ]);
                command.args(["--target-env", &format!("spirv{version}")]);
                command.args(["--source-entrypoint", "main", "-e", &shader.entry]);
                command.arg(input).arg("-o").arg(output);
            }
            Self::Command { line, .. } => {
                command = line.command(&[
                    ("{in}", input.as_os_str()),
                    ("{out}", output.as_os_str()),
                    ("{entry}", entry.as_ref()),
                    ("{stage}", shader.stage.to_string().as_ref()),
                ]);
            }
        }
        command
    }
}
