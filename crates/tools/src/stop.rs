//! Ending all of the process's work early, at a signal or at the end of `--duration`.
//!
//! Whatever may take long asks [`is_due`] at least ten times a second, and gives up with no result.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

const NEVER: u64 = u64::MAX;

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

/// In milliseconds from [`START`].
static DEADLINE: AtomicU64 = AtomicU64::new(NEVER);

/// Has all work end after `delay`, unless it is to end sooner.
pub fn after(delay: Duration) {
    let at = START.elapsed().saturating_add(delay).as_millis();
    DEADLINE.fetch_min(at.try_into().unwrap_or(NEVER), Ordering::Relaxed);
}

/// Whether work must end now.
pub fn is_due() -> bool {
    let deadline = DEADLINE.load(Ordering::Relaxed);
    deadline != NEVER && START.elapsed().as_millis() >= deadline.into()
}
