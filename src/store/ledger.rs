//! What a campaign has done and found.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rangemap::RangeSet;
use serde::{Deserialize, Serialize};

use super::history::Moment;
use crate::logs::Signature;
use crate::oracle::Verdict;

/// Something that is counted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Count {
    /// Variants that got this verdict at first.
    Verdict { target: String, verdict: Verdict },
    /// Variants that a target could not take for this reason.
    Unsupported { target: String, reason: String },
    /// The findings in a bucket, but for references that are retired.
    Findings(Signature),
    /// Findings that were put in their bucket by their likeness to earlier ones.
    Presumed,
    /// Failures that never came back.
    Unconfirmed,
    /// Failures of cases that do not pass on the baseline either.
    OnBaseline,
    /// Runs in which a step left an output less constrained than it found it.
    Widened,
    /// Mistakes of isoshade's own.
    SelfChecks,
    /// Tests that were in flight when the machine went down.
    Suspects,
    /// The microseconds that jobs have spent on this.
    Time(Activity),
}

/// What a job spends its time on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// Reading or synthesising references, and judging them.
    Preparing,
    /// Making variants.
    Generating,
    /// Holding variants against their references.
    Judging,
    /// Running tests on this target.
    Running(String),
    /// Running failures in fresh processes.
    Confirming,
    /// Reducing.
    Reducing,
    /// Blame, other targets' verdicts, and the files of reports.
    Reporting,
}

/// The counts of something.
pub type Counts = BTreeMap<Count, u64>;

/// A reference and a target, by their names.
pub type Pairing = (String, String);

/// What has been done and found. A test enters it whole or not at all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    /// The [turns](super::Shard::test) that are done.
    pub done: RangeSet<u64>,
    /// Their counts.
    pub counts: Counts,
    /// The references whose variants are not tried on a target, each with its bucket if it has one.
    pub retired: BTreeMap<Pairing, Option<Signature>>,
    /// The findings of turns that are not done, each of which has a report that is cut short.
    pub unfinished: BTreeSet<(u64, Signature)>,
    /// How long all the runs have taken.
    pub elapsed: Duration,
    /// How long those have taken that were stopped before their time was up.
    pub interrupted: Duration,
    /// Its counts over time.
    pub history: Vec<Moment>,
    /// The seconds after which each bucket was there.
    pub first_seen: BTreeMap<Signature, f64>,
}

/// The sum of some ledgers.
#[derive(Clone, Debug, Default)]
pub struct Total {
    /// The number of variants.
    pub tests: u64,
    /// Their counts.
    pub counts: Counts,
    /// The number of findings in each bucket.
    pub buckets: BTreeMap<Signature, u64>,
    /// The number of pairs of a reference and a target on which it is retired.
    pub retired: usize,
    /// How long all the runs have taken.
    pub elapsed: Duration,
}

impl Ledger {
    /// Enters a test.
    pub fn enter(&mut self, turn: u64, counts: Counts) {
        self.done.insert(turn..turn + 1);
        self.unfinished.retain(|(its_turn, _)| *its_turn != turn);
        self.add(counts);
    }

    /// Enters counts that belong to no test.
    pub fn add(&mut self, counts: Counts) {
        add(&mut self.counts, counts);
    }
}

impl Total {
    /// The sum of `ledgers`. A reference that each has retired is one finding.
    pub fn of<'l>(ledgers: impl IntoIterator<Item = &'l Ledger>) -> Self {
        let (mut total, mut retired) = (Self::default(), BTreeSet::new());
        let mut find = |signature: &Signature, count| {
            *total.buckets.entry(signature.clone()).or_default() += count;
        };
        for ledger in ledgers {
            total.tests += ledger.done.iter().map(|range| range.end - range.start).sum::<u64>();
            total.elapsed += ledger.elapsed;
            add(&mut total.counts, ledger.counts.clone());
            retired.extend(&ledger.retired);
            ledger.unfinished.iter().for_each(|(_, signature)| find(signature, 1));
        }
        for (what, &count) in &total.counts {
            if let Count::Findings(signature) = what {
                find(signature, count);
            }
        }
        retired.iter().filter_map(|(_, it)| it.as_ref()).for_each(|signature| find(signature, 1));
        Self {
            retired: BTreeSet::from_iter(retired.iter().map(|(pairing, _)| pairing)).len(),
            ..total
        }
    }

    /// One of the counts.
    pub fn count(&self, what: &Count) -> u64 {
        self.counts.get(what).copied().unwrap_or(0)
    }

    /// The number of failures that are in a bucket.
    pub fn findings(&self) -> u64 {
        self.buckets.values().sum()
    }

    /// How often each target has given each verdict.
    pub fn verdicts(&self) -> BTreeMap<&str, BTreeMap<Verdict, u64>> {
        let mut all = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (what, &count) in &self.counts {
            if let Count::Verdict { target, verdict } = what {
                all.entry(&**target).or_default().insert(*verdict, count);
            }
        }
        all
    }
}

fn add(sum: &mut Counts, counts: Counts) {
    counts.into_iter().for_each(|(what, count)| *sum.entry(what).or_default() += count);
}
