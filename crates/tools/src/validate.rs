//! What "valid" means: `spirv-val`, for the lowest Vulkan that takes the module's version.

use std::io;

use serde::{Deserialize, Serialize};

use super::{Finished, PATIENCE, Program, run_within, system};

/// What the validator said.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Validity {
    /// The module is valid.
    Valid,
    /// It is not, for this reason.
    Invalid(String),
    /// There is no validator to ask.
    Unknown,
}

/// Validates the contents of a `.spv` file for Vulkan `1.vulkan_minor`.
///
/// A validator that dies or hangs gives an error of the kind `InvalidData`.
pub fn validate(module: &[u8], vulkan_minor: u32) -> io::Result<Validity> {
    let Ok(mut command) = Program::SpirvVal.command() else { return Ok(Validity::Unknown) };
    command.args(["--target-env", &format!("vulkan1.{vulkan_minor}"), "-"]);
    let no_answer = |why: String| {
        io::Error::new(io::ErrorKind::InvalidData, format!("it gave no answer: {why}"))
    };
    let Finished { status, log } = match run_within(command, module.to_vec(), PATIENCE) {
        Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(no_answer(error.to_string())),
        ran => ran,
    }?;
    match status.code() {
        Some(0) => Ok(Validity::Valid),
        Some(1) if log.contains("error: ") => {
            // What it calls a line is the number of an instruction.
            let message = log.trim().replacen("error: line ", "instruction ", 1);
            Ok(Validity::Invalid(message.trim_start_matches("error: ").to_owned()))
        }
        _ => Err(no_answer(system::describe_exit(status))),
    }
}
