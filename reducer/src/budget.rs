//! What a search may spend, and what it gives back.

/// How much a search may run the test.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Budget<'b> {
    /// The most runs that count towards the result.
    pub runs: usize,
    /// For a flaky test: a candidate fails if it does in any of this many runs.
    pub votes: usize,
    /// Asked before each candidate. Once it says yes, the search ends with the best so far.
    pub is_stopped: &'b (dyn Fn() -> bool + Sync),
}

impl<'b> Budget<'b> {
    /// `runs` runs of a test that is not flaky, however long they take.
    pub fn of(runs: usize) -> Self {
        Self { runs, votes: 1, is_stopped: &|| false }
    }

    /// The same for a flaky test, which gets `votes` runs on each candidate.
    #[must_use]
    pub fn with_votes(self, votes: usize) -> Self {
        Self { votes, ..self }
    }

    /// The same, but it ends once `is_stopped` says so.
    #[must_use]
    pub fn until(self, is_stopped: &'b (dyn Fn() -> bool + Sync)) -> Self {
        Self { is_stopped, ..self }
    }

    /// What is left after `runs` runs.
    #[must_use]
    pub fn less(self, runs: usize) -> Self {
        Self { runs: self.runs.saturating_sub(runs), ..self }
    }

    /// Whether there is room for all the votes on another candidate after `spent` runs.
    pub(crate) fn has_room(&self, spent: usize) -> bool {
        self.less(spent).runs >= self.votes.max(1)
    }

    /// Whether any of the votes fails, and how many were taken.
    pub(crate) fn vote<E>(
        &self,
        mut fails: impl FnMut() -> Result<bool, E>,
    ) -> Result<(bool, usize), E> {
        let votes = self.votes.max(1);
        for runs in 1..=votes {
            if fails()? {
                return Ok((true, runs));
            }
        }
        Ok((false, votes))
    }
}

/// The end of a search.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reduced<T> {
    /// The start, or the smallest candidate that failed.
    pub best: T,
    /// The runs of the test that led to it. Parallel attempts that were overtaken do not count.
    pub runs: usize,
    /// Whether nothing was left to try, rather than nothing left of the budget.
    pub is_finished: bool,
}

impl<T> Reduced<T> {
    /// The end of a search that had nothing to try on `start`.
    pub fn unchanged(start: T) -> Self {
        Self { best: start, runs: 0, is_finished: true }
    }

    /// The end of this search and a `later` one together.
    pub fn then<U>(self, later: Reduced<U>) -> Reduced<U> {
        Reduced {
            best: later.best,
            runs: self.runs + later.runs,
            is_finished: self.is_finished && later.is_finished,
        }
    }

    /// The same end, with `best` in another form.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Reduced<U> {
        Reduced { best: convert(self.best), runs: self.runs, is_finished: self.is_finished }
    }
}
