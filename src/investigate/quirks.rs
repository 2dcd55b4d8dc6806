//! Heeding the quirks whose witnesses still fail on the user's tools.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use isoshade_judge::Case;
use isoshade_scene::Link;
use isoshade_spirv::Avoid;
use isoshade_targets::Part;
use isoshade_targets::quirks::{Candidate, Quirk};
use isoshade_targets::{Outcome, Setup};
use isoshade_tools::Limits;

use super::{Scrutiny, Tester};
use crate::oracle::{self, Assessment, NoVerdict, Verdict};

const MISTYPED: &str = "a fragment shader's input has another type than the vertex shader's output";

impl Tester {
    /// `assessment`, unless the case breaks a rule of Vulkan or the failure is a quirk's doing.
    pub(super) fn excuse(
        &self,
        assessment: Assessment,
        case: &Case,
        outcome: &Outcome,
    ) -> Result<Assessment, NoVerdict> {
        if !assessment.verdict.is_failure() {
            return Ok(assessment);
        }
        if let Some(what) = self.source_excuse(&assessment, case)? {
            return Ok(Assessment::new(Verdict::Unsupported, what));
        }
        let scene = &case.scene;
        // Only a device is given both shaders of a pipeline.
        let is_mistyped = self.setup.target.executor.work().has_device()
            && assessment.seen_at() == Some(Part::Executor)
            && scene.link() == Link::Mistyped;
        let of_link = is_mistyped.then(|| MISTYPED.to_owned());
        if let Some(rule) = scene.modules().find_map(isoshade_spirv::broken_vulkan_rule).or(of_link)
        {
            return Ok(Assessment::new(
                Verdict::Undefined,
                format!("it breaks a rule of Vulkan: {rule}"),
            ));
        }
        let scenes =
            Vec::from_iter([scene].into_iter().chain(outcome.products.iter().map(|it| &it.scene)));
        let quirk = self.active_quirk(|it| oracle::excuses(it, &assessment, &scenes))?;
        Ok(quirk.map_or(assessment, |it| Assessment::new(Verdict::Unsupported, it.reason)))
    }

    /// The first quirk of the target that `fits`, and is on.
    pub(super) fn active_quirk(
        &self,
        fits: impl Fn(&Candidate) -> bool,
    ) -> Result<Option<&'static Quirk>, NoVerdict> {
        for candidate in self.setup.quirks().iter().filter(|it| self.heeds_quirks && fits(it)) {
            if is_on(&self.setup, candidate)? {
                return Ok(Some(candidate.quirk));
            }
        }
        Ok(None)
    }
}

/// What variants must leave out for `setup`.
pub fn avoid(setup: &Setup) -> Avoid {
    setup.avoid(|candidate| is_on(setup, candidate).unwrap_or(true))
}

/// A quirk is off once the part that it is of has passed its witness.
fn is_on(setup: &Setup, candidate: &Candidate) -> Result<bool, NoVerdict> {
    static TRIED: Mutex<BTreeMap<(String, &str), bool>> = Mutex::new(BTreeMap::new());
    if candidate.is_certain {
        return Ok(true);
    }
    let part = setup.only(candidate.part);
    let (key, tried) = ((part.target.to_string(), candidate.quirk.reason), || {
        TRIED.lock().unwrap_or_else(PoisonError::into_inner)
    });
    if let Some(&is_on) = tried().get(&key) {
        return Ok(is_on);
    }
    let limits = Limits::installed().unwrap_or_default();
    let mut tester = Tester { heeds_quirks: false, ..Tester::new(Arc::new(part), limits) };
    let witness = Case::new(candidate.quirk.witness.scene());
    let is_on = tester.test(&witness, None, Scrutiny::Full)?.verdict != Verdict::Pass;
    tried().insert(key, is_on);
    Ok(is_on)
}
