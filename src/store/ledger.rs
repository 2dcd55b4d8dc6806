//! What a campaign has done and found.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rangemap::RangeSet;
use serde::{Deserialize, Serialize};

use super::history::Moment;
use super::{Stage, Waiting};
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
    /// The instructions in the variants that a target has compiled.
    Instructions(String),
    /// Runs of a compiled variant on further inputs.
    OtherInputs,
    /// Failures that were not looked into, since too many like them were waiting.
    PassedOver,
    /// The findings in a bucket, but for references that are retired and those that wait.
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
    /// Running witnesses, and all that is done about failures that are known or already described.
    Known,
}

impl Activity {
    /// Whether it is a part of making and running tests, and not of looking into failures.
    pub fn is_testing(&self) -> bool {
        matches!(self, Self::Preparing | Self::Generating | Self::Judging | Self::Running(_))
    }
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
    /// The references that a target fails or does not take as they are, each with its bucket if it has one.
    pub retired: BTreeMap<Pairing, Option<Signature>>,
    /// The failures that wait to be reduced, the oldest first.
    pub queue: Vec<Waiting>,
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
    /// The number of failures that wait to be reduced.
    pub waiting: usize,
    /// How long all the runs have taken.
    pub elapsed: Duration,
}

impl Ledger {
    /// Enters a test.
    pub fn enter(&mut self, turn: u64, counts: Counts) {
        self.done.insert(turn..turn + 1);
        self.add(counts);
    }

    /// Enters counts that belong to no test.
    pub fn add(&mut self, counts: Counts) {
        add(&mut self.counts, counts);
    }

    /// Takes a failure out of the queue. It has turned out to be a finding of `bucket`, if any is given.
    pub fn resolve(&mut self, waiting: &Waiting, bucket: Option<&Signature>) {
        self.queue.retain(|it| !it.is_same(waiting));
        let own = &waiting.signature;
        let bucket = match waiting.stage {
            // A finding that does not come back keeps the report that it has.
            Stage::Reported => bucket.or(Some(own)),
            Stage::Unconfirmed => bucket,
            Stage::Sampled => bucket.filter(|it| *it != own),
        };
        let Some(bucket) = bucket else { return };
        let pairing = waiting.reference.clone().map(|(_, name)| (name, waiting.target.clone()));
        match pairing.and_then(|it| self.retired.get_mut(&it)) {
            Some(place @ None) => *place = Some(bucket.clone()),
            _ => self.add([(Count::Findings(bucket.clone()), 1)].into()),
        }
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
            total.waiting += ledger.queue.iter().filter(|it| it.stage != Stage::Sampled).count();
            let reported = ledger.queue.iter().filter(|it| it.stage == Stage::Reported);
            reported.for_each(|it| find(&it.signature, 1));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_finding_is_lost_on_its_way_out_of_the_queue() {
        let [own, found] = ["mismatch in a", "mismatch in a: on OpIAdd"]
            .map(|it| it.parse::<Signature>().unwrap());
        for (stage, bucket, before, after) in [
            (Stage::Reported, Some(&found), 1, Some(&found)),
            (Stage::Reported, None, 1, Some(&own)),
            (Stage::Unconfirmed, Some(&found), 0, Some(&found)),
            (Stage::Unconfirmed, None, 0, None),
            (Stage::Sampled, Some(&own), 0, None),
            (Stage::Sampled, Some(&found), 0, Some(&found)),
        ] {
            let (target, signature) = ("a".to_owned(), own.clone());
            let waiting = Waiting { turn: 1, target, reference: None, stage, signature, seen: 0.0 };
            let mut ledger = Ledger { queue: vec![waiting.clone()], ..Ledger::default() };
            assert_eq!(Total::of([&ledger]).findings(), before);
            ledger.resolve(&waiting, bucket);
            assert_eq!(
                Total::of([&ledger]).buckets,
                after.map(|it| (it.clone(), 1)).into_iter().collect()
            );
        }
    }
}
