//! How much other programs slow this one down.

use std::time::{Duration, Instant};

/// How long the clock is watched.
const WATCH: Duration = Duration::from_millis(200);

/// A thread that sees the clock jump by more than this has been waiting for a core.
const JUMP: Duration = Duration::from_micros(500);

/// The largest slowdown that is made up for.
const MOST: u32 = 8;

/// How many times longer than on an idle machine work takes just now, rounded down.
pub fn slowdown() -> u32 {
    let mut last = Instant::now();
    let end = last + WATCH;
    slowdown_by(std::iter::from_fn(|| {
        let before = std::mem::replace(&mut last, Instant::now());
        (before < end).then(|| last - before)
    }))
}

/// The same, from the times between a busy thread's readings of the clock.
fn slowdown_by(steps: impl Iterator<Item = Duration>) -> u32 {
    let (mut all, mut running) = (Duration::ZERO, Duration::ZERO);
    for step in steps {
        all += step;
        if step <= JUMP {
            running += step;
        }
    }
    (all.div_duration_f64(running) as u32).clamp(1, MOST)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_whole_time_over_that_on_a_core_within_bounds() {
        let of = |running: usize, waiting| {
            let steps = std::iter::repeat_n(Duration::from_micros(10), running * 100);
            slowdown_by(steps.chain([Duration::from_millis(waiting)]))
        };
        assert_eq!([of(200, 0), of(190, 10), of(40, 170), of(1, 199), of(0, 200)], [1, 1, 5, 8, 8]);
    }
}
