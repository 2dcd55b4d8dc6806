//! What other targets make of a reduced case.

use std::sync::Arc;

use isoshade_targets::Setup;
use serde::Serialize;

use super::{Failure, Investigator, Scrutiny, Tester};
use crate::oracle::Verdict;

/// What another target makes of a case.
#[derive(Clone, Debug, Serialize)]
pub struct Opinion {
    /// The target's name.
    pub target: String,
    /// The versions of its parts.
    pub version: String,
    /// Its verdict.
    pub verdict: Verdict,
    /// What was wrong or lacking.
    pub detail: String,
}

impl Investigator<'_> {
    /// The verdicts of the other targets on the case of `failure`. One that cannot run, does not read its
    /// source or could not show the failure is left out.
    pub(super) fn opinions(&self, failure: &Failure) -> Vec<Opinion> {
        // One driver goes by several names.
        let identity = |Setup { target, versions, .. }: &Setup| {
            let steps = Vec::from_iter(target.steps.iter().map(ToString::to_string));
            (steps, target.executor.name(), Vec::from_iter(versions.values().cloned()))
        };
        let (mut asked, mut opinions) = (vec![identity(&failure.setup)], Vec::new());
        for setup in (self.others)().into_iter().take_while(|_| !(self.is_stopped)()) {
            let setup = setup.for_scene(&failure.case.scene);
            if setup.target.language != failure.setup.target.language
                || failure.is_unseen_on(&setup)
            {
                continue;
            }
            // What holds up one target may reset another's hardware.
            let is_safe =
                setup.hardware().is_none() || !(failure.is_hang() || failure.resets_hardware());
            if !is_safe || asked.contains(&identity(&setup)) {
                continue;
            }
            asked.push(identity(&setup));
            // What was expected without the judge holds for one target alone.
            let run = match setup.hardware() {
                Some(_) => {
                    Self { expected: None, ..*self }.run(&setup, &failure.case, Scrutiny::Full)
                }
                None => Tester::new(Arc::clone(&setup), self.testers.limits).test(
                    &failure.case,
                    None,
                    Scrutiny::Full,
                ),
            };
            opinions.extend(run.ok().map(|run| Opinion {
                target: setup.target.to_string(),
                version: Vec::from_iter(setup.versions.values().cloned()).join("; "),
                verdict: run.verdict,
                detail: run.detail.lines().next().unwrap_or_default().to_owned(),
            }));
        }
        opinions
    }
}
