//! A compiler under test, with the name and the settings that the user has given it.

use std::collections::BTreeMap;
use std::fmt;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use isoshade_scene::Language;
use isoshade_tools::CommandLine;
use serde::{Deserialize, Serialize};

use crate::Compiler;
use crate::compiler::{Patterns, UserCommand};

/// The name of the step that `--compiler` gives.
pub const CMD: &str = "cmd";

/// A compiler under test.
#[derive(Clone, Debug)]
pub struct Step {
    /// What it is blamed as, which is its name without the option.
    pub name: String,
    /// The compiler.
    pub compiler: Arc<dyn Compiler>,
    /// What the configuration sets for it.
    pub settings: Arc<StepSettings>,
    /// Whether its name means something only with the configuration.
    pub is_configured: bool,
    /// The compiler's option that its name alone stands for.
    pub(crate) implied_option: Option<String>,
}

/// What the configuration sets for a step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StepSettings {
    /// A command that fails if what the step wrote is not valid.
    pub validate: Option<CommandLine>,
    /// A command that prints the compiler's version.
    pub version: Option<CommandLine>,
    /// What the compiler's failures mean.
    pub patterns: Patterns,
    /// What the step runs under.
    pub conditions: Conditions,
}

/// The environment and the time limit of a step, a driver or a target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conditions {
    /// Variables, over those of isoshade's own process.
    pub environment: BTreeMap<String, String>,
    /// In place of `--timeout`.
    pub time: Option<Duration>,
}

impl Step {
    /// `compiler` under its own name, with no settings.
    pub fn new(compiler: Arc<dyn Compiler>) -> Self {
        let (name, settings) = (compiler.name().to_owned(), Arc::default());
        Self { name, compiler, settings, is_configured: false, implied_option: None }
    }

    /// The step that `--compiler` gives.
    pub fn of_command(line: CommandLine) -> Self {
        Self::new(Arc::new(UserCommand::new(line, Language::Spv, Language::Spv)))
    }

    /// This step with another form of its compiler.
    pub fn with(&self, compiler: Arc<dyn Compiler>) -> Self {
        let mut settings = Arc::clone(&self.settings);
        if compiler.output() != self.compiler.output() {
            // A validator is for the language that it was configured with.
            Arc::make_mut(&mut settings).validate = None;
        }
        Self { compiler, settings, ..self.clone() }
    }

    /// This step with less to do, if that has a name.
    pub fn simpler(&self) -> Option<Self> {
        self.compiler.simpler().filter(|_| self.implied_option.is_none()).map(|it| self.with(it))
    }

    /// The value of `--compiler`, if this step is `cmd`.
    pub fn given_command(&self) -> Option<&CommandLine> {
        self.compiler.command_line().filter(|_| self.name == CMD)
    }
}

impl StepSettings {
    /// The first line that `command` prints under these settings.
    pub(crate) fn first_line(&self, mut command: Command) -> Result<String, String> {
        command.envs(&self.conditions.environment);
        let line = isoshade_tools::quote(&command);
        isoshade_tools::first_line(command).ok_or(format!("`{line}` fails, or prints nothing"))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.compiler.option() {
            option if option == self.implied_option => f.write_str(&self.name),
            option => write!(f, "{}:{}", self.name, option.unwrap_or_default()),
        }
    }
}
