//! Slang, as a reader of HLSL.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use isoshade_scene::{Language, Shader, Text};
use isoshade_spirv::{Binary, Module, Op, Version};
use isoshade_tools::{Library, Loader, Program};
use serde::{Deserialize, Serialize};

use super::{Purpose, WAY_BACK};
use crate::compiler::{BuiltIn, Code, Compiler, Job, Patterns, program};
use crate::{Fault, StepSettings, Stop};

pub const STEP: BuiltIn = BuiltIn { plain: || Arc::new(Slang(Purpose::Step)), options: &[] };

/// Its errors from 99,990 on are failures of its own.
const CRASH: &str = r"error(?:\[E| )9999\d.*";

/// A name that nothing declares. As an `out` argument, it brings one of the errors below with it.
const UNDECLARED: &str = r"error(?:\[E| )30015\b.*";

/// The errors that it gives for valid HLSL too: a conversion that it does not make, such as to a shorter vector
/// or for an `out` parameter; two modifiers of interpolation; a constant that it cannot fold; and its limit on nesting.
const STRICTER_THAN_HLSL: &str =
    r"error(?:\[E| )(?:30019|30047|31202|31226)\b.*|error.*: maximum type nesting level exceeded";

/// The warnings that a register has no Vulkan binding, that an operand is a comma's or is narrowed, and
/// that a vector chooses by `?:`.
const NOISE: &str = "39029,41024,30081,30056";

#[derive(Debug, Serialize, Deserialize)]
pub struct Slang(pub(super) Purpose);

impl Slang {
    fn patterns(&self) -> Patterns {
        let all = [
            (Fault::Crash, CRASH),
            (Fault::RefusedText, UNDECLARED),
            (Fault::Unsupported, STRICTER_THAN_HLSL),
        ];
        Patterns::of(&all[..if self.0 == Purpose::WayBack { 3 } else { 1 }])
    }

    fn text(&self, job: &Job) -> Result<Text, Stop> {
        let text = self.0.text(job)?;
        if self.0 == Purpose::Step {
            return Ok(text);
        }
        let is_signed = |it: Module| {
            [Op::AtomicSMin, Op::AtomicSMax].iter().any(|&op| it.all(op).next().is_some())
        };
        if text.as_str().contains(".InterlockedM")
            && job.shader.binary.decode().is_ok_and(is_signed)
        {
            return Err(Fault::Unsupported.because(
                "a signed minimum or maximum in a buffer of bytes, which Slang takes for unsigned",
            ));
        }
        Ok(super::text::for_slang(text))
    }
}

#[typetag::serde]
impl Compiler for Slang {
    fn name(&self) -> &str {
        "slang"
    }

    fn version(&self, _: &StepSettings) -> Result<String, String> {
        Program::Slang
            .version()
            .map(|it| format!("Slang {it}"))
            .map_err(|missing| missing.to_string())
    }

    fn input(&self) -> Language {
        Language::Hlsl
    }

    fn output(&self) -> Language {
        Language::Spv
    }

    fn after_writer(&self) -> Option<Arc<dyn Compiler>> {
        Some(Arc::new(Self(Purpose::WayBack)))
    }

    fn command(&self, shader: &Shader, entry: &str, input: &Path, output: &Path) -> Command {
        // For SPIR-V 1.6 it makes a demotion of every `discard`, which may stand for a termination.
        // Before 1.4 it has the fault of choosing between vectors by one condition, which Tint's HLSL does.
        let least = if self.0 == Purpose::WayBack { Version::V1_4 } else { Version::V1_3 };
        let version = shader.binary.version().unwrap_or(least).clamp(least, Version::V1_5);
        let demotes = shader
            .binary
            .decode()
            .is_ok_and(|it| it.all(Op::DemoteToHelperInvocation).next().is_some());
        let mut command = Program::Slang.as_typed();
        command.arg(input).args(["-entry", entry, "-stage", &shader.stage.to_string()]);
        command.args([
            "-target",
            "spirv",
            "-profile",
            &format!("sm_6_2+spirv_1_{}", version.minor()),
        ]);
        command.args(
            demotes
                .then_some(["-capability", "SPV_EXT_demote_to_helper_invocation"])
                .into_iter()
                .flatten(),
        );
        // Any other level hands the module to spirv-opt.
        command.args([
            "-O0",
            "-matrix-layout-column-major",
            "-fvk-use-dx-layout",
            "-fvk-use-dx-position-w",
        ]);
        command.args(["-warnings-disable", NOISE, "-o"]).arg(output);
        command
    }

    fn files(&self) -> Vec<PathBuf> {
        program::file_of(Program::Slang)
    }

    fn compile(&self, job: &Job) -> Result<Code, Stop> {
        let text = self.text(job)?;
        let job = Job { text: Some(&text), ..*job };
        program::compile(self, &job, &self.patterns()).map(|it| self.0.fitted(it, &text))
    }

    fn compile_in_library(&self, job: &Job, loader: &mut Loader) -> Option<Result<Code, Stop>> {
        let (library, text) = (loader.load(Library::slang()?.clone())?, self.text(job).ok()?);
        let job = &Job { text: Some(&text), ..*job };
        let (input, output) =
            (program::write_input(self, job).ok()?, job.scratch.join("output.spv"));
        let command = self.command(job.shader, &text.entry, &input, &output);
        Some(match library.compile_slang(command.get_args())? {
            Ok(bytes) => Ok(self.0.fitted(Code::Module(Binary::from_bytes(&bytes).ok()?), &text)),
            Err(log) => Err(program::failure(None, &log, &self.patterns(), job)),
        })
    }

    fn has_library(&self) -> bool {
        Library::slang().is_some()
    }

    fn is_slow_to_start(&self) -> bool {
        true
    }

    fn remark(&self) -> Option<String> {
        let more = "Slang is not DXC, so isoshade also masks the count of each shift, and rounds halves to even.";
        (self.0 == Purpose::WayBack).then(|| format!("{WAY_BACK} {more}"))
    }
}
