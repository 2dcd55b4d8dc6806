//! Trying candidates on several threads, with the outcome that one thread would have had.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::thread;

/// What came of one candidate.
pub struct Attempt<T> {
    /// The candidate, if it fails.
    pub failing: Option<T>,
    /// The runs that it took.
    pub runs: usize,
}

struct Track<I, T, E> {
    candidates: I,
    issued: usize,
    runs: usize,
    is_over: bool,
    attempts: BTreeMap<usize, Result<Attempt<T>, E>>,
}

/// The attempts at a prefix of `candidates`, in order.
///
/// No candidate is begun after one has failed or given an error, nor once `may_go_on` refuses the
/// runs that have ended. So the prefix holds all that a single trial would have attempted.
pub fn race<C, T: Send, E: Send, W: Send>(
    candidates: impl Iterator<Item = C> + Send,
    trials: &mut [W],
    may_go_on: impl Fn(usize) -> bool + Sync,
    attempt: impl Fn(C, &mut W) -> Result<Attempt<T>, E> + Sync,
) -> impl Iterator<Item = Result<Attempt<T>, E>> {
    let attempts = BTreeMap::new();
    let track = Mutex::new(Track { candidates, issued: 0, runs: 0, is_over: false, attempts });
    let lock = || track.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || {
        let mut track = lock();
        track.is_over = track.is_over || !may_go_on(track.runs);
        let candidate = if track.is_over { None } else { track.candidates.next() }?;
        track.issued += 1;
        Some((track.issued, candidate))
    };
    let work = |trial: &mut W| {
        while let Some((place, candidate)) = next() {
            let result = attempt(candidate, trial);
            let mut track = lock();
            track.runs += result.as_ref().map_or(0, |it| it.runs);
            track.is_over |= !matches!(result, Ok(Attempt { failing: None, .. }));
            track.attempts.insert(place, result);
        }
    };
    if let Some((first, others)) = trials.split_first_mut() {
        thread::scope(|scope| {
            for trial in others {
                scope.spawn(|| work(trial));
            }
            work(first);
        });
    }
    track.into_inner().unwrap_or_else(PoisonError::into_inner).attempts.into_values()
}
