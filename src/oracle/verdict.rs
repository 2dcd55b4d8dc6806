//! The outcome of one scene on one target.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use isoshade_judge::Judgement;
use isoshade_scene::{Outputs, ResourceId, Scene, ShaderId, Subgroups};
use isoshade_targets::Part;
use isoshade_tools::Unavailable;

/// The outcome of one scene on one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Nothing was wrong.
    Pass,
    /// An output is not what it must be.
    Mismatch,
    /// A compiler died.
    Crash,
    /// A compiler, or what it made, did not end.
    Hang,
    /// A step wrote an invalid module.
    InvalidOutput,
    /// A valid shader was refused.
    Rejected,
    /// A program was taken that must be refused.
    AcceptedInvalid,
    /// The driver gave up the device.
    DeviceLost,
    /// Fresh runs disagree.
    Flaky,
    /// The scene has undefined behaviour.
    Undefined,
    /// The scene needs something that the target lacks.
    Unsupported,
}

impl Verdict {
    /// Whether it blames a compiler.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Pass | Self::Undefined | Self::Unsupported)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pass => "pass",
            Self::Mismatch => "mismatch",
            Self::Crash => "crash",
            Self::Hang => "hang",
            Self::InvalidOutput => "invalid-output",
            Self::Rejected => "rejected",
            Self::AcceptedInvalid => "accepted-invalid",
            Self::DeviceLost => "device-lost",
            Self::Flaky => "flaky",
            Self::Undefined => "undefined",
            Self::Unsupported => "unsupported",
        })
    }
}

/// The compilers that are at fault.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blame {
    /// Their names, joined by `+` where nothing tells them apart. It is the same on every machine.
    pub name: String,
    /// Their indices in the route. The executor's is the route's length.
    pub hops: Vec<usize>,
    /// The parts of the target that they work for. A front end works for none.
    pub parts: Vec<Part>,
    /// The last part that it takes to show the failure.
    pub seen_at: Option<Part>,
}

/// The first output that is wrong.
#[derive(Clone, Debug)]
pub struct Difference {
    /// Which.
    pub resource: ResourceId,
    /// Contents that would have been right.
    pub expected: Vec<u8>,
    /// The contents that were found.
    pub actual: Vec<u8>,
    /// The offsets of the components that are wrong.
    pub wrong: BTreeSet<usize>,
}

impl Difference {
    /// Where `outputs` are outside what `standard` allows, and the first such place in words.
    pub(super) fn of(standard: &Judgement, outputs: &Outputs) -> Option<(Self, String)> {
        let violation = standard.check(outputs)?;
        let resource = violation.resource;
        let (expected, actual) =
            (standard.witness().remove(&resource)?, outputs.get(&resource)?.clone());
        let wrong = violation.offsets.iter().copied().collect();
        Some((Self { resource, expected, actual, wrong }, violation.to_string()))
    }
}

/// A verdict, and what it rests on.
#[derive(Clone, Debug)]
pub struct Assessment {
    /// The verdict.
    pub verdict: Verdict,
    /// What was wrong or lacking, in one line.
    pub detail: String,
    /// Whose fault a failure is.
    pub blame: Option<Blame>,
    /// The shader that a step failed on, where that is known.
    pub failing_shader: Option<ShaderId>,
    /// What the part at fault printed.
    pub log: String,
    /// What a mismatch consists of, where there are outputs to show.
    pub difference: Option<Difference>,
    /// Whether a compiler has refused what it was given, be it a module or another compiler's text.
    pub is_refusal: bool,
    /// Whether a step has made behaviour or an output undefined, so that no wrong value is certain.
    pub is_undefined: bool,
    /// The most loop iterations of one invocation, where a device has given a wrong output.
    pub loop_iterations: u64,
    /// What a step made, if that is what is wrong. Ids in `detail` are those of its modules.
    pub product: Option<Scene>,
    /// The modules that a failing executor was given, where a step has made them of source text.
    pub received: Option<Scene>,
    /// The name and the contents of the file that the part at fault read, if that was text.
    pub input_text: Option<(String, String)>,
    /// The same for the file that it wrote.
    pub output_text: Option<(String, String)>,
    /// What the executor gave, if it came that far.
    pub outputs: Option<Outputs>,
    /// Whether a step left some output less constrained than it found it, which blames nobody.
    pub is_wider: bool,
    /// How the device forms subgroups, if the case has been judged anew for that.
    pub subgroups: Option<Subgroups>,
}

impl Assessment {
    /// The last part of the target that it takes to show the failure.
    pub fn seen_at(&self) -> Option<Part> {
        self.blame.as_ref()?.seen_at
    }

    /// The name of what is at fault, or nothing.
    pub fn blamed(&self) -> &str {
        self.blame.as_ref().map_or("", |blame| &blame.name)
    }

    /// A verdict with nothing else to it.
    pub fn new(verdict: Verdict, detail: impl Into<String>) -> Self {
        let (detail, log) = (detail.into(), String::new());
        Self {
            verdict,
            detail,
            blame: None,
            failing_shader: None,
            log,
            difference: None,
            is_refusal: false,
            is_undefined: false,
            loop_iterations: 0,
            product: None,
            received: None,
            input_text: None,
            output_text: None,
            outputs: None,
            is_wider: false,
            subgroups: None,
        }
    }
}

/// Why there is no verdict.
#[derive(Clone, Debug, thiserror::Error)]
pub enum NoVerdict {
    /// isoshade has caught itself in a mistake, which is never held against a compiler.
    #[error("isoshade failed a check on itself: {0}")]
    SelfCheck(String),
    /// A signal or the end of `--duration` has stopped the work.
    #[error("isoshade was stopped")]
    Stopped,
    /// The environment is at fault.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
}

impl From<isoshade_judge::NotEquivalent> for NoVerdict {
    fn from(how: isoshade_judge::NotEquivalent) -> Self {
        Self::SelfCheck(how.0)
    }
}
