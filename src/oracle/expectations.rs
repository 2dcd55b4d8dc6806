//! Holding a scene to its own `EXPECT` lines, as Amber does.

use isoshade_judge::{Allowed, Judgement};
use isoshade_scene::Outputs;
use isoshade_targets::{Outcome, Work};

use super::{Assessment, Oracle, Verdict};

impl Oracle<'_> {
    /// The verdict on the first expectation that the last outputs of the case do not meet. With
    /// `expect_only`, what the judge allows is no excuse.
    pub fn unmet_expectation(&self, outputs: &Outputs, expect_only: bool) -> Option<Assessment> {
        let (case, scene) = (self.case, &self.case.scene);
        let first_failure = |outputs: &Outputs| {
            scene.expectations.iter().find_map(|it| Some((it, it.failure(scene, outputs)?)))
        };
        let judgement = case.standard.as_ref().ok();
        let is_interp = self.setup.target.executor.work() == Work::Judging;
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
            let route = self.setup.target.route().unwrap_or_default();
            Assessment {
                blame: Some(self.whole_target(&Outcome { route, ..Outcome::default() })),
                ..Assessment::new(Verdict::Mismatch, detail)
            }
        })
    }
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
