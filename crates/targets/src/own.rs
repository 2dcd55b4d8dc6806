//! The user's own compilers and drivers, and what they run under.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::step::{Patterns, Tool};
use isoshade_tools::CommandLine;

/// The environment and the time limit of a step, a driver or a target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conditions {
    /// Variables, over those of isoshade's own process.
    pub environment: BTreeMap<String, String>,
    /// In place of `--timeout`.
    pub time: Option<Duration>,
}

/// A step that the configuration or `--compiler` describes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnStep {
    /// As it is written in a target.
    pub name: String,
    /// The compiler.
    pub tool: Tool,
    /// A command that fails if what the step wrote is not valid.
    pub validate: Option<CommandLine>,
    /// A command that prints the compiler's version.
    pub version: Option<CommandLine>,
    /// What its failures mean.
    pub patterns: Patterns,
    /// What it runs under.
    pub conditions: Conditions,
}

impl OwnStep {
    /// A step with no settings.
    pub fn new(name: &str, tool: Tool) -> Self {
        let (patterns, conditions) = Default::default();
        Self { name: name.to_owned(), tool, validate: None, version: None, patterns, conditions }
    }
}

/// A driver that the configuration describes, or that the set-up script has installed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnDriver {
    /// As it is written after `vulkan:`.
    pub name: String,
    /// Its manifest, unless it is one of the system's.
    pub manifest: Option<PathBuf>,
    /// What the adapter has in its name.
    pub adapter: Option<String>,
    /// The build of Dawn that `dawn:` loads.
    pub dawn: Option<PathBuf>,
    /// Whether the set-up script has installed it, and so it runs on the processor.
    pub is_from_kit: bool,
    /// Whether the device keeps accesses within their buffers and images.
    pub has_robust_access: bool,
    /// What it runs under.
    pub conditions: Conditions,
}
