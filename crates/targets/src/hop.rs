//! One run of one compiler on a shader's way through a target.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use isoshade_scene::{Language, Shader, Stage, Text};
use isoshade_spirv::{Binary, EntryPoint, Op, Operand};
use isoshade_tools::Loader;
use serde::{Deserialize, Serialize};

use crate::compiler::{Code, Job, for_any_reader};
use crate::{Compiler, Fault, StepSettings, Stop};

/// The most bytes that a compiler may write for one shader.
pub const MAX_OUTPUT: usize = 16 << 20;

/// A part of a target. The first to run is the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Part {
    /// The step with this index.
    Step(usize),
    /// The executor.
    Executor,
}

/// What a hop is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// It writes the language that its part reads.
    Bridge,
    /// It is the step.
    Step,
    /// It is the user's validator of what the step wrote.
    Validate,
    /// It reads the last text back for the judge alone, since the next part reads that text.
    Check,
    /// It reads the step's text back, for the next part.
    Return,
}

/// One run of one compiler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hop {
    /// The part of the target that it serves.
    pub part: Part,
    /// How it serves that part.
    pub role: Role,
    /// What it is blamed as.
    pub name: String,
    /// The compiler.
    pub compiler: Arc<dyn Compiler>,
    /// The settings that it runs with.
    pub settings: Arc<StepSettings>,
}

impl Hop {
    /// The command that does its work without isoshade. `entry` is the name in what it reads.
    pub fn command(&self, shader: &Shader, entry: &str, input: &Path, output: &Path) -> Command {
        let mut command = self.compiler.command(shader, entry, input, output);
        command.envs(&self.settings.conditions.environment);
        command
    }

    /// Whether it writes text for a later hop or the executor.
    pub fn writes_text(&self) -> bool {
        self.role != Role::Validate && self.compiler.output() != Language::Spv
    }

    /// Compiles `text`, or else `shader`'s module, in this process or a child of it. With a `loader` only
    /// the compiler's library is asked, which may have no answer.
    pub(crate) fn run(
        &self,
        shader: &Shader,
        text: Option<&Text>,
        scratch: &Path,
        loader: Option<&mut Loader>,
    ) -> Result<Option<Code>, Stop> {
        if text.is_some_and(|it| self.role == Role::Step && !self.compiler.takes_overrides(it)) {
            return Err(Fault::Unsupported.because("values for overrides"));
        }
        if !shader.stage.is_run() && !self.compiler.takes_any_stage() {
            return Err(Fault::Unsupported.because(format!("a {} shader", shader.stage)));
        }
        let alone = (text.is_none() && self.writes_text()).then(|| alone(shader)).flatten();
        let shader = alone.as_ref().unwrap_or(shader);
        let job = &Job { shader, text, settings: &self.settings, scratch };
        let code = match loader {
            Some(loader) => self.compiler.compile_in_library(job, loader),
            None => Some(self.compiler.compile(job)),
        };
        let Some(code) = code else { return Ok(None) };
        let has_taken = code.as_ref().err().is_none_or(|it| it.fault == Fault::InvalidOutput);
        if let Some(error) = text.and_then(|it| it.error.as_deref()).filter(|_| has_taken) {
            return Err(Fault::Accepted.because(error));
        }
        Ok(Some(match code? {
            Code::Module(binary) if text.is_some() => {
                let is_coherent =
                    self.role != Role::Step && self.compiler.input() != Language::Glsl;
                Code::Module(from_text(binary, is_coherent, shader))
            }
            Code::Module(binary) => Code::Module(binary),
            Code::Text(written) => {
                check_size(written.bytes.len())?;
                let text =
                    Text { slots: text.map(|it| it.slots.clone()).unwrap_or_default(), ..written };
                Code::Text(if self.role == Role::Bridge { for_any_reader(text) } else { text })
            }
        }))
    }
}

/// Refuses an output of more than [`MAX_OUTPUT`] bytes.
pub fn check_size(bytes: usize) -> Result<(), Stop> {
    let excess = || format!("an output of more than {} MiB", MAX_OUTPUT >> 20);
    if bytes > MAX_OUTPUT { Err(Fault::Unsupported.because(excess())) } else { Ok(()) }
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

/// A module that was made from text, with its only entry point called as `shader`'s is: writers
/// rename what their language reserves. A buffer `is_coherent` in every language but GLSL, though
/// the readers that stand on the way back do not say so.
fn from_text(binary: Binary, is_coherent: bool, shader: &Shader) -> Binary {
    let Ok(mut module) = binary.decode() else { return binary };
    let mut entries = module.instructions.iter_mut().filter(|inst| inst.op == Op::EntryPoint);
    let (Some(only), None) = (entries.next(), entries.next()) else { return binary };
    let interface = only.operands.iter().skip(2).filter(|operand| operand.id().is_some());
    let start = only.operands.iter().take(2).copied();
    only.operands = start.chain(Operand::string(&shader.entry)).chain(interface.copied()).collect();
    if is_coherent {
        module.make_buffers_coherent();
    }
    module.encode()
}
