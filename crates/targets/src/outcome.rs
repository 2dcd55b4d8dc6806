//! What happened when a scene was put through a target.

use std::sync::LazyLock;

use isoshade_scene::{Outputs, Scene, ShaderId, Text};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::{Hop, Role};

/// How far a scene came, and what it gave. A hop is named by its index in the route, and the executor
/// by the route's length.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The hops that it was to take.
    pub route: Vec<Hop>,
    /// The scene as it was each time that its shaders were SPIR-V again.
    pub products: Vec<Product>,
    /// Each text that a hop wrote.
    pub texts: Vec<Written>,
    /// What the executor returned, if a device ran the scene.
    pub outputs: Option<Outputs>,
    /// Where and why it went no further.
    pub stop: Option<(usize, Stop)>,
    /// The shader that a hop stopped on.
    pub failing_shader: Option<ShaderId>,
}

/// A scene on its way through a target.
#[derive(Clone, Debug)]
pub struct Product {
    /// The hop that made it.
    pub hop: usize,
    /// The scene.
    pub scene: Scene,
}

/// A shader that a hop has written as text.
#[derive(Clone, Debug)]
pub struct Written {
    /// The hop.
    pub hop: usize,
    /// The shader.
    pub shader: ShaderId,
    /// The text.
    pub text: Text,
}

impl Outcome {
    /// Whether a hop has stopped the scene before the executor.
    pub fn has_stopped_in_hop(&self) -> bool {
        self.stop.as_ref().is_some_and(|(at, _)| *at < self.route.len())
    }

    /// The modules that the next part receives, given those that the first did.
    pub fn latest<'s>(&'s self, scene: &'s Scene) -> &'s Scene {
        let is_passed_on = |it: &&Product| self.route[it.hop].role != Role::Check;
        self.products.iter().rfind(is_passed_on).map_or(scene, |it| &it.scene)
    }

    /// The last hop before `hop` that writes text.
    pub fn writer_before(&self, hop: usize) -> Option<usize> {
        self.route[..hop].iter().rposition(Hop::writes_text)
    }
}

/// Why a compiler or an executor gave no result.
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
    /// It refused what is known to be valid.
    Rejected,
    /// It refused text, and either it or the writer of the text is wrong.
    RefusedText,
    /// It is the reference for its language, and found the text ill-formed.
    InvalidInput,
    /// What it wrote is not a module.
    InvalidOutput,
    /// It took text that it must refuse, for the error that the message names.
    Accepted,
    /// The driver gave up the device.
    DeviceLost,
    /// It lacks something that the scene needs, which the message names.
    Unsupported,
    /// isoshade's own code failed.
    Ours,
    /// The machine failed: a program is gone, or the disk is full.
    Environment,
    /// isoshade was told to stop.
    Stopped,
}

impl Fault {
    /// Whether it has refused what it was given, and named no feature.
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Rejected | Self::RefusedText | Self::InvalidInput)
    }

    /// A stop for this fault. The first line of `message` sums it up.
    pub fn because(self, message: impl Into<String>) -> Stop {
        let log = message.into();
        Stop { fault: self, message: log.lines().next().unwrap_or_default().to_owned(), log }
    }
}

impl Stop {
    /// The stop of work that isoshade was told to end.
    pub fn stopped() -> Self {
        Fault::Stopped.because(isoshade_tools::Excess::Stopped.to_string())
    }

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
