//! Holding a running program to its [`Limits`].

use std::fmt;
use std::time::{Duration, Instant};

use crate::system::{Family, Usage};
use crate::{Limits, stop};

/// The longest time between two looks at a program.
const INTERVAL: Duration = Duration::from_millis(100);

/// A program that only trickles along is ended after this many times its limit on the wall's clock.
const WALL_FACTOR: u32 = 30;

/// Why a program must be ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excess {
    /// It has used up this time.
    Time(Duration),
    /// It has more than these bytes.
    Memory(u64),
    /// All work must [`stop`].
    Stopped,
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Time(limit) => {
                write!(f, "it did not end within {}", humantime::format_duration(limit))
            }
            Self::Memory(limit) => write!(f, "it took more than {} MiB of memory", limit >> 20),
            Self::Stopped => f.write_str("isoshade was stopped"),
        }
    }
}

/// The account of one piece of a program's work.
///
/// Time counts while the program computes and while it sleeps, but not while it waits for a core.
/// So a busy machine makes no hang, and neither does a driver that computes on many cores.
#[derive(Debug)]
pub struct Watch {
    limits: Limits,
    charged: Duration,
    waited: Duration,
    last_look: Instant,
    last_cpu: Option<Duration>,
}

impl Watch {
    /// Starts the account.
    pub fn start(limits: Limits) -> Self {
        let (charged, waited) = Default::default();
        Self { limits, charged, waited, last_look: Instant::now(), last_cpu: None }
    }

    /// How long to wait for the program before the next [`Self::look`].
    pub fn interval(&self) -> Duration {
        INTERVAL.min(self.limits.time / 4)
    }

    /// Says why `family` must be ended, if it must.
    pub fn look(&mut self, family: &Family) -> Option<Excess> {
        if stop::is_due() {
            return Some(Excess::Stopped);
        }
        let wall = std::mem::replace(&mut self.last_look, Instant::now()).elapsed();
        self.enter(wall, family.usage())
    }

    fn enter(&mut self, wall: Duration, usage: Usage) -> Option<Excess> {
        // A machine that was suspended must not wake up to a hang.
        let wall = wall.min(2 * INTERVAL);
        self.waited += wall;
        self.charged += match self.last_cpu.replace(usage.cpu) {
            Some(before) if usage.is_runnable || usage.cpu > before => {
                usage.cpu.saturating_sub(before).min(wall)
            }
            Some(_) => wall,
            None => Duration::ZERO,
        };
        let Limits { time, memory } = self.limits;
        if usage.resident > memory {
            return Some(Excess::Memory(memory));
        }
        (self.charged >= time || self.waited >= time.saturating_mul(WALL_FACTOR))
            .then_some(Excess::Time(time))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The number of looks after which a program that gets `cpu` milliseconds in each is ended.
    fn looks(cpu: u64, is_runnable: bool) -> u64 {
        let mut watch = Watch::start(Limits { time: 10 * INTERVAL, memory: 1 });
        let usage =
            |at: u64| Usage { cpu: Duration::from_millis(at * cpu), resident: 0, is_runnable };
        (1..).find(|&at| watch.enter(INTERVAL, usage(at)).is_some()).unwrap()
    }

    #[test]
    fn computing_and_sleeping_count_and_waiting_for_a_core_does_not() {
        assert_eq!(looks(100, true), 11, "a core of its own");
        assert_eq!(looks(1600, true), 11, "sixteen cores");
        assert_eq!(looks(10, true), 101, "a tenth of a core");
        assert_eq!(looks(0, false), 11, "asleep");
        assert_eq!(looks(1, false), 300, "trickling");
    }
}
