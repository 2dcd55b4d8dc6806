//! Testing a scene that has `EXPECT` lines of its own.

use isoshade_judge::{Case, Cause, Refusal};
use isoshade_scene::Requirement;
use isoshade_targets::Work;

use super::{Scrutiny, Tester};
use crate::oracle::{Assessment, NoVerdict, Oracle, Verdict};

impl Tester {
    /// The verdict on `case`, by the judge and by its expectations.
    ///
    /// With `expect_only`, outputs are held against the expectations alone.
    pub fn test_script(&mut self, case: &Case, expect_only: bool) -> Result<Assessment, NoVerdict> {
        let mut assessment = self.test_outputs(case, expect_only)?;
        if assessment.verdict == Verdict::Undefined && may_be_robust(case) {
            let detail = format!("what robustBufferAccess gives for {}", assessment.detail);
            return Ok(Assessment::new(Verdict::Unsupported, detail));
        }
        let (Verdict::Pass, Some(outputs)) = (assessment.verdict, &assessment.outputs) else {
            return Ok(assessment);
        };
        let setup = &*self.setup.clone();
        let unmet = |case: &Case, outputs: &_| {
            let oracle =
                Oracle { setup, case, expected: None, rules: Default::default(), is_hasty: false };
            oracle.unmet_expectation(outputs, expect_only)
        };
        let failure = match case.scene.with_snapshots().map(|it| it.map(Case::new)) {
            Ok(None) => unmet(case, outputs),
            Ok(Some(case)) => {
                let earlier = self.test_outputs(&case, expect_only)?;
                let (Verdict::Pass, Some(outputs)) = (earlier.verdict, &earlier.outputs) else {
                    // Those outputs are of resources that the caller's scene lacks.
                    return Ok(Assessment { difference: None, outputs: None, ..earlier });
                };
                unmet(&case, outputs)
            }
            Err(what) => Some(Assessment::new(Verdict::Unsupported, what)),
        };
        if let Some(Assessment { verdict, detail, blame, .. }) = failure {
            (assessment.verdict, assessment.detail, assessment.blame) = (verdict, detail, blame);
        }
        Ok(assessment)
    }

    fn test_outputs(&mut self, case: &Case, expect_only: bool) -> Result<Assessment, NoVerdict> {
        if !expect_only || self.setup.target.executor.work() == Work::Judging {
            return self.test(case, None, Scrutiny::Full);
        }
        let standard = Err(Refusal::Unsupported("--expect-only".to_owned()));
        let unjudged = Case { scene: case.scene.clone(), standard };
        let mut assessment = self.test(&unjudged, None, Scrutiny::Full)?;
        if assessment.verdict == Verdict::Pass {
            assessment.detail.clear();
        }
        Ok(assessment)
    }
}

/// Whether the judge has found an access out of bounds in a script that asks for those to be safe.
fn may_be_robust(case: &Case) -> bool {
    let is_beyond = |cause| matches!(cause, Cause::OutOfBounds { .. } | Cause::BeyondBuffer);
    matches!(&case.standard, Err(Refusal::Undefined(how)) if is_beyond(how.cause))
        && case.scene.requirements.contains(&Requirement::Feature("robustBufferAccess".to_owned()))
}
