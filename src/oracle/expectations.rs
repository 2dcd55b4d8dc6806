//! Holding a scene to its own `EXPECT` lines, as Amber does.

use super::{Assessment, Case, Examiner, Halt, Validation, Verdict};
use crate::scene::{Outputs, Scene};
use crate::target::Executor;

impl Examiner {
    /// The verdict on `case`, by the judge and by its expectations.
    ///
    /// With `expect_only`, outputs are held against the expectations alone.
    pub fn examine_script(&mut self, case: &Case, expect_only: bool) -> Result<Assessment, Halt> {
        let mut assessment = self.examine_outputs(case, expect_only)?;
        let scene = &case.scene;
        for due in scene.expectations.chunk_by(|a, b| a.after == b.after) {
            let (Verdict::Pass, Some(last_outputs)) = (assessment.verdict, &assessment.outputs)
            else {
                break;
            };
            let (earlier_case, earlier_outputs);
            let (case, outputs) = if due[0].after == scene.commands.len() {
                (case, last_outputs)
            } else {
                // Executors return only the final state, so an earlier one takes a shorter scene.
                let commands = scene.commands[..due[0].after].to_vec();
                earlier_case = Case::new(Scene { commands, ..scene.clone() });
                let earlier = self.examine_outputs(&earlier_case, expect_only)?;
                if earlier.verdict != Verdict::Pass {
                    return Ok(earlier);
                }
                earlier_outputs = earlier.outputs.unwrap_or_else(Outputs::new);
                (&earlier_case, &earlier_outputs)
            };
            let Some((failed, detail)) =
                due.iter().find_map(|it| Some((it, it.failure(scene, outputs)?)))
            else {
                continue;
            };
            // The judge's outputs are one of those allowed, which may not be the one expected.
            if self.setup.target.executor == Executor::Interp && !case.is_exact(failed.resource) {
                assessment.verdict = Verdict::Unsupported;
                assessment.detail = format!("an expectation on outputs that may vary: {detail}");
            } else if case.standard.is_ok() && !expect_only {
                assessment.verdict = Verdict::Mismatch;
                assessment.detail = format!("{detail}; the specifications allow that output");
            } else {
                (assessment.verdict, assessment.detail) = (Verdict::Mismatch, detail);
                assessment.blame = Some(self.blame(None));
            }
        }
        Ok(assessment)
    }

    fn examine_outputs(&mut self, case: &Case, expect_only: bool) -> Result<Assessment, Halt> {
        if expect_only && self.setup.target.executor != Executor::Interp {
            let standard = Err(crate::interp::Refusal::Unsupported("--expect-only".to_owned()));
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
