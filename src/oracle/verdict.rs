//! The outcome of one scene on one target.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Signature;
use isoshade_judge::Cause;
use isoshade_scene::{Outputs, ResourceId, Scene, ShaderId};
use isoshade_targets::{Phase, Unavailable};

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
    /// A valid module was refused.
    Rejected,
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
            Self::DeviceLost => "device-lost",
            Self::Flaky => "flaky",
            Self::Undefined => "undefined",
            Self::Unsupported => "unsupported",
        })
    }
}

/// The part of a target that is at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blame {
    /// Which, unless nothing could tell the parts apart.
    pub phase: Option<Phase>,
    /// Its name, which is the same on every machine.
    pub name: String,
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
    pub culprit: Option<ShaderId>,
    /// What the part at fault printed.
    pub log: String,
    /// What a mismatch consists of, where there are outputs to show.
    pub difference: Option<Difference>,
    /// The undefined behaviour that a step has added, if the mismatch consists of that.
    pub added: Option<Cause>,
    /// What a step made, if that is what is wrong. Ids in `detail` are those of its modules.
    pub product: Option<Scene>,
    /// The name and the contents of the file that the part at fault read, if that was text.
    pub source: Option<(String, String)>,
    /// The same for the file that it wrote.
    pub writing: Option<(String, String)>,
    /// What the executor gave, if it came that far.
    pub outputs: Option<Outputs>,
    /// Whether a step left some output less constrained than it found it, which blames nobody.
    pub is_wider: bool,
}

impl Assessment {
    /// The part of the target that is at fault, if one alone is.
    pub fn phase(&self) -> Option<Phase> {
        self.blame.as_ref()?.phase
    }

    /// A verdict with nothing else to it.
    pub fn new(verdict: Verdict, detail: impl Into<String>) -> Self {
        let (detail, log) = (detail.into(), String::new());
        Self {
            verdict,
            detail,
            blame: None,
            culprit: None,
            log,
            difference: None,
            added: None,
            product: None,
            source: None,
            writing: None,
            outputs: None,
            is_wider: false,
        }
    }

    /// Whether `run` fails in the same way. It may have stack frames that this one lacks, and may
    /// come to the same place through other callers.
    pub fn is_repeated_by(&self, run: &Self) -> bool {
        let (own, its) = (Signature::of(self), Signature::of(run));
        run.verdict.is_failure() && own == its
            || self.says_as(run)
                && (own.is_weak() || own.top_frame().is_some_and(|it| Some(it) == its.top_frame()))
    }

    /// The same, as far as can be told without a debugger, which only fresh runs get.
    pub fn is_suggested_by(&self, run: &Self) -> bool {
        self.is_repeated_by(run) || self.says_as(run) && Signature::of(run).is_weak()
    }

    fn says_as(&self, run: &Self) -> bool {
        (run.verdict, &run.blame, &run.detail) == (self.verdict, &self.blame, &self.detail)
    }
}

/// Why there is no verdict.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Halt {
    /// isoshade has caught itself in a mistake, which is never held against a compiler.
    #[error("isoshade failed a check on itself: {0}")]
    SelfCheck(String),
    /// The environment is at fault.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
}

impl From<isoshade_judge::NotEquivalent> for Halt {
    fn from(how: isoshade_judge::NotEquivalent) -> Self {
        Self::SelfCheck(how.0)
    }
}
