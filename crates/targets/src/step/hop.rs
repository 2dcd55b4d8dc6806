//! One run of one compiler, and what its failure means.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::{Language, Patterns, Text, Tool, command, dialect, naga};
use crate::{Fault, OwnStep, Phase, Stop};
use isoshade_scene::load::{self, Input};
use isoshade_scene::{Shader, Stage};
use isoshade_spirv::{Binary, EntryPoint};

/// Longer text stays in the worker, whose memory is limited.
const MAX_TEXT: usize = 16 << 20;

/// One run of one compiler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hop {
    /// The part of the target that it serves.
    pub phase: Phase,
    /// How it serves it.
    pub role: Role,
    /// The compiler.
    pub tool: Tool,
    /// The settings that it runs with.
    pub own: Option<Arc<OwnStep>>,
}

/// What a hop is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// It writes the language that its phase reads.
    Bridge,
    /// It reads a bridge's text back, for the judge alone.
    Check,
    /// It is the step.
    Step,
    /// It is the user's validator of what the step wrote.
    Validate,
    /// It reads what the step wrote, and is of the same project.
    Reread,
    /// It reads what the step wrote, and is of another project.
    Return,
}

impl Role {
    /// Whether it is not under test, so that its failure blames nobody.
    pub fn is_bridge(self) -> bool {
        matches!(self, Self::Bridge | Self::Check | Self::Return)
    }
}

/// What a hop wrote.
#[derive(Debug, Serialize, Deserialize)]
pub enum Made {
    /// SPIR-V.
    Module(Binary),
    /// Another language.
    Text(Text),
}

impl Hop {
    /// The command that does its work without isoshade. `entry` is the name in what it reads.
    pub fn command(&self, shader: &Shader, entry: &str, input: &Path, output: &Path) -> Command {
        let mut command = self.tool.invocation(shader, entry, input, output);
        command.envs(self.own.iter().flat_map(|own| &own.conditions.environment));
        command
    }

    /// Compiles `text`, or else `shader`'s module, in this process or a child of it.
    pub fn run(&self, shader: &Shader, text: Option<&Text>, scratch: &Path) -> Result<Made, Stop> {
        let is_to_text = text.is_none() && self.tool.output() != Language::Spv;
        let alone = is_to_text.then(|| alone(shader)).flatten();
        let shader = alone.as_ref().unwrap_or(shader);
        let made = match (&self.tool, text) {
            (Tool::Naga { .. }, Some(text)) if self.role == Role::Return => read_wgsl(text, shader),
            (Tool::Naga { program: None, to, .. }, _) => naga::translate(shader, text, *to),
            (Tool::Naga { .. }, None) => self
                .run_program(shader, None, scratch)
                .map_err(|it| naga::excuse(&shader.binary, it)),
            (Tool::GlslangAfterNaga, Some(text)) => {
                self.run_program(shader, Some(&dialect::for_vulkan(text, shader)?), scratch)
            }
            _ => self.run_program(shader, text, scratch),
        };
        Ok(match made? {
            Made::Text(text) if text.bytes.len() > MAX_TEXT => {
                let why = format!("it wrote more than {} MiB of text", MAX_TEXT >> 20);
                return Err(Fault::Unsupported.because(why));
            }
            Made::Module(binary) if text.is_some() => {
                Made::Module(dialect::with_entry_name(binary, shader))
            }
            Made::Text(text) if self.role == Role::Bridge => {
                Made::Text(dialect::for_any_reader(text))
            }
            made => made,
        })
    }

    fn run_program(
        &self,
        shader: &Shader,
        text: Option<&Text>,
        scratch: &Path,
    ) -> Result<Made, Stop> {
        let language = self.tool.output();
        let input = scratch.join(self.tool.input().file_name("input", shader.stage));
        let output = scratch.join(language.file_name("output", shader.stage));
        let entry = text.map_or(&shader.entry, |text| &text.entry);
        let broken = |error: io::Error| {
            Fault::Environment.because(format!("cannot write in {}: {error}", scratch.display()))
        };
        let bytes = text.map_or_else(|| shader.binary.to_bytes(), |text| text.bytes.clone());
        fs::write(&input, bytes).map_err(broken)?;
        if output.exists() {
            fs::remove_file(&output).map_err(broken)?;
        }

        let (usual, is_step) = (Patterns::of(&self.tool), self.role == Role::Step);
        let patterns = self.own.as_ref().filter(|_| is_step).map_or(&usual, |own| &own.patterns);
        let command = self.command(shader, entry, &input, &output);
        let log = command::run(command, patterns, is_step && text.is_some(), scratch)?;

        let invalid = |message| Stop { fault: Fault::InvalidOutput, message, log: log.clone() };
        let bytes = match &self.tool {
            Tool::Command { line, .. } if !line.mentions("{out}") || !is_step => Vec::new(),
            _ => fs::read(output)
                .map_err(|_| invalid("it succeeded, but wrote no output".to_owned()))?,
        };
        if language == Language::Spv {
            return Binary::from_bytes(&bytes).map(Made::Module).map_err(|it| invalid(it.cause));
        }
        let entry = match self.tool {
            Tool::SpirvCross(_) => "main".to_owned(),
            _ => language.entry_name(&bytes, shader.stage).unwrap_or(entry.clone()),
        };
        Ok(Made::Text(Text { language, bytes, entry }))
    }

    /// What a failure of this hop's tool means for the target.
    pub fn interpret(&self, stop: Stop) -> Stop {
        let (from, to) = (self.tool.input(), self.tool.output());
        let Stop { fault, message, log } = stop;
        let (fault, message) = match (self.role, fault) {
            (_, Fault::Ours | Fault::Environment) => (fault, message),
            (Role::Bridge, _) => (Fault::Unsupported, format!("the bridge to {to}: {message}")),
            (Role::Check, _) => (Fault::Unsupported, format!("the bridge's {from}: {message}")),
            // Text has rules that SPIR-V lacks, so a refusal does not show that the writer is wrong.
            (Role::Return, _) | (Role::Reread, Fault::Rejected) => {
                (Fault::Unsupported, format!("the way back from {from}: {message}"))
            }
            (Role::Validate, Fault::Rejected) => (Fault::InvalidOutput, message),
            (Role::Validate, _) => (Fault::Unsupported, format!("the validator: {message}")),
            _ => (fault, message),
        };
        Stop { fault, message, log }
    }
}

/// `shader` without its module's other entry points, if it has any. Writers rename entry points, so
/// in text one can be found only by its stage.
fn alone(shader: &Shader) -> Option<Shader> {
    let mut module = shader.binary.decode().ok()?;
    let is_it =
        |it: &EntryPoint| it.name == shader.entry && Stage::of(it.model) == Some(shader.stage);
    let entry = module.entry_points().find(is_it)?;
    module.keep_only(&entry).then(|| Shader { binary: module.encode(), ..shader.clone() })
}

/// Reads another project's WGSL as an input is read, which mends the layouts that naga gets wrong.
fn read_wgsl(text: &Text, original: &Shader) -> Result<Made, Stop> {
    let all = load::contents(Path::new("input.wgsl"), &text.bytes);
    let all = all.map_err(|error| Fault::Rejected.because(error.to_string()))?;
    let found = all.into_iter().find_map(|loaded| match loaded.input {
        Input::Bare(shader) if shader.stage == original.stage => Some(Made::Module(shader.binary)),
        _ => None,
    });
    found
        .ok_or_else(|| Fault::Rejected.because(format!("it has no {} entry point", original.stage)))
}
