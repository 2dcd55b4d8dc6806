//! Sharing time among the targets, and choosing the size of each one's variants.

use std::collections::BTreeMap;
use std::sync::Arc;

use isoshade_choices::Choices;
use isoshade_mutate::generate::Settings;
use isoshade_targets::{Setup, Work};
use serde::{Deserialize, Serialize};

/// A target gets this many times the usual time at most, however many new buckets it has had lately.
const MAX_BONUS: f32 = 3.0;

/// A target whose every test repeats a bucket gets this many times less time.
const AVERSION: f32 = 2.0;

/// Where sizes are compared, each test counts as so many failures for the root of its instructions. A compiler
/// stops at its first fault, so a variant of twice the size is not worth twice as much.
const FAILURES_PER_ROOT: f32 = 1.0 / 1500.0;

/// The worst size is drawn this often, beside the best.
const LEAST_SIZE_ODDS: f32 = 0.125;

/// A device's test that takes more seconds than this is mostly compiling, so further inputs come cheap.
const SLOW_TEST: f32 = 0.02;

/// The number of further sets of inputs on which such a device runs each variant.
const OTHER_INPUTS: u64 = 3;

/// The resolution of odds.
const TICKETS: f32 = (1 << 20) as f32;

/// What some tests have cost and yielded.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cost {
    pub tests: f32,
    pub seconds: f32,
    pub instructions: f32,
    /// Failures that matched no bucket.
    pub unmatched: f32,
    /// Those that did.
    pub repeats: f32,
    /// The buckets that were opened, and are neither known nor described.
    pub new: f32,
}

/// What the tests of each size have lately cost and yielded, by target.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Costs(BTreeMap<usize, [Cost; Settings::SIZES]>);

/// The odds of an epoch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shares {
    targets: Vec<Share>,
    /// What a test is expected to take.
    pub seconds_per_test: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Share {
    tickets: usize,
    sizes: [usize; Settings::SIZES],
    other_inputs: u64,
}

impl Cost {
    fn fields(&mut self) -> [&mut f32; 6] {
        let Self { tests, seconds, instructions, unmatched, repeats, new } = self;
        [tests, seconds, instructions, unmatched, repeats, new]
    }

    fn plus(mut self, mut other: Self) -> Self {
        self.fields().into_iter().zip(other.fields()).for_each(|(own, more)| *own += *more);
        self
    }

    fn seconds_per_test(self) -> Option<f32> {
        (self.tests > 0.0 && self.seconds > 0.0).then(|| self.seconds / self.tests)
    }

    /// Its share of the time, where that of a target with no findings is 1.
    fn worth(self) -> f32 {
        (1.0 + self.new).min(MAX_BONUS) / (1.0 + AVERSION * self.repeats / (self.tests + 4.0))
    }

    fn yield_per_second(self) -> f32 {
        let expected = (self.tests * self.instructions).sqrt() * FAILURES_PER_ROOT;
        (self.unmatched + expected) / self.seconds
    }
}

impl Costs {
    /// Adds to what the tests of `target` have cost, whose bound was halved `size` times.
    pub fn add(&mut self, target: usize, size: usize, cost: Cost) {
        let own = &mut self.0.entry(target).or_default()[size];
        *own = own.plus(cost);
    }

    pub fn fade(&mut self, factor: f32) {
        self.0.values_mut().flatten().flat_map(Cost::fields).for_each(|it| *it *= factor);
    }

    /// What a test of `target` takes, if any has been run.
    pub fn seconds_per_test(&self, target: usize) -> Option<f32> {
        self.total(target).seconds_per_test()
    }

    fn total(&self, target: usize) -> Cost {
        self.0.get(&target).into_iter().flatten().copied().fold(Cost::default(), Cost::plus)
    }

    /// The odds under which each target's time is as its worth, unless no test has been run.
    pub fn shares(&self, targets: &[Arc<Setup>]) -> Option<Shares> {
        let keeps_pipelines = |it: &Arc<Setup>| {
            it.target.executor.takes_driver() && it.target.executor.work() == Work::Running
        };
        self.shares_of(&Vec::from_iter(targets.iter().map(keeps_pipelines)))
    }

