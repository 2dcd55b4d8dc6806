//! Running each reference unchanged. One that a target fails is rewritten for it, or else retired there.

use std::hash::BuildHasher;
use std::sync::{Arc, PoisonError};

use isoshade_choices::Choices;
use isoshade_judge::Case;
use isoshade_scene::{Outputs, ShaderId};
use isoshade_targets::Setup;
use rustc_hash::FxBuildHasher;

use super::epoch::Epoch;
use super::job::Job;
use super::pool::{Entry, Standing};
use super::test::Test;
use crate::investigate::{Conclusion, Failure, Scrutiny};
use crate::oracle::{Assessment, NoVerdict, Verdict};
use crate::store::{Activity, Count, Remark, RemarkKind};

/// The indices of a source and of a target.
pub type Pairing = (usize, usize);

/// The outputs of a reference that does well, if variants are to be held against them; or how it fails or
/// is not taken.
type ReferenceRun = Result<Option<Outputs>, Box<Failure>>;

impl Test {
    /// The reference with its triggers rewritten, if it has any.
    pub fn rewritten(&self) -> Option<Case> {
        let reference = &self.entry.prepared.case;
        let adjustment = self.adjustment(None);
        adjustment.judged(adjustment.apply(&reference.scene)?, reference)
    }
}

impl Entry {
    /// What the ledger knows it by once triggers are rewritten.
    pub fn rewritten_key(&self) -> String {
        format!("{} (rewritten)", self.key())
    }
}

