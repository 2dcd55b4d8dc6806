//! Buckets: which findings share a cause, and which are worth reducing.

mod known;

use std::collections::BTreeMap;

pub use known::{Known, KnownBug};

use crate::oracle::{Signature, Verdict};
use crate::transform::Transformation;

/// After this many reductions in a row that find no new bucket, half as many findings are reduced.
const PATIENCE: u32 = 6;

/// The most reports of synthesised references that one compiler gets wrong. Nothing tells their
/// causes apart, and there is no end of them.
const MAX_SYNTHESISED: u32 = 5;

/// Findings with one signature.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bucket {
    /// How many there have been in this run.
    pub findings: u64,
    /// Whether the first of them was made into the report, and not some earlier run's.
    pub is_new: bool,
}

/// The buckets of a run.
#[derive(Debug, Default)]
pub struct Buckets {
    buckets: BTreeMap<Signature, Bucket>,
    /// For each signature that only reduction can complete: how that has been going.
    yields: BTreeMap<Signature, Yield>,
}

#[derive(Debug, Default)]
struct Yield {
    findings: u64,
    fruitless: u32,
    synthesised: u32,
}

/// Whether a failure's bucket is known only once it is reduced: a wrong output has no message.
pub fn needs_reduction(signature: &Signature) -> bool {
    signature.verdict() == Verdict::Mismatch
}

/// The signature of a wrong output's bucket, given the transformations that a finished reduction
/// has left.
///
/// They are told apart by the last of these, since the others mostly serve it; or, where there are
/// none, by the reference that fails alone.
pub fn bucket_of(
    signature: &Signature,
    reference: &str,
    left: Option<&[Transformation]>,
) -> Signature {
    signature.caused_by(match left {
        Some([.., last]) => format!("after {}", last.kind()),
        Some([]) => format!("on {reference}"),
        None => "not reduced".to_owned(),
    })
}

impl Buckets {
    /// Whether a finding has had this signature.
    pub fn has(&self, signature: &Signature) -> bool {
        self.buckets.contains_key(signature)
    }

    /// Counts a finding, and says whether it opens a bucket that needs a report.
    /// `is_reported` is whether an earlier run has written one.
    pub fn add(&mut self, signature: &Signature, is_reported: bool) -> bool {
        let bucket = self.buckets.entry(signature.clone()).or_default();
        bucket.findings += 1;
        let needs_report = bucket.findings == 1 && !is_reported;
        bucket.is_new |= needs_report;
        needs_report
    }

    /// Whether the next finding with this incomplete signature should be reduced.
    pub fn is_worth_reducing(&mut self, signature: &Signature) -> bool {
        let so_far = self.yields.entry(signature.clone()).or_default();
        so_far.findings += 1;
        so_far.findings.is_multiple_of(1 << (so_far.fruitless / PATIENCE).min(8))
    }

    /// Whether the next synthesised reference with this incomplete signature should be reported.
    pub fn has_room_for_synthesised(&mut self, signature: &Signature) -> bool {
        let so_far = self.yields.entry(signature.clone()).or_default();
        so_far.synthesised = so_far.synthesised.saturating_add(1);
        so_far.synthesised <= MAX_SYNTHESISED
    }

    /// Notes whether reducing a finding with this incomplete signature led to a new bucket.
    pub fn note_reduction(&mut self, signature: &Signature, was_fruitful: bool) {
        let so_far = self.yields.entry(signature.clone()).or_default();
        so_far.fruitless = if was_fruitful { 0 } else { so_far.fruitless + 1 };
    }

    /// The buckets, by signature.
    pub fn all(&self) -> &BTreeMap<Signature, Bucket> {
        &self.buckets
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::Assessment;

    #[test]
    fn fruitless_reductions_become_rare_and_a_new_bucket_restores_them() {
        let signature = Signature::of(&Assessment::new(Verdict::Mismatch, ""));
        let mut buckets = Buckets::default();
        let mut reduced = 0;
        for _ in 0..1000 {
            if buckets.is_worth_reducing(&signature) {
                reduced += 1;
                buckets.note_reduction(&signature, false);
            }
        }
        assert!((30..50).contains(&reduced), "{reduced}");
        buckets.note_reduction(&signature, true);
        assert!(buckets.is_worth_reducing(&signature));
    }

    #[test]
    fn only_the_first_finding_of_a_bucket_is_reported() {
        let [a, b] = ["a", "b"].map(|cause| Signature::of(&Assessment::new(Verdict::Crash, cause)));
        let mut buckets = Buckets::default();
        let needs_report =
            [(&a, false), (&a, false), (&b, true)].map(|(it, old)| buckets.add(it, old));
        assert_eq!(needs_report, [true, false, false]);
    }
}
