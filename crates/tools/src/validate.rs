//! What "valid" means: `spirv-val`, for the lowest Vulkan that takes the module's version.

use std::io;

use serde::{Deserialize, Serialize};

use super::{Excess, Finished, Limits, PATIENCE, Program, RunError, run_within, system};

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
/// A validator that dies or hangs gives an error of the kind `InvalidData`, and a stop one of
/// the kind `Interrupted`.
pub fn validate(module: &[u8], vulkan_minor: u32) -> io::Result<Validity> {
    validate_with(module, vulkan_minor, &[])
}

/// The same, with further `options` for the validator.
pub fn validate_with(module: &[u8], vulkan_minor: u32, options: &[&str]) -> io::Result<Validity> {
    let Ok(mut command) = Program::SpirvVal.command() else { return Ok(Validity::Unknown) };
    command.args(options).args(["--target-env", &format!("vulkan1.{vulkan_minor}"), "-"]);
    let no_answer = |why: String| {
        io::Error::new(io::ErrorKind::InvalidData, format!("it gave no answer: {why}"))
    };
    let limits = Limits { time: PATIENCE, ..Limits::default() };
    let Finished { status, log } =
        run_within(command, module.to_vec(), limits).map_err(|error| match error {
            RunError::Exceeded { excess: Excess::Stopped, .. } => {
                io::Error::new(io::ErrorKind::Interrupted, error)
            }
            RunError::Exceeded { excess, .. } => no_answer(excess.to_string()),
            RunError::Io(error) => error,
        })?;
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
