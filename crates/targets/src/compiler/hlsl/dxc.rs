//! DXC, through its SPIR-V back end.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use isoshade_scene::{Language, Shader, Stage};
use isoshade_tools::Program;
use serde::{Deserialize, Serialize};

use super::{Purpose, WAY_BACK};
use crate::compiler::{BuiltIn, Code, Compiler, Job, Patterns, program};
use crate::{Fault, StepSettings, Stop};

pub const STEP: BuiltIn = BuiltIn { plain: || Arc::new(Dxc(Purpose::Step)), options: &[] };

/// Its back end validates what it has written, and names what it lacks in errors that have a place too.
const PATTERNS: [(Fault, &str); 4] = [
    (Fault::Unsupported, r"error: .*(?:unimplemented|not (?:yet )?supported|unsupported)"),
    (Fault::InvalidOutput, r"generated SPIR-V is invalid"),
    (Fault::Crash, r"failed to (?:legalize|optimize) SPIR-V"),
    (Fault::InvalidInput, r":\d+:\d+: error: "),
];

#[derive(Debug, Serialize, Deserialize)]
pub struct Dxc(pub(super) Purpose);

#[typetag::serde]
impl Compiler for Dxc {
    fn name(&self) -> &str {
        "dxc"
    }

    fn version(&self, _: &StepSettings) -> Result<String, String> {
        Program::Dxc.version().map_err(|missing| missing.to_string())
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
        let profile = match shader.stage {
            Stage::Vertex => "vs_6_2",
            Stage::Fragment => "ps_6_2",
            _ => "cs_6_2",
        };
        let mut command = Program::Dxc.as_typed();
        command.args(["-spirv", "-T", profile, "-E", entry, "-fspv-target-env=vulkan1.1"]);
        command.args(["-fvk-use-dx-layout", "-fvk-use-dx-position-w"]);
        // naga and Tint write the HLSL of 2018, in which `?:` and `&&` take vectors, and mean 16 bits by `half`.
        command.args(if self.0 == Purpose::WayBack {
            &["-HV", "2018", "-enable-16bit-types", "-O0"][..]
        } else {
            &["-HV", "2021"]
        });
        command.arg(input).arg("-Fo").arg(output);
        command
    }

    fn files(&self) -> Vec<PathBuf> {
        program::file_of(Program::Dxc)
    }

    fn compile(&self, job: &Job) -> Result<Code, Stop> {
        let text = self.0.text(job)?;
        let job = Job { text: Some(&text), ..*job };
        program::compile(self, &job, &Patterns::of(&PATTERNS)).map(|it| self.0.fitted(it, &text))
    }

    fn is_reference(&self) -> bool {
        true
    }

    fn remark(&self) -> Option<String> {
        (self.0 == Purpose::WayBack).then(|| WAY_BACK.to_owned())
    }
}
