//! Cutting the code that a transformation donates.

use std::marker::PhantomData;

use isoshade_reducer::{Cuts, Problem, reduce};

use super::fitness::validity;
use super::module::{self, Subject};
use super::size::Size;
use super::{Budget, Reduced};
use crate::transform::Transformation;
use isoshade_judge::Profile;
use isoshade_spirv::{Binary, Module};
use isoshade_tools::Validity;

/// `transformation` with as little donated code as still `fails`.
pub fn shrink<E: Send>(
    transformation: &Transformation,
    budget: Budget,
    mut fails: impl FnMut(&Transformation) -> Result<bool, E> + Send,
) -> Result<Reduced<Transformation>, E> {
    let Some(code) = transformation.donation() else {
        return Ok(Reduced::unchanged(transformation.clone()));
    };
    let start = Candidate::new(code, transformation.clone());
    let trial = |candidate: &Candidate| fails(&candidate.transformation);
    let search = Search { original: transformation, error: PhantomData };
    Ok(reduce(&search, start, budget, &mut [trial], |_| Ok(()))?.map(|best| best.transformation))
}

struct Candidate {
    code: Subject,
    transformation: Transformation,
}

impl Candidate {
    fn new(code: Module, transformation: Transformation) -> Self {
        Self { code: Subject::new(code, Profile::default()), transformation }
    }
}

struct Search<'t, E> {
    original: &'t Transformation,
    error: PhantomData<fn() -> E>,
}

impl<E: Send> Problem for Search<'_, E> {
    type Draft = Binary;
    type Candidate = Candidate;
    type Error = E;

    fn cuts<'c>(&'c self, pass: usize, best: &'c Candidate) -> Option<Cuts<'c, Binary>> {
        let pass = module::FOR_DEAD_CODE.iter().chain(module::PASSES).nth(pass)?;
        Some(pass(&best.code).map(|module| Some(module.encode())))
    }

    /// If the validator cannot be run, the code stays as it is.
    fn vet(&self, draft: Binary, best: &Candidate) -> Result<Option<Candidate>, E> {
        let code = draft.decode().ok().filter(|code| {
            Size::of(code) < Size::of(best.code.module())
                && matches!(validity(&module::with_entry_point(code).encode()), Ok(Validity::Valid))
        });
        Ok(code
            .and_then(|code| self.original.with_donation(&code).map(|it| Candidate::new(code, it))))
    }
}
