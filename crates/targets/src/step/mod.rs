//! The compilers that a shader passes through before it is run, and the bridges between them.

mod avoid;
mod command;
mod dialect;
mod hop;
mod language;
pub mod naga;
mod passes;
mod route;
mod tool;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(super) use command::TRACING;
pub use command::{Patterns, gist};
pub use hop::{Hop, Made, Role};
pub use language::{Language, Text};
pub use passes::Passes;
pub use tool::Tool;

use super::OwnStep;
use isoshade_tools::CommandLine;

/// A compiler under test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// The built-in naga's reader and validator, and its writer for a language.
    Naga(Language),
    /// The optimiser of SPIRV-Tools.
    SpirvOpt(Passes),
    /// SPIRV-Cross's writer for GLSL.
    SpirvCross,
    /// The user's own.
    Own(Arc<OwnStep>),
}

impl Step {
    /// naga, from SPIR-V to SPIR-V.
    pub const NAGA: Self = Self::Naga(Language::Spv);

    /// What it is blamed as, which is its name without the option: the project that gets the report.
    pub fn name(&self) -> &str {
        match self {
            Self::Naga(_) => "naga",
            Self::SpirvOpt(_) => "spirv-opt",
            Self::SpirvCross => "spirv-cross",
            Self::Own(own) => own.name.split(':').next().unwrap_or_default(),
        }
    }

    /// The list of passes that does what it does, if it is `spirv-opt`.
    pub fn passes(&self) -> Option<Vec<String>> {
        if let Self::SpirvOpt(passes) = self { passes.names() } else { None }
    }

    /// `spirv-opt` with exactly these passes.
    pub fn with_passes(names: Vec<String>) -> Self {
        Self::SpirvOpt(Passes::List(names))
    }

    /// The program or library that does its work.
    pub fn tool(&self) -> Tool {
        match self {
            Self::Naga(to) => Tool::Naga { program: None, from: Language::Spv, to: *to },
            Self::SpirvOpt(passes) => Tool::SpirvOpt(passes.clone()),
            Self::SpirvCross => Tool::SpirvCross(Language::Glsl),
            Self::Own(own) => own.tool.clone(),
        }
    }

    /// Its settings, if it is the user's own.
    pub fn own(&self) -> Option<&Arc<OwnStep>> {
        if let Self::Own(own) = self { Some(own) } else { None }
    }

    /// The value of `--compiler`, if it is `cmd`.
    pub(super) fn compiler(&self) -> Option<&CommandLine> {
        match &self.own()?.tool {
            Tool::Command { line, .. } if self.name() == "cmd" => Some(line),
            _ => None,
        }
    }

    /// Makes its paths hold in any folder.
    pub(super) fn anchor(&mut self) {
        if let Self::Own(own) = self
            && let Tool::Command { line, .. } = &mut Arc::make_mut(own).tool
        {
            *line = line.anchored();
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Naga(Language::Spv) | Self::SpirvCross => f.write_str(self.name()),
            Self::Naga(language) => write!(f, "naga:{}", language.key()),
            Self::SpirvOpt(passes) => write!(f, "spirv-opt{passes}"),
            Self::Own(own) => f.write_str(&own.name),
        }
    }
}
