//! What a campaign's pages say of it beside its counts: when it ran, and what it left out.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Database, Notes};

const RUNS: &str = "runs";
const UNREACHED: &str = "unreached";

/// The name of a note on a reference is this, and then the reference's.
const REMARK: &str = "reference ";

/// One run of `fuzz`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The seconds from the Unix epoch to its start.
    started: f64,
    /// The seconds that the earlier runs have taken.
    pub after: f64,
}

/// Why a reference adds less than it might.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    /// What has become of the reference.
    pub kind: RemarkKind,
    /// In words.
    pub reason: String,
}

/// What has become of a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RemarkKind {
    /// It cannot be read.
    Skipped,
    /// It cannot be transformed.
    OnlyRun,
    /// The judge cannot run it.
    NotJudged,
    /// Its outputs show no change to its arithmetic.
    Blind,
    /// A target fails it, or does not take it.
    Retired,
    /// A target takes it once the triggers of known bugs are rewritten.
    Rewritten,
}

/// The journal of one part of a campaign.
#[derive(Clone, Debug, Default)]
pub struct Journal {
    /// The oldest first. A campaign of format 1 has none.
    pub runs: Vec<Run>,
    /// The kinds and constructs that no test has had which a target took, unless that is not known.
    pub unreached: Option<BTreeSet<String>>,
    /// By the name of the reference, and of the target where the remark is about one.
    pub remarks: BTreeMap<String, Remark>,
}

impl Run {
    /// One that starts now, `after` the earlier ones.
    pub fn starting(after: Duration) -> Self {
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        Self { started, after: after.as_secs_f64() }
    }

    /// When the campaign had run for so many `seconds`, if that was in this run.
    pub fn time_at(self, seconds: f64) -> SystemTime {
        let since = Duration::try_from_secs_f64(self.started + (seconds - self.after).max(0.0));
        SystemTime::UNIX_EPOCH
            .checked_add(since.unwrap_or_default())
            .unwrap_or(SystemTime::UNIX_EPOCH)
    }

    /// When it started.
    pub fn start(self) -> SystemTime {
        self.time_at(self.after)
    }
}

impl Journal {
    /// That of the part `key`. What cannot be read is left out.
    pub fn read(database: &Database, key: &str) -> Self {
        let remark = |(name, text): (String, String)| {
            Some((name.strip_prefix(REMARK)?.to_owned(), serde_json::from_str(&text).ok()?))
        };
        Self {
            runs: database.note(key, RUNS).unwrap_or_default(),
            unreached: database.note(key, UNREACHED),
            remarks: database.notes(key).into_iter().flatten().filter_map(remark).collect(),
        }
    }

    /// The notes that hold it. Each remark is given once, since its note stays.
    pub fn take_notes(&mut self) -> Notes {
        let remarks = std::mem::take(&mut self.remarks).into_iter();
        let remarks = remarks.map(|(name, it)| (format!("{REMARK}{name}"), json!(it)));
        let others = [(RUNS, json!(self.runs)), (UNREACHED, json!(self.unreached))];
        let all = remarks.chain(others.map(|(name, it)| (name.to_owned(), it)));
        all.map(|(name, it)| (name, it.to_string())).collect()
    }

    /// When the part had run for so many `seconds`, if that is known.
    pub fn time_at(&self, seconds: f64) -> Option<SystemTime> {
        self.runs.iter().rfind(|it| it.after <= seconds).map(|it| it.time_at(seconds))
    }
}