    fn shares_of(&self, keeps_pipelines: &[bool]) -> Option<Shares> {
        let totals = Vec::from_iter((0..keeps_pipelines.len()).map(|it| self.total(it)));
        let slowest = totals.iter().filter_map(|it| it.seconds_per_test()).reduce(f32::max)?;
        let seconds = |it: &Cost| it.seconds_per_test().unwrap_or(slowest);
        let rate: f32 = totals.iter().map(|it| it.worth() / seconds(it)).sum();
        let share = |(target, total): (usize, &Cost)| Share {
            tickets: (TICKETS * total.worth() / seconds(total) / rate).ceil() as usize,
            sizes: self.odds_of_sizes(target),
            other_inputs: OTHER_INPUTS
                * u64::from(keeps_pipelines[target] && seconds(total) > SLOW_TEST),
        };
        let worth: f32 = totals.iter().map(|it| it.worth()).sum();
        Some(Shares {
            targets: totals.iter().enumerate().map(share).collect(),
            seconds_per_test: (worth / rate).into(),
        })
    }

    fn odds_of_sizes(&self, target: usize) -> [usize; Settings::SIZES] {
        // One average test is added to each size, so that one which has had few is taken for average.
        let mut average = self.total(target);
        let tests = average.tests;
        average.fields().into_iter().for_each(|it| *it /= tests);
        let own = self.0.get(&target).copied().unwrap_or_default();
        let rates = own.map(|it| it.plus(average).yield_per_second());
        let best = rates.into_iter().fold(0.0, f32::max);
        // `max` passes over the NaN of a target that has had no test.
        rates.map(|it| (TICKETS * (it / best).powi(2).max(LEAST_SIZE_ODDS)) as usize)
    }
}

impl Shares {
    pub fn draw_target(&self, choices: &mut Choices) -> usize {
        draw(self.targets.iter().map(|it| it.tickets), choices)
    }

    /// How often the bound of a variant for `target` is halved.
    pub fn draw_size(&self, target: usize, choices: &mut Choices) -> usize {
        draw(self.targets[target].sizes.into_iter(), choices)
    }

    /// The number of further sets of inputs on which `target` runs each variant.
    pub fn other_inputs(&self, target: usize) -> u64 {
        self.targets[target].other_inputs
    }
}

/// The index of one of `tickets`, each as likely as its number.
fn draw(mut tickets: impl Iterator<Item = usize> + Clone, choices: &mut Choices) -> usize {
    let mut left = choices.below(tickets.clone().sum());
    tickets.position(|own| left.checked_sub(own).map(|rest| left = rest).is_none()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tests(tests: f32, seconds_each: f32) -> Cost {
        Cost {
            tests,
            seconds: tests * seconds_each,
            instructions: tests * 500.0,
            ..Cost::default()
        }
    }

    #[test]
    fn time_is_shared_by_yield_whatever_a_test_costs() {
        let (mut costs, seconds) = (Costs::default(), [0.01, 0.5, 0.1, 0.1]);
        seconds
            .into_iter()
            .enumerate()
            .for_each(|(target, it)| costs.add(target, 0, tests(96.0, it)));
        costs.add(2, 0, Cost { new: 1.0, ..Cost::default() });
        costs.add(3, 0, Cost { repeats: 50.0, ..Cost::default() });
        let (shares, mut spent) = (costs.shares_of(&[true, true, false, false]).unwrap(), [0.0; 4]);
        let mut choices = Choices::seeded("shares", &[]);
        for target in (0..100_000).map(|_| shares.draw_target(&mut choices)) {
            spent[target] += seconds[target];
        }
        let halves = spent.map(|it| (2.0 * it / spent[0]).round());
        assert_eq!(halves, [2.0, 2.0, 4.0, 1.0], "{spent:?}");
        assert_eq!([0, 1, 2].map(|it| shares.other_inputs(it)), [0, OTHER_INPUTS, 0]);
        assert!(Costs::default().shares_of(&[false]).is_none());
    }

    #[test]
    fn the_size_that_yields_the_most_in_a_second_is_drawn_the_most() {
        let mut costs = Costs::default();
        [4.0, 1.0, 1.0, 1.0]
            .into_iter()
            .enumerate()
            .for_each(|(size, it)| costs.add(0, size, tests(100.0, it)));
        costs.add(0, 2, Cost { unmatched: 1.5, ..Cost::default() });
        let odds = costs.odds_of_sizes(0).map(|it| (8.0 * it as f32 / TICKETS).round());
        assert_eq!(odds, [1.0, 2.0, 8.0, 2.0]);
        assert!(costs.odds_of_sizes(1).iter().all(|&it| it > 0));
    }
}
