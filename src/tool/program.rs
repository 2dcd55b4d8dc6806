//! The outside programs that isoshade knows by name.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use super::system;

/// A program that is looked for on `PATH`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    /// The validator of SPIRV-Tools.
    SpirvVal,
    /// The optimiser of SPIRV-Tools.
    SpirvOpt,
    /// The reference front end for GLSL.
    Glslang,
}

/// A program is not installed.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{} is not on PATH; to get it: {}", .0.name(), .0.advice())]
pub struct Missing(pub Program);

impl Program {
    /// The name of the executable.
    pub fn name(self) -> &'static str {
        match self {
            Self::SpirvVal => "spirv-val",
            Self::SpirvOpt => "spirv-opt",
            Self::Glslang => "glslangValidator",
        }
    }

    fn advice(self) -> String {
        match self {
            Self::SpirvVal | Self::SpirvOpt => system::install_advice("spirv-tools", "spirv-tools"),
            Self::Glslang => system::install_advice("glslang-tools", "glslang"),
        }
    }

    /// A command that runs it.
    pub fn command(self) -> Result<Command, Missing> {
        static FOUND: [OnceLock<Option<PathBuf>>; 3] = [const { OnceLock::new() }; 3];
        let path = FOUND[self as usize].get_or_init(|| self.find());
        path.as_ref().map(Command::new).ok_or(Missing(self))
    }

    /// The first line that it prints when asked for its version.
    pub fn version(self) -> Result<String, Missing> {
        version_line(self.command()?).ok_or(Missing(self))
    }

    /// The validator is the newest on `PATH`, since it decides what counts as valid. A compiler is
    /// the first, since the user chooses what to test.
    fn find(self) -> Option<PathBuf> {
        let mut all: Vec<PathBuf> = which::which_all(self.name()).ok()?.collect();
        if self == Self::SpirvVal && all.len() > 1 {
            let release = |path: &PathBuf| release_of(&version_line(Command::new(path))?);
            all.sort_by_cached_key(|path| std::cmp::Reverse(release(path)));
        }
        all.into_iter().next()
    }
}

fn version_line(mut command: Command) -> Option<String> {
    command.arg("--version");
    Some(super::run(command).ok()?.log.lines().next()?.trim().to_owned())
}

/// The year and number in `SPIRV-Tools v2023.1 unknown hash`.
fn release_of(line: &str) -> Option<(u32, u32)> {
    let mut numbers = line.split_once(" v")?.1.split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn releases_are_read_as_numbers() {
        let line = "SPIRV-Tools v2023.1 unknown hash, 2023-01-26T16:53:10";
        assert_eq!(super::release_of(line), Some((2023, 1)));
        assert_eq!(super::release_of("SPIRV-Tools v2026.10-dev"), Some((2026, 10)));
    }
}
