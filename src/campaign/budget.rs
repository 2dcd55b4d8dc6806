//! The share of a run's time that goes to looking into failures.

use std::time::Duration;

use crate::store::Activity;

/// For each second of testing, so many may go to failures. That is about a quarter of all the time.
const SHARE: f64 = 0.35;

/// The seconds that may go to them beyond that, so that a short campaign still reduces its findings.
const ALLOWANCE: f64 = 30.0;

/// Even then they get no more than testing does, but for these seconds.
const HEAD_START: f64 = 2.0;

/// For each second of testing, reduction gets at least so many, however costly the failures that repeat.
const LEAST_SHARE: f64 = 0.1;

/// The part of that share and allowance which may go to failures before they wait.
const FIRST_LOOK: f64 = 0.4;

/// For each second of testing, so many may go to known bugs before no more of their matches are reduced.
const KNOWN_SHARE: f64 = 0.05;

/// The seconds that this run's jobs have spent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    testing: f64,
    /// On anything else.
    investigating: f64,
    reducing: f64,
    known: f64,
}

impl Budget {
    pub fn spend(&mut self, activity: &Activity, time: Duration) {
        let seconds = time.as_secs_f64();
        *if activity.is_testing() { &mut self.testing } else { &mut self.investigating } += seconds;
        match activity {
            Activity::Reducing => self.reducing += seconds,
            Activity::Known => self.known += seconds,
            _ => {}
        }
    }

    /// Whether it is reduction's turn.
    pub fn may_reduce(self) -> bool {
        let allowed = (SHARE * self.testing + ALLOWANCE).min(self.testing + HEAD_START);
        self.investigating < allowed || self.reducing < LEAST_SHARE * self.testing
    }

    /// Whether a failure may have experiments and a fresh process before it waits.
    pub fn may_look(self) -> bool {
        self.investigating - self.reducing < FIRST_LOOK * (SHARE * self.testing + ALLOWANCE)
    }

    /// Whether a match of a bucket may be reduced.
    pub fn may_sample(self) -> bool {
        self.known < KNOWN_SHARE * self.testing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The percentages of testing and of reducing in a run whose queue is never empty.
    fn shares(seconds: u32, confirming_per_test: f64) -> [u32; 2] {
        let (mut budget, step) = (Budget::default(), Duration::from_millis(10));
        while budget.testing + budget.investigating < seconds.into() {
            if budget.may_reduce() {
                budget.spend(&Activity::Reducing, step);
            } else {
                budget.spend(&Activity::Generating, step);
                budget.spend(&Activity::Confirming, step.mul_f64(confirming_per_test));
            }
        }
        [budget.testing, budget.reducing].map(|it| (100.0 * it / f64::from(seconds)).round() as u32)
    }

    #[test]
    fn neither_testing_nor_reduction_starves() {
        assert_eq!(shares(3600, 0.0), [73, 27]);
        assert_eq!(shares(3600, 0.1), [73, 19]);
        assert_eq!(shares(3600, 0.9), [50, 5]);
        assert_eq!(shares(20, 0.0), [45, 55]);
    }
}
