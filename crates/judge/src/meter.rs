//! Holds one judging to `--timeout` and `--memory`, and ends it when all work is to stop.

use std::cell::Cell;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

use super::Refusal;
use isoshade_tools::Limits;

/// The work between two looks at the clock. A unit is about one step of eight lanes, which takes
/// from a few nanoseconds to a few microseconds.
const WORK_PER_POLL: u64 = 4096;

/// The time and the memory that one judging has taken.
#[derive(Debug)]
pub struct Meter {
    /// The limits, and when the judging began by the wall's clock and by the thread's.
    limits: Option<(Limits, Instant, ThreadTime)>,
    unpolled_work: Cell<u64>,
    bytes: Cell<u64>,
}

/// Memory that counts towards the limit until this is dropped.
#[must_use]
pub struct Reserved<'m> {
    meter: &'m Meter,
    bytes: u64,
}

impl Meter {
    /// Starts the clocks.
    pub fn start(limits: Option<Limits>) -> Self {
        Self {
            limits: limits.map(|limits| (limits, Instant::now(), ThreadTime::now())),
            unpolled_work: Cell::new(0),
            bytes: Cell::new(0),
        }
    }

    /// Counts `work`, and says whether it is time to [`Self::poll`].
    #[inline]
    pub fn is_poll_due_after(&self, work: u64) -> bool {
        self.unpolled_work.update(|before| before.saturating_add(work));
        self.unpolled_work.get() >= WORK_PER_POLL
    }

    /// Counts `work`, and now and then polls.
    #[inline]
    pub fn tick(&self, work: u64) -> Result<(), Refusal> {
        if self.is_poll_due_after(work) { self.poll() } else { Ok(()) }
    }

    /// Refuses if all work is to stop, or if the time is up.
    #[cold]
    pub fn poll(&self) -> Result<(), Refusal> {
        self.unpolled_work.set(0);
        if isoshade_tools::stop::is_due() {
            return Err(Refusal::Stopped);
        }
        match self.limits {
            // The wall's clock is far cheaper to read, and never runs slower than the thread's.
            Some((Limits { time, .. }, wall, thread))
                if wall.elapsed() >= time && thread.elapsed() >= time =>
            {
                Err(over_time(time))
            }
            _ => Ok(()),
        }
    }

    /// Refuses unless there is room for `bytes` beside all that is reserved.
    pub fn check_room_for(&self, bytes: usize) -> Result<(), Refusal> {
        match self.limits {
            Some((Limits { memory, .. }, ..))
                if self.bytes.get().saturating_add(bytes as u64) > memory =>
            {
                Err(over_memory(memory))
            }
            _ => Ok(()),
        }
    }

    /// Counts `bytes` that are about to be allocated, or refuses.
    pub fn reserve(&self, bytes: usize) -> Result<Reserved<'_>, Refusal> {
        self.check_room_for(bytes)?;
        self.bytes.update(|before| before + bytes as u64);
        Ok(Reserved { meter: self, bytes: bytes as u64 })
    }
}

impl Drop for Reserved<'_> {
    fn drop(&mut self) {
        self.meter.bytes.update(|before| before - self.bytes);
    }
}

fn over_time(limit: Duration) -> Refusal {
    Refusal::OverLimit(format!("{limit:?} of processor time; `--timeout` raises it"))
}

fn over_memory(limit: u64) -> Refusal {
    Refusal::OverLimit(format!("{} MiB of memory; `--memory` raises it", limit >> 20))
}
