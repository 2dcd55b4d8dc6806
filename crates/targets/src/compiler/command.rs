//! A compiler that is the user's own command.

use std::path::{Path, PathBuf};
use std::process::Command;

use isoshade_scene::{Language, Shader};
use isoshade_tools::CommandLine;
use serde::{Deserialize, Serialize};

use super::Compiler;
use crate::StepSettings;

#[derive(Debug, Serialize, Deserialize)]
pub struct UserCommand {
    line: CommandLine,
    input: Language,
    output: Language,
}

impl UserCommand {
    /// Without `{out}`, nothing is known of what it writes.
    pub fn new(line: CommandLine, input: Language, output: Language) -> Self {
        let output = if line.mentions("{out}") { output } else { Language::Opaque };
        Self { line, input, output }
    }
}

#[typetag::serde]
impl Compiler for UserCommand {
    fn name(&self) -> &str {
        "cmd"
    }

    fn version(&self, settings: &StepSettings) -> Result<String, String> {
        let line = &self.line;
        line.locate()?;
        Ok(match &settings.version {
            Some(version) => format!("{} ({line})", settings.first_line(version.command(&[]))?),
            None => line.to_string(),
        })
    }

    fn input(&self) -> Language {
        self.input
    }

    fn output(&self) -> Language {
        self.output
    }

    fn command(&self, shader: &Shader, entry: &str, input: &Path, output: &Path) -> Command {
        self.line.command(&[
            ("{in}", input.as_os_str()),
            ("{out}", output.as_os_str()),
            ("{entry}", entry.as_ref()),
            ("{stage}", shader.stage.to_string().as_ref()),
        ])
    }

    fn takes_any_stage(&self) -> bool {
        true
    }

    fn files(&self) -> Vec<PathBuf> {
        self.line.files().collect()
    }

    fn command_line(&self) -> Option<&CommandLine> {
        Some(&self.line)
    }
}
