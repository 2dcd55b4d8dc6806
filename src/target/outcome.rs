//! What happened when a scene was put through a target.

use serde::{Deserialize, Serialize};

use crate::scene::{Outputs, Scene, ShaderId};

/// How far a scene came, and what it gave.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The scene as it was after each step that succeeded.
    pub products: Vec<Scene>,
    /// What the executor returned, if a device ran the scene.
    pub outputs: Option<Outputs>,
    /// Where and why it went no further.
    pub stop: Option<(Phase, Stop)>,
    /// The shader that a step stopped on.
    pub culprit: Option<ShaderId>,
}

/// A part of a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The step with this index.
    Step(usize),
    /// The executor.
    Executor,
}

/// Why a step or an executor gave no result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stop {
    /// The kind of reason.
    pub fault: Fault,
    /// The reason, in one line.
    pub message: String,
    /// All that it printed.
    pub log: String,
}

/// The kinds of reason for giving no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// It died, panicked, or outgrew the memory limit.
    Crash,
    /// It outlasted the time limit.
    Hang,
    /// It refused the module.
    Rejected,
    /// What it wrote is not a module.
    InvalidOutput,
    /// The driver gave up the device.
    DeviceLost,
    /// It lacks something that the scene needs.
    Unsupported,
    /// isoshade's own code failed.
    Ours,
    /// The machine failed: a program is gone, or the disk is full.
    Environment,
}

impl Fault {
    /// A stop for this fault. The first line of `message` sums it up.
    pub fn because(self, message: impl Into<String>) -> Stop {
        let log = message.into();
        Stop { fault: self, message: log.lines().next().unwrap_or_default().to_owned(), log }
    }
}

/// A target cannot run at all, through no fault of a shader.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub String);

impl From<std::io::Error> for Unavailable {
    fn from(error: std::io::Error) -> Self {
        Self(error.to_string())
    }
}
