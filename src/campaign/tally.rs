//! What a campaign has seen so far.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::oracle::Verdict;
use crate::triage::Buckets;

/// The counts of one run.
#[derive(Debug, Default)]
pub struct Tally {
    /// The number of variants.
    pub tests: u64,
    /// By the index of the target: how often variants got each verdict at first.
    pub verdicts: BTreeMap<usize, BTreeMap<Verdict, u64>>,
    /// Failures that a fresh process confirmed.
    pub findings: u64,
    /// Those of the findings that were not reduced, and so are in no bucket.
    pub unreduced: u64,
    /// Failures that never came back.
    pub unconfirmed: u64,
    /// Tests in which a step left an output less constrained than it found it.
    pub widened: u64,
    /// Mistakes of isoshade's own.
    pub self_check_failures: u64,
    /// The number of pairs of a given reference and a target on which variants are not tried.
    pub retired: u64,
    /// Whether the campaign ended because no reference was left to transform.
    pub ran_dry: bool,
    /// The findings, by cause.
    pub buckets: Buckets,
    /// How long the run took.
    pub elapsed: Duration,
}