impl Job<'_> {
    /// Whether variants of a reference can be tested on a target. That takes a run, unless it is known.
    pub fn is_live(
        &mut self,
        epoch: &Epoch,
        entry: &Arc<Entry>,
        pairing: Pairing,
    ) -> Result<bool, NoVerdict> {
        let (campaign, target, mut fault) = (self.campaign, pairing.1, None);
        let standing = entry.standings[target].get_or_init(|| {
            if campaign.state().ledger.retired.contains_key(&(entry.key(), self.name(target))) {
                return Standing::Retired;
            }
            let run = self.run_reference(&entry.prepared.case, pairing);
            if let Ok(Ok(outputs)) = run {
                return Standing::Live(outputs);
            }
            fault = Some(run);
            Standing::Retired
        });
        if matches!(standing, Standing::Live(_)) {
            return Ok(true);
        }
        let test = self.reference_test(epoch, entry, target);
        let (is_live, rewritten_run) = self.try_rewritten(&test, pairing);
        if is_live && (fault.is_some() || rewritten_run.is_some()) {
            let reason =
                "it has the trigger of a bug, which is rewritten in its variants".to_owned();
            self.remark((&entry.key(), target), RemarkKind::Rewritten, reason);
        }
        for (run, is_rewritten) in [(fault, false), (rewritten_run, true)] {
            let Some(failure) = run.and_then(|it| it.map(Result::err).transpose()) else {
                continue;
            };
            let key = if is_rewritten { entry.rewritten_key() } else { entry.key() };
            let result = failure.and_then(|failure| {
                let Assessment { verdict, detail, .. } = &failure.assessment;
                if !is_live && (!is_rewritten || verdict.is_failure()) {
                    campaign.progress.say(&format!(
                        "retired {key} on {}: {verdict}: {detail}",
                        self.name(target)
                    ));
                    self.remark(
                        (&entry.key(), target),
                        RemarkKind::Retired,
                        format!("{verdict}: {detail}"),
                    );
                }
                self.enter_failure((&test, is_rewritten), pairing, &key, *failure)
            });
            if self.recording_self_check(&test, result)?.is_none() {
                campaign.state().ledger.retired.insert((key, self.name(target)), None);
            }
        }
        Ok(is_live)
    }

    /// Whether a reference does well with the triggers of `test` rewritten; and the run, if that took one.
    fn try_rewritten(
        &mut self,
        test: &Test,
        pairing: Pairing,
    ) -> (bool, Option<Result<ReferenceRun, NoVerdict>>) {
        let mut tried =
            test.entry.rewrites[pairing.1].lock().unwrap_or_else(PoisonError::into_inner);
        // Most epochs have the triggers of the last, and most new triggers are not in the reference.
        let of_triggers = FxBuildHasher.hash_one(&test.triggers);
        if let Some(&is_live) = tried.get(&of_triggers) {
            return (is_live, None);
        }
        let mut run = None;
        let is_live = test.rewritten().is_some_and(|case| {
            *tried.entry(FxBuildHasher.hash_one(case.scene.fingerprint())).or_insert_with(|| {
                matches!(run.insert(self.run_reference(&case, pairing)), Ok(Ok(_)))
            })
        });
        tried.insert(of_triggers, is_live);
        (is_live, run)
    }

    /// The test of a reference itself.
    pub fn reference_test(&self, epoch: &Epoch, entry: &Arc<Entry>, target: usize) -> Test {
        let shader = entry.prepared.case.scene.subjects().first().copied().unwrap_or(ShaderId(0));
        let triggers = self.campaign.triggers(epoch, &[target], entry);
        Test { entry: Arc::clone(entry), shader, recipe: Vec::new(), triggers }
    }

    /// Enters in the ledger that a target fails the reference `key`, and takes that as far as the queue.
    fn enter_failure(
        &mut self,
        (test, is_rewritten): (&Test, bool),
        (source, target): Pairing,
        key: &str,
        failure: Failure,
    ) -> Result<(), NoVerdict> {
        let (subject, before) =
            ((test, is_rewritten.then(|| test.adjustment(None))), self.waiting.len());
        let conclusion = (failure.assessment.verdict.is_failure())
            .then(|| self.admit(subject, target, failure, Some((source, key.to_owned()))));
        // Every shard and every run may meet the failure, and it is one finding all the same. One that
        // did not come back is tried again by the next run.
        let bucket = match conclusion.transpose()? {
            Some(Conclusion::Unconfirmed(_)) => return Ok(()),
            Some(Conclusion::Unreduced(_)) | None => None,
            Some(conclusion) => conclusion.signature().cloned(),
        };
        let mut state = self.campaign.state();
        match state.ledger.retired.entry((key.to_owned(), self.name(target))).or_default() {
            place @ None => *place = bucket,
            // Other triggers were rewritten then.
            Some(earlier) if Some(&*earlier) != bucket.as_ref() => {
                state.ledger.add(bucket.map(|it| (Count::Findings(it), 1)).into_iter().collect());
            }
            Some(_) => {}
        }
        state.ledger.queue.extend(self.waiting.drain(before..));
        Ok(())
    }

    fn remark(&self, (reference, target): (&str, usize), kind: RemarkKind, reason: String) {
        let name = format!("{reference} on {}", self.name(target));
        self.campaign.state().journal.remarks.insert(name, Remark { kind, reason });
    }

    pub fn run_reference(
        &mut self,
        case: &Case,
        (source, target): Pairing,
    ) -> Result<ReferenceRun, NoVerdict> {
        self.spent_on(Activity::Preparing);
        let plan = self.campaign.plan;
        let setup: Arc<Setup> = plan.targets[target]
            .drawn(&mut Choices::seeded("reference", &[plan.seed, source as u64]));
        let assessment = self.run_on((target, &setup), case, None, Scrutiny::Full)?;
        // With undefined behaviour only the steps run, so there must be some.
        let has_steps = !setup.target.steps.is_empty();
        if !(assessment.verdict == Verdict::Pass
            || assessment.verdict == Verdict::Undefined && has_steps)
        {
            return Ok(Err(Failure::new(setup, case.clone(), assessment).into()));
        }
        let outputs = assessment.outputs.filter(|_| case.needs_baseline());
        let is_steady = outputs.is_none()
            || self.run_on((target, &setup), case, None, Scrutiny::OnFailure)?.outputs == outputs;
        Ok(Ok(outputs.filter(|_| is_steady)))
    }
}
