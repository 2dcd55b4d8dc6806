//! A campaign's counts over time.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Ledger, Part, Total};

/// The most moments that a ledger keeps. Past it, every other one goes.
const MAX_MOMENTS: usize = 256;

/// The counts of a ledger after so many seconds of running.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moment {
    pub(super) seconds: f64,
    pub(super) tests: u64,
    pub(super) findings: u64,
}

/// The counts of a campaign after so many seconds of running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Sample {
    /// Parts are taken to have run side by side.
    pub seconds: f64,
    /// The number of variants.
    pub tests: u64,
    /// The number of confirmed failures.
    pub findings: u64,
    /// The number of buckets.
    pub buckets: u64,
}

impl Ledger {
    /// Notes its counts at this time.
    pub fn mark_time(&mut self) {
        let (total, seconds) = (Total::of([&*self]), self.elapsed.as_secs_f64());
        // The last moment is always the present one, and stays only if it is worth its place.
        if let [.., before, last] = self.history[..]
            && last.seconds - before.seconds < seconds / MAX_MOMENTS as f64
        {
            self.history.pop();
        }
        if self.history.len() >= MAX_MOMENTS {
            self.history = self.history.iter().step_by(2).copied().collect();
        }
        self.history.push(Moment { seconds, tests: total.tests, findings: total.findings() });
        self.first_seen.retain(|signature, _| total.buckets.contains_key(signature));
        for signature in total.buckets.into_keys() {
            self.first_seen.entry(signature).or_insert(seconds);
        }
    }
}

/// The counts of all the `parts` together, from the start.
pub fn history(parts: &[Part]) -> Vec<Sample> {
    let ledgers = || parts.iter().map(|part| &part.ledger);
    let mut first_seen = BTreeMap::new();
    for (signature, &seconds) in ledgers().flat_map(|it| &it.first_seen) {
        first_seen.entry(signature).and_modify(|it| *it = seconds.min(*it)).or_insert(seconds);
    }
    let mut times: Vec<_> = ledgers().flat_map(|it| &it.history).map(|it| it.seconds).collect();
    times.push(0.0);
    // From the end, so that thinning keeps the present.
    times.sort_by(|a, b| b.total_cmp(a));
    let sample = |&seconds: &f64| {
        let buckets = first_seen.values().filter(|&&it| it <= seconds).count() as u64;
        let moments =
            ledgers().filter_map(|it| it.history.iter().rfind(|it| it.seconds <= seconds));
        moments.fold(Sample { seconds, buckets, ..Sample::default() }, |sum, it| Sample {
            tests: sum.tests + it.tests,
            findings: sum.findings + it.findings,
            ..sum
        })
    };
    times.iter().step_by(parts.len().max(1)).map(sample).rev().collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::store::{Count, Identity, Shard};

    #[test]
    fn a_long_history_stays_short_and_shards_add_up() {
        let bucket = Count::Findings("crash in cmd: no".parse().unwrap());
        let mut ledger = Ledger::default();
        for turn in 0..5000 {
            ledger.enter(turn, (turn >= 4000).then(|| (bucket.clone(), 1)).into_iter().collect());
            ledger.elapsed = Duration::from_secs(turn + 1);
            ledger.mark_time();
        }
        assert!((100..=MAX_MOMENTS).contains(&ledger.history.len()), "{}", ledger.history.len());
        let (facts, corpus) = Default::default();
        let part =
            Part { identity: Identity { seed: 0, shard: Shard::WHOLE, facts, corpus }, ledger };
        let samples = history(&[part.clone(), part]);
        let end = Sample { seconds: 5000.0, tests: 10_000, findings: 2000, buckets: 1 };
        assert_eq!((samples[0], samples[samples.len() - 1]), (Sample::default(), end));
        assert!(samples.iter().all(|it| (it.buckets == 1) == (it.seconds > 4000.0)));
    }
}
