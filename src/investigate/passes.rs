//! Finding the passes of a step that a failure takes.

use std::sync::Arc;

use isoshade_targets::compiler::Passes;

use super::failure::fails_alike_ignoring_frame;
use super::{Failure, Investigator, Scrutiny, passing_over};
use crate::oracle::{NoVerdict, Verdict};

/// The most lists of passes that are tried.
const PASS_RUNS: usize = 150;

impl Investigator<'_> {
    /// Gives `failure` the fewest passes that it takes, if the step at fault has passes. They take the
    /// place of a list in its target. A preset stays, since it is what users run.
    pub(super) fn isolate_passes(&self, failure: &mut Failure) -> Result<(), NoVerdict> {
        let (None, Some(all)) = (&failure.passes, all_passes(failure)) else { return Ok(()) };
        let mut fewest = self.fewest_passes(failure)?;
        // Only a fresh process tells that a crash has stayed in its place.
        if let Some(found) = fewest.as_ref().filter(|_| failure.symptom().top_frame().is_some())
            && !self.is_repeated_with(failure, found)?
        {
            fewest = self.search_passes(failure, true)?;
        }
        if let Some(fewest) = fewest.as_ref().filter(|it| !all.is_preset && **it != all.names)
            && let Some(fewer) =
                self.confirm_as_steady_on(&with_passes(failure, fewest), failure.case.clone())?
        {
            *failure = fewer;
        }
        failure.passes = fewest;
        Ok(())
    }

    /// A pass may do anything with a module that an earlier one has spoilt. If the passes before the
    /// last of a list have written an invalid module, this is their failure.
    pub(super) fn in_earlier_pass(
        &self,
        failure: &mut Failure,
    ) -> Result<Option<Failure>, NoVerdict> {
        let is_list = |it: &Passes| !it.is_preset && it.names.len() > 1;
        if failure.is_hang() || !all_passes(failure).is_some_and(|it| is_list(&it)) {
            return Ok(None);
        }
        self.isolate_passes(failure)?;
        let Some([earlier @ .., _]) = failure.passes.as_deref().filter(|it| it.len() > 1) else {
            return Ok(None);
        };
        let Failure { setup, case, .. } = with_passes(failure, earlier);
        let run = self.run(&setup, &case, Scrutiny::Full)?;
        let is_theirs =
            run.verdict == Verdict::InvalidOutput && run.blamed() == failure.assessment.blamed();
        Ok(is_theirs.then(|| Failure::new(setup, case, run)))
    }

    /// The shortest list of the passes of the step at fault with which it still fails, if it has passes.
    pub(super) fn fewest_passes(
        &self,
        failure: &Failure,
    ) -> Result<Option<Vec<String>>, NoVerdict> {
        self.search_passes(failure, false)
    }

    /// If the search `is_strict`, a fresh process must show each failure too.
    fn search_passes(
        &self,
        failure: &Failure,
        is_strict: bool,
    ) -> Result<Option<Vec<String>>, NoVerdict> {
        let (Some(Passes { names, .. }), None) = (all_passes(failure), failure.rate()) else {
            return Ok(None);
        };
        if names.len() == 1 {
            return Ok(Some(names));
        }
        let select = |kept: &[usize]| Vec::from_iter(kept.iter().map(|&at| names[at].clone()));
        let fails = |kept: &[usize]| {
            if kept.is_empty() {
                return Ok::<_, NoVerdict>(false);
            }
            let (passes, sought) = (select(kept), &failure.assessment);
            let (setup, limits) =
                (with_passes(failure, &passes).narrowed(), self.hasty_limits(failure));
            let run = self.testers.run(
                &setup,
                limits,
                self.request(&failure.case, Scrutiny::Seeking(sought)),
            );
            Ok(passing_over(run.map(|it| fails_alike_ignoring_frame(sought, &it)))?
                && (!is_strict || self.is_repeated_with(failure, &passes)?))
        };
        if !fails(&Vec::from_iter(0..names.len()))? {
            return Ok(None);
        }
        let needs = vec![Vec::new(); names.len()];
        let kept = isoshade_reducer::minimise(&needs, self.budget(failure, PASS_RUNS), fails)?;
        Ok(kept.is_finished.then(|| select(&kept.best)))
    }

    fn is_repeated_with(&self, failure: &Failure, passes: &[String]) -> Result<bool, NoVerdict> {
        Ok(self.confirm_on(&with_passes(failure, passes), failure.case.clone())?.is_some())
    }
}

/// The passes of the step that shows `failure`, if it has any.
fn all_passes(failure: &Failure) -> Option<Passes> {
    failure.setup.target.steps[failure.failing_step()?].compiler.passes()
}

/// `failure`, with `passes` in the step that shows it.
fn with_passes(failure: &Failure, passes: &[String]) -> Failure {
    let mut steps = failure.setup.target.steps.clone();
    if let Some(step) = failure.failing_step().map(|index| &mut steps[index])
        && let Ok(compiler) = step.compiler.with_option(&passes.join(","))
    {
        *step = step.with(compiler);
    }
    Failure { setup: Arc::new(failure.setup.with_steps(steps)), ..failure.clone() }
}
