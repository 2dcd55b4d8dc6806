//! Holding an executor to what it was given.

use isoshade_judge::Refusal;
use isoshade_targets::{Fault, Outcome, Role, Stop, Work};

use super::products::Standards;
use super::{Assessment, Difference, NoVerdict, Oracle, Verdict, tolerance};

impl Oracle<'_> {
    /// The verdict once the executor has run, where the steps have left it open.
    pub fn after_run(
        &self,
        standards: Option<&Standards>,
        outcome: &Outcome,
    ) -> Result<Assessment, NoVerdict> {
        let assessment = match (standards, &self.case.standard, &outcome.stop) {
            (_, Err(refusal), Some((_, stop)))
                if let Some(doubt) = self.doubt(refusal, stop.fault) =>
            {
                Assessment::new(Verdict::Unsupported, format!("{doubt}, and {refusal}"))
            }
            (_, Ok(judgement), Some((_, Stop { fault: Fault::Hang | Fault::DeviceLost, .. })))
                if !judgement.surely_ends()
                    && self.setup.target.executor.work() == Work::Running =>
            {
                let what =
                    "it does not end on the device, and has a loop whose end is too close to call";
                Assessment::new(Verdict::Unsupported, what)
            }
            (.., Some((at, stop))) => self.stopped(outcome, *at, stop)?,
            (Some(standards), ..) => self.judged(standards, outcome),
            (_, Err(refusal), _) if self.setup.target.executor.work() != Work::Nothing => {
                self.compared(refusal, outcome)
            }
            _ => Assessment::new(Verdict::Pass, ""),
        };
        let outputs = assessment.outputs.or_else(|| outcome.outputs.clone());
        Ok(Assessment { outputs, ..assessment })
    }

    /// Why an executor's `fault` may be the doing of a scene that the judge cannot run.
    fn doubt(&self, refusal: &Refusal, fault: Fault) -> Option<&'static str> {
        match fault {
            Fault::Hang if self.expected.is_none() => Some("it does not end on the device"),
            Fault::Crash if !self.setup.target.driver.has_robust_access() => {
                Some("no robust access")
            }
            Fault::Unsupported | Fault::Ours | Fault::Environment | Fault::Stopped => None,
            _ => matches!(refusal, Refusal::Misfit(_)).then_some("the device fails"),
        }
    }

    /// The executor is blamed only for an output that is wrong for what it received. One that is wrong
    /// only for what went in is held against the steps that left room for it.
    fn judged(&self, standards: &Standards, outcome: &Outcome) -> Assessment {
        let Standards { input, read_back, wideners, unjudged, .. } = standards;
        let pass =
            Assessment { is_wider: !wideners.is_empty(), ..Assessment::new(Verdict::Pass, "") };
        let Some(outputs) = &outcome.outputs else {
            let is_judging = self.setup.target.executor.work() == Work::Judging;
            return Assessment {
                outputs: is_judging.then(|| standards.passed_on().witness()),
                ..pass
            };
        };
        let end = outcome.route.len();
        let writer =
            outcome.writer_before(end).filter(|_| self.setup.target.executor.is_reference());
        let last = writer.unwrap_or(end);
        let is_allowed_by_text =
            || read_back.as_ref().is_some_and(|it| it.check(outputs).is_none());
        let ((difference, detail), culprits) = match Difference::of(standards.passed_on(), outputs)
        {
            Some(wrong) if !wideners.is_empty() && is_allowed_by_text() => {
                (wrong, wideners.clone())
            }
            Some(wrong) => (wrong, [&unjudged[..], &[last]].concat()),
            None if wideners.is_empty() => return pass,
            None => match Difference::of(input, outputs) {
                Some(wrong) => (wrong, wideners.clone()),
                None => return pass,
            },
        };
        let is_executors = culprits.contains(&last);
        Assessment {
            blame: Some(self.blame(outcome, &culprits, end)),
            difference: Some(difference),
            product: outcome.products.last().filter(|_| !is_executors).map(|it| it.scene.clone()),
            loop_iterations: match standards.passed_on() {
                judgement if judgement.surely_ends() => judgement.max_loop_iterations(),
                _ => u64::MAX,
            },
            ..Assessment::new(Verdict::Mismatch, detail)
        }
    }

    /// Holds the outputs of a scene that the judge cannot run against those of its reference.
    fn compared(&self, refusal: &Refusal, outcome: &Outcome) -> Assessment {
        // Only the judge can vouch for a bridge.
        let is_bridged = outcome.route.iter().any(|hop| hop.role == Role::Bridge);
        let pair = self.expected.zip(outcome.outputs.as_ref()).filter(|_| !is_bridged);
        let scene = &self.case.scene;
        let Some(difference) = pair.and_then(|(a, b)| tolerance::difference(scene, a, b)) else {
            return Assessment::new(Verdict::Pass, format!("not judged: {refusal}"));
        };
        let (count, name) = (difference.wrong.len(), &scene[difference.resource].name);
        let detail = format!(
            "{name} differs from the reference's in {}; {refusal}",
            isoshade_tools::counted(count, "component")
        );
        let is_long = matches!(refusal, Refusal::OutOfFuel | Refusal::OverLimit(_));
        Assessment {
            blame: Some(self.whole_target(outcome)),
            difference: Some(difference),
            loop_iterations: if is_long { u64::MAX } else { 0 },
            ..Assessment::new(Verdict::Mismatch, detail)
        }
    }
}
