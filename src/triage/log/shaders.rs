//! Giving a shader the bucket that a campaign would give it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Apart, Member, Pile};
use crate::oracle::{Case, Halt, Signature, Validation, Verdict};
use crate::triage::{Failure, Lab, Seat};
use isoshade_targets::Setup;

/// Runs shaders on each of some targets.
pub struct Sorter<'s> {
    lab: &'s Lab<'s>,
    seats: Vec<(Arc<Setup>, Seat)>,
    /// The runs and the jobs that one reduction gets.
    budget: (usize, usize),
}

impl<'s> Sorter<'s> {
    /// A failure that says nothing of its cause is reduced within `budget`.
    pub fn new(lab: &'s Lab<'s>, targets: Vec<Arc<Setup>>, budget: (usize, usize)) -> Self {
        let seats = targets.into_iter().map(|it| (Arc::clone(&it), lab.machine.seat(it)));
        Self { lab, seats: seats.collect(), budget }
    }

    /// Puts `case` in the bucket of each way in which it fails, or else apart.
    pub fn sort(&mut self, name: &str, case: &Case, pile: &mut Pile) -> Result<(), Halt> {
        let (mut signatures, mut apart) = (BTreeSet::new(), BTreeSet::new());
        for (setup, seat) in &mut self.seats {
            let assessment = self.lab.run(seat, case, Validation::Always)?;
            if assessment.verdict.is_failure() {
                let failure = Failure::new(Arc::clone(setup), case.clone(), assessment);
                signatures.extend(bucket(self.lab, failure, self.budget)?);
                apart.insert(Apart::Unconfirmed);
            } else if assessment.verdict == Verdict::Pass {
                apart.insert(Apart::Passing);
            }
        }
        if signatures.is_empty() {
            pile.set_apart(apart.pop_first().unwrap_or(Apart::NotRun), name.to_owned());
        }
        for signature in signatures {
            pile.add(signature, Member { name: name.to_owned(), shader: None, count: 1 });
        }
        Ok(())
    }
}

/// There is none if the failure does not come back.
fn bucket(
    lab: &Lab,
    mut failure: Failure,
    budget @ (runs, _): (usize, usize),
) -> Result<Option<Signature>, Halt> {
    lab.confirm(&mut failure)?;
    lab.measure(&mut failure)?;
    Ok(match failure.is_mute() {
        _ if !failure.is_confirmed() => None,
        true if runs == 0 => Some(failure.symptom()),
        true => {
            let minimal = lab.minimise(&failure, budget, |_| Ok(()))?;
            Some(minimal.best.bucket(minimal.is_finished))
        }
        false => Some(failure.bucket(false)),
    })
}
