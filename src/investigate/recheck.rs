//! Running a stored report again, to learn what has become of its bug.

use std::sync::Arc;

use isoshade_judge::Case;
use isoshade_mutate::transform::Kind;
use isoshade_targets::Setup;
use isoshade_tools::{Program, pattern};
use regex::Captures;
use serde::Serialize;

use super::{Buckets, Cause, Conclusion, Failure, Finding, Goal, Investigator, Scrutiny, Tester};
use crate::logs::{self, Signature};
use crate::oracle::{Assessment, NoVerdict, ONCE_READ_BACK, Verdict};
use crate::store::StoredReport;

/// The runs that a report must pass to be fixed, and those that a flaky one must.
const PASSES: [usize; 2] = [2, 30];

/// What has become of a bug on a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// The report passes, time after time.
    Fixed,
    /// It fails as it did.
    StillFailing,
    /// It fails in another way.
    FailingOtherwise,
    /// The target cannot tell.
    Untested,
}

impl StoredReport {
    /// Its cause, unless it is from before causes were stored and only an experiment can tell.
    pub fn cause(&self) -> Option<Cause> {
        let said =
            Assessment { log: self.log.clone(), ..Assessment::new(self.failure, &self.detail) };
        serde_json::from_value(self.json["cause"].clone()).ok().or_else(|| {
            let is_told =
                self.signature.verdict() == Verdict::Flaky || !Signature::placed(&said).is_weak();
            is_told.then(|| Cause::bare(self.signature.clone()))
        })
    }

    /// The other causes that were counted with it.
    pub fn forms(&self) -> Vec<Cause> {
        let all = self.json["forms"].as_array().into_iter().flatten();
        all.filter_map(|it| serde_json::from_value(it["cause"].clone()).ok()).collect()
    }

    /// The kind of transformation that its recipe ends with, if that was reduced.
    pub fn last_kind(&self) -> Option<Kind> {
        let is_reduced = !self.cut_short && self.json["minimal_is_witness"] != true;
        self.json["transformations"]
            .as_array()
            .filter(|_| is_reduced)?
            .last()?
            .as_str()?
            .parse()
            .ok()
    }

    /// What it means that the report passes, on `setup` or in its front end.
    pub fn on_pass(&self, setup: Option<&Setup>, pass: Assessment) -> (State, Assessment) {
        match blind_spot(self, setup) {
            Some(why) => (State::Untested, Assessment::new(Verdict::Unsupported, why)),
            None => (State::Fixed, pass),
        }
    }
}

impl Investigator<'_> {
    /// Runs `case`, which is the script of `report`, on `setup`.
    pub fn recheck(
        &self,
        report: &StoredReport,
        case: &Case,
        setup: &Arc<Setup>,
    ) -> Result<(State, Assessment), NoVerdict> {
        let run = || Tester::new(Arc::clone(setup), self.testers.limits).test_script(case, false);
        let mut now = run()?;
        for _ in 1..PASSES[usize::from(report.signature.verdict() == Verdict::Flaky)] {
            if now.verdict == Verdict::Pass {
                now = run()?;
            }
        }
        if now.verdict == Verdict::Pass {
            return Ok(report.on_pass(Some(setup), now));
        }
        if !now.verdict.is_failure() {
            return Ok((State::Untested, now));
        }
        let failure = Failure::new(Arc::clone(setup), case.clone(), now.clone());
        let is_same = now.verdict == report.failure && self.is_of(report, &failure)?;
        Ok((if is_same { State::StillFailing } else { State::FailingOtherwise }, now))
    }

    /// Whether `failure`, which has the verdict of `report`, is its bug.
    fn is_of(&self, report: &StoredReport, failure: &Failure) -> Result<bool, NoVerdict> {
        let (now, then) = (&failure.assessment, report.signature.blame().unwrap_or_default());
        if failure.setup.has_any_of(then)
            && now.blamed() != then
            && self.on_simpler_target(failure)?.is_none_or(|it| it.assessment.blamed() != then)
        {
            return Ok(false);
        }
        let trigger = report.cause().filter(Cause::is_by_experiment).and_then(|it| it.trigger);
        // Stack frames differ between builds, so they are left out.
        let symptom = |detail: &str| Signature::of(&Assessment::new(now.verdict, detail));
        let says_the_same = match now.verdict {
            // What a driver leaves in an output may differ from run to run.
            Verdict::Mismatch if trigger.is_some() && failure.failing_step().is_none() => true,
            Verdict::Mismatch => as_bits(&now.detail) == as_bits(&report.detail),
            // The message of a hang has only the limit.
            Verdict::Hang => true,
            _ => symptom(&now.detail) == symptom(&report.detail),
        };
        Ok(says_the_same && trigger.map_or(Ok(true), |it| self.needs(failure, &it))?)
    }

    /// The finding of `case` on `setup` as if it were new; if it fails, and as `report` did.
    pub fn investigate_again(
        &self,
        setup: &Arc<Setup>,
        case: &Case,
        report: Option<&StoredReport>,
    ) -> Result<Option<Finding>, NoVerdict> {
        let run = self.run(setup, case, Scrutiny::Full)?;
        if !report.map_or(run.verdict.is_failure(), |it| it.failure == run.verdict) {
            return Ok(None);
        }
        let alone = Investigator {
            buckets: &Buckets::default(),
            goal: Goal::Report,
            baseline: None,
            tried: None,
            ..*self
        };
        match alone.investigate(
            Failure::new(Arc::clone(setup), case.clone(), run),
            None,
            &mut (),
        )? {
            Conclusion::New(finding) if finding.is_cut_short && (self.is_stopped)() => {
                Err(NoVerdict::Stopped)
            }
            Conclusion::New(finding) => Ok(Some(Finding { is_cut_short: false, ..*finding })),
            _ => Ok(None),
        }
    }
}

/// The detail of a wrong output, whatever its ids and the signedness of its integers.
fn as_bits(detail: &str) -> String {
    let unsigned =
        |it: &Captures| it[0].parse().map_or(it[0].to_owned(), |n: i32| (n as u32).to_string());
    pattern(r"-\d+\b")
        .replace_all(&logs::without_ids(detail.trim_end_matches(ONCE_READ_BACK)), unsigned)
        .into_owned()
}

/// Why a pass on `setup` says nothing of the bug of `report`, if it does not.
fn blind_spot(report: &StoredReport, setup: Option<&Setup>) -> Option<String> {
    let validator = Program::SpirvVal;
    match report.failure {
        Verdict::Mismatch => {
            let target = &setup?.target;
            (!target.executor.work().checks_outputs()).then(|| format!("{target} gives no outputs"))
        }
        Verdict::InvalidOutput => {
            let then = report.json["versions"][validator.name()].as_str()?;
            match validator.version() {
                Err(missing) => Some(missing.to_string()),
                Ok(now) => isoshade_tools::is_older(&now, then).then(|| {
                    format!("the report's validator is {then}, and this one is only {now}")
                }),
            }
        }
        _ => None,
    }
}
