//! The compilers that a module passes through before it is run.

mod command;
pub mod naga;

use std::path::Path;
use std::process::Command;

pub use command::gist;

use super::{Step, Stop};
use crate::scene::Shader;
use crate::spirv::Binary;
use crate::tool::Program;

impl Step {
    /// Compiles `shader`'s module, in this process or a child of it. Files go into `scratch`.
    pub fn compile(&self, shader: &Shader, scratch: &Path) -> Result<Binary, Stop> {
        if *self == Self::Naga {
            return naga::round_trip(&shader.binary);
        }
        let (input, output) = (scratch.join("in.spv"), scratch.join("out.spv"));
        let has_output = !matches!(self, Self::Command(line) if !line.mentions("{out}"));
        let command = self.command(shader, &input, &output);
        command::compile(command, &shader.binary, &input, has_output.then_some(&output))
    }

    /// The command that does this step's work without isoshade.
    pub fn command(&self, shader: &Shader, input: &Path, output: &Path) -> Command {
        let mut command;
        match self {
            Self::Naga => {
                let version = shader.binary.version().map_or("1.0".to_owned(), |it| it.to_string());
                command = Command::new("naga");
                command.args(["--keep-coordinate-space", "--spirv-version", &version]);
                command.arg(input).arg(output);
            }
            Self::SpirvOpt | Self::SpirvOptSize => {
                let minor = shader.binary.vulkan_minor();
                command = Command::new(Program::SpirvOpt.name());
                command.arg(if *self == Self::SpirvOpt { "-O" } else { "-Os" });
                command
                    .arg(format!("--target-env=vulkan1.{minor}"))
                    .arg(input)
                    .arg("-o")
                    .arg(output);
            }
            Self::Command(line) => {
                command = line.command(&[
                    ("{in}", input.as_os_str()),
                    ("{out}", output.as_os_str()),
                    ("{entry}", shader.entry.as_ref()),
                    ("{stage}", shader.stage.to_string().as_ref()),
                ]);
            }
        }
        command
    }

    /// What exactly is under test, or why it is not there.
    pub fn version(&self) -> Result<String, String> {
        match self {
            Self::Naga => Ok(format!("naga {}", naga::VERSION)),
            Self::SpirvOpt | Self::SpirvOptSize => {
                Program::SpirvOpt.version().map_err(|missing| missing.to_string())
            }
            Self::Command(line) => line.locate().map(|_| line.to_string()),
        }
    }
}
