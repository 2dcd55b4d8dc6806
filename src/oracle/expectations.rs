//! Holding a scene to its own `EXPECT` lines, as Amber does.

use super::{Assessment, Case, Examiner, Halt, Validation, Verdict};
use isoshade_judge::{Allowed, Cause, Judgement, Refusal};
use isoshade_scene::{Outputs, Requirement};
use isoshade_targets::Executor;

impl Examiner {
    /// The verdict on `case`, by the judge and by its expectations.
    ///
    /// With `expect_only`, outputs are held against the expectations alone.
    pub fn examine_script(&mut self, case: &Case, expect_only: bool) -> Result<Assessment, Halt> {
        let mut assessment = self.examine_outputs(case, expect_only)?;
        if assessment.verdict == Verdict::Undefined && may_be_robust(case) {
            let detail = format!("what robustBufferAccess gives for {}", assessment.detail);
            return Ok(Assessment::new(Verdict::Unsupported, detail));
        }
        let (Verdict::Pass, Some(outputs)) = (assessment.verdict, &assessment.outputs) else {
            return Ok(assessment);
        };
        let failure = match case.scene.with_snapshots() {
            Ok(None) => self.failure(case, outputs, expect_only),
            Ok(Some(scene)) => {
                let case = Case::new(scene);
                let earlier = self.examine_outputs(&case, expect_only)?;
                let (Verdict::Pass, Some(outputs)) = (earlier.verdict, &earlier.outputs) else {
                    // Those are of resources that the caller's scene lacks.
                    return Ok(Assessment { difference: None, outputs: None, ..earlier });
                };
                self.failure(&case, outputs, expect_only)
            }
            Err(what) => Some(Assessment::new(Verdict::Unsupported, what)),
        };
        if let Some(Assessment { verdict, detail, blame, .. }) = failure {
            (assessment.verdict, assessment.detail, assessment.blame) = (verdict, detail, blame);
        }
        Ok(assessment)
    }

    /// The verdict on the first expectation that the last outputs of `case` do not meet.
    fn failure(&self, case: &Case, outputs: &Outputs, expect_only: bool) -> Option<Assessment> {
        let scene = &case.scene;
        let first_failure = |outputs: &Outputs| {
            scene.expectations.iter().find_map(|it| Some((it, it.failure(scene, outputs)?)))
        };
        let judgement = case.standard.as_ref().ok();
        let is_interp = self.setup.target.executor == Executor::Interp;
        // The judge's outputs are one of those allowed. Neither a pass nor a failure may rest on its choice.
        let (failed, detail) = first_failure(outputs)
            .or_else(|| first_failure(&otherwise(judgement.filter(|_| is_interp)?, outputs)))?;
        Some(if is_interp && !failed.resources().all(|id| case.is_exact(id)) {
            Assessment::new(
                Verdict::Unsupported,
                format!("an expectation on outputs that may vary: {detail}"),
            )
        } else if judgement.is_some() && !expect_only {
            Assessment::new(
                Verdict::Mismatch,
                format!("{detail}; the specifications allow that output"),
            )
        } else {
            Assessment {
                blame: Some(self.blame(None)),
                ..Assessment::new(Verdict::Mismatch, detail)
            }
        })
    }

    fn examine_outputs(&mut self, case: &Case, expect_only: bool) -> Result<Assessment, Halt> {
        if expect_only && self.setup.target.executor != Executor::Interp {
            let standard = Err(isoshade_judge::Refusal::Unsupported("--expect-only".to_owned()));
            let mut assessment = self.examine(
                &Case { scene: case.scene.clone(), standard },
                None,
                Validation::Always,
            )?;
            if assessment.verdict == Verdict::Pass {
                assessment.detail.clear();
            }
            return Ok(assessment);
        }
        self.examine(case, None, Validation::Always)
    }
}

/// Whether the judge has found an access out of bounds in a script that asks for those to be safe.
fn may_be_robust(case: &Case) -> bool {
    let is_beyond = |cause| matches!(cause, Cause::OutOfBounds { .. } | Cause::BeyondBuffer);
    matches!(&case.standard, Err(Refusal::Undefined(how)) if is_beyond(how.cause))
        && case.scene.requirements.contains(&Requirement::Feature("robustBufferAccess".to_owned()))
}

/// `outputs` with other bytes, and in each resource different ones, wherever anything is allowed.
fn otherwise(judgement: &Judgement, outputs: &Outputs) -> Outputs {
    let mut outputs = outputs.clone();
    for (&id, data) in &mut outputs {
        for (offset, channel, allowed) in judgement.components(id) {
            if matches!(allowed, Allowed::Unconstrained | Allowed::Undefined) {
                data[offset..][..channel.bytes()].fill(0x41 + (id.0 % 0x3e) as u8);
            }
        }
    }
    outputs
}
