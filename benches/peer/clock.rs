//! The CPU time of this process and of all its descendants that have ended.

use std::time::Duration;

/// The unit of the times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

/// Runs from when it is made.
pub struct Stopwatch(Duration);

impl Stopwatch {
    pub fn start() -> Self {
        Self(now())
    }

    pub fn elapsed(&self) -> Duration {
        now() - self.0
    }
}

fn now() -> Duration {
    let stat = std::fs::read_to_string("/proc/self/stat").expect("this is Linux");
    let (_, after_name) = stat.rsplit_once(") ").expect("the name is in brackets");
    // utime, stime, cutime and cstime
    let ticks = after_name.split(' ').skip(11).take(4).flat_map(str::parse::<u32>);
    TICK * ticks.sum()
}
