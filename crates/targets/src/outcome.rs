//! What happened when a scene was put through a target.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::step::{Language, Role, Text};
use isoshade_scene::{Outputs, Scene, ShaderId};

/// How far a scene came, and what it gave.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The scene as it was each time that its shaders were SPIR-V again.
    pub products: Vec<Product>,
    /// Each text that a part of the target was given.
    pub sources: Vec<(Phase, ShaderId, Text)>,
    /// Each text that a step wrote.
    pub writings: Vec<(Phase, ShaderId, Text)>,
    /// What the executor returned, if a device ran the scene.
    pub outputs: Option<Outputs>,
    /// Where and why it went no further.
    pub stop: Option<(Phase, Stop)>,
    /// The shader that a step stopped on.
    pub culprit: Option<ShaderId>,
}

/// A scene on its way through a target.
#[derive(Clone, Debug)]
pub struct Product {
    /// The part that it was made by, or for.
    pub phase: Phase,
    /// How.
    pub role: Role,
    /// The scene.
    pub scene: Scene,
}

impl Outcome {
    /// Whether the part at `phase` has written `language`.
    pub fn writes(&self, phase: Phase, language: Language) -> bool {
        self.writings.iter().any(|(by, _, text)| *by == phase && text.language == language)
    }

    /// Whether a bridge has had a hand in it, which only the judge can vouch for.
    pub fn is_bridged(&self) -> bool {
        self.products.iter().any(|it| it.role.is_bridge())
    }

    /// What the next part receives, given what the first did.
    pub fn latest<'s>(&'s self, scene: &'s Scene) -> &'s Scene {
        self.products.iter().rfind(|it| it.role != Role::Check).map_or(scene, |it| &it.scene)
    }
}

/// A part of a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

impl Stop {
    /// This stop; and if it names a limit, without the ids and places in which that differs from
    /// one shader to the next.
    pub fn generalised(self) -> Self {
        static PARTICULARS: LazyLock<Regex> = LazyLock::new(|| {
            isoshade_tools::pattern(concat!(
                r"(?:Function|Entry point|Expression|Constant|Override|\w+ variable|Type) [^:]* is invalid: ",
                r"|(?:ERROR: )?(?:input\.\w+)?:\d+:(?:\d+:?)? ",
                r"| with \[\d+\].*| ?\[\d+\]| ?%\d+| ?[`'\x22]\w*[\d_]\w*[`'\x22]",
            ))
        });
        if self.fault != Fault::Unsupported {
            return self;
        }
        let message = PARTICULARS.replace_all(&self.message, "").chars().take(200).collect();
        Self { message, ..self }
    }
}
