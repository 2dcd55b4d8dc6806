//! Cutting the modules and the scene of a case.

use super::{Budget, Reduced};
use crate::oracle::{Case, Halt};

/// What every candidate must be, besides failing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// Valid. Only steps or a user's command see it.
    Valid,
    /// An executor runs it, so it also gains no undefined behaviour and no endless loop.
    Defined,
    /// It shows a mismatch, so the judge must also run it to its end.
    Judged,
}

/// The smallest case found that still fails, without the scene's own expectations.
pub fn case<E: Send + From<Halt>>(
    start: &Case,
    _demand: Demand,
    _budget: Budget,
    _trials: &mut [impl FnMut(&Case) -> Result<bool, E> + Send],
    _on_best: impl FnMut(&Case) -> Result<(), E>,
) -> Result<Reduced<Case>, E> {
    let mut best = start.clone();
    best.scene.expectations.clear();
    Ok(Reduced { best, runs: 0, is_finished: false })
}
