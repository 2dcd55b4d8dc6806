//! What "valid" means: `spirv-val`, for the lowest Vulkan that takes the module's version.

use std::io::{self, Write};
use std::process::Stdio;

use super::{Program, system};

/// What the validator said.
#[derive(Clone, Debug, PartialEq, Eq)]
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
/// A validator that dies without an answer gives an error of the kind `InvalidData`.
pub fn validate(module: &[u8], vulkan_minor: u32) -> io::Result<Validity> {
    let Ok(mut command) = Program::SpirvVal.command() else { return Ok(Validity::Unknown) };
    command.args(["--target-env", &format!("vulkan1.{vulkan_minor}"), "-"]);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = system::shield(&mut command).spawn()?;
    // It reads all of its input before it prints, so neither pipe can block the other.
    let sent = child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(module));
    let output = child.wait_with_output()?;
    let message = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(Validity::Valid),
        Some(1) if sent.is_ok() && message.contains("error: ") => {
            // What it calls a line is the number of an instruction.
            let message = message.trim().replacen("error: line ", "instruction ", 1);
            Ok(Validity::Invalid(message.trim_start_matches("error: ").to_owned()))
        }
        _ => {
            let why = format!("it gave no answer: {}", system::describe_exit(output.status));
            Err(io::Error::new(io::ErrorKind::InvalidData, why))
        }
    }
}
