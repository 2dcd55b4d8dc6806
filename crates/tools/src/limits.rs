//! `--timeout` and `--memory`.

use std::sync::OnceLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What one piece of work may take: a step, a run, a front end, or the judge on one scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// The time.
    pub time: Duration,
    /// Resident bytes, of a process and all that it started.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(10), memory: 4 << 30 }
    }
}

static INSTALLED: OnceLock<Limits> = OnceLock::new();

impl Limits {
    /// Holds the judge and the front ends of this process to these limits. Only the first call counts.
    pub fn install(self) {
        INSTALLED.get_or_init(|| self);
    }

    /// The limits of this process. A library's user and a unit test have none.
    pub fn installed() -> Option<Self> {
        INSTALLED.get().copied()
    }
}

/// The limits that the user has given. Each kind of work has its own defaults for the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GivenLimits {
    /// `--timeout`.
    pub time: Option<Duration>,
    /// `--memory`, in bytes.
    pub memory: Option<u64>,
}

static GIVEN: OnceLock<GivenLimits> = OnceLock::new();

impl GivenLimits {
    /// Records these as the user's. Only the first call counts.
    pub fn install(self) {
        GIVEN.get_or_init(|| self);
    }

    /// Those of this process.
    pub fn installed() -> Self {
        GIVEN.get().copied().unwrap_or_default()
    }

    /// These, with `defaults` for the ones that were not given.
    pub fn or(self, defaults: Limits) -> Limits {
        let Self { time, memory } = self;
        Limits { time: time.unwrap_or(defaults.time), memory: memory.unwrap_or(defaults.memory) }
    }
}
