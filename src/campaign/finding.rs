//! From a failure to a report: confirm, reduce, confirm again, bucket.

use std::sync::{Arc, PoisonError};

use super::job::{Job, Test};
use crate::oracle::{Assessment, Case, Examiner, Halt, Signature, Validation, Verdict};
use crate::report::{self, Finding};
use crate::target::{Limits, Unavailable};
use crate::transform::Transformation;
use crate::{reduce, triage};

/// A hang is confirmed with this many times the time limit.
const HANG_PATIENCE: u32 = 3;

/// The number of fresh runs that a failure gets to come back in.
const FRESH_RUNS: usize = 3;

/// A test that has failed on a target.
pub struct Failure<'t> {
    pub test: Test<'t>,
    pub target: usize,
    pub case: Case,
    pub assessment: Assessment,
}

impl Failure<'_> {
    fn is_repeated_by(&self, other: &Assessment) -> bool {
        other.verdict.is_failure() && Signature::of(other) == Signature::of(&self.assessment)
    }
}

impl Job<'_> {
    pub fn investigate(&mut self, mut failure: Failure) -> Result<(), Unavailable> {
        let campaign = self.campaign;
        // Confirming a hang stops every job, which another one of a known kind is not worth.
        let first_sight = Signature::of(&failure.assessment);
        if first_sight.verdict() == Verdict::Hang && campaign.tally().buckets.has(&first_sight) {
            return Ok(());
        }
        let Some(confirmed) = self.confirm(&failure)? else {
            campaign.tally().unconfirmed += 1;
            return Ok(());
        };
        failure.assessment = confirmed;
        let signature = Signature::of(&failure.assessment);
        let open_bucket =
            |it: &Signature| campaign.tally().buckets.add(it, campaign.store.has_report(&it.id()));
        campaign.tally().findings += 1;

        let is_bucketed_late = triage::needs_reduction(&signature);
        if !is_bucketed_late && !open_bucket(&signature) {
            return Ok(());
        }
        let has_recipe = !failure.test.transformations.is_empty();
        if is_bucketed_late && has_recipe && !campaign.tally().buckets.is_worth_reducing(&signature)
        {
            campaign.tally().unreduced += 1;
            return Ok(());
        }
        let original = failure.test;
        let mut reduced = Vec::new();
        let failure = self.reduce(failure, &mut reduced)?;
        let bucket = triage::bucket_of(
            &signature,
            &original.entry.prepared.name,
            failure.test.transformations,
        );
        if is_bucketed_late {
            let is_new = open_bucket(&bucket);
            campaign.tally().buckets.note_reduction(&signature, is_new);
            if !is_new {
                return Ok(());
            }
        }
        self.report(&failure, &bucket, original.transformations.len())
    }

    /// The failure as a fresh process shows it; `flaky` if only some do; nothing if none does.
    fn confirm(&self, failure: &Failure) -> Result<Option<Assessment>, Unavailable> {
        // A test that was merely slow will be slow again.
        let runs = if failure.assessment.verdict == Verdict::Hang { 1 } else { FRESH_RUNS };
        for run in 1..=runs {
            let Some(fresh) = self.checked(failure.test, self.afresh(failure, &failure.case))?
            else {
                break;
            };
            if failure.is_repeated_by(&fresh) && run == 1 {
                return Ok(Some(fresh));
            }
            if fresh.verdict.is_failure() && run > 1 {
                let detail = format!(
                    "fresh runs disagree; run {run} gave {}: {}",
                    fresh.verdict, fresh.detail
                );
                return Ok(Some(Assessment { verdict: Verdict::Flaky, detail, ..fresh }));
            }
        }
        Ok(None)
    }

    /// Runs `case` as `failure` was run, but in a worker that has seen nothing else.
    fn afresh(&self, failure: &Failure, case: &Case) -> Result<Assessment, Halt> {
        let (plan, machine) = (self.campaign.plan, &self.campaign.machine);
        let mut limits: Limits = plan.limits;
        let (_alone, _shared);
        if failure.assessment.verdict == Verdict::Hang {
            limits.time = limits.time.saturating_mul(HANG_PATIENCE);
            _alone = machine.write().unwrap_or_else(PoisonError::into_inner);
        } else {
            _shared = machine.read().unwrap_or_else(PoisonError::into_inner);
        }
        let mut examiner = Examiner::new(Arc::clone(&plan.targets[failure.target]), limits);
        examiner.examine(case, failure.test.baseline(failure.target), Validation::Always)
    }

    /// The failure with a shorter recipe, which is put in `kept`; or as it was, if a fresh process
    /// does not confirm that one.
    fn reduce<'t>(
        &mut self,
        failure: Failure<'t>,
        kept: &'t mut Vec<Transformation>,
    ) -> Result<Failure<'t>, Unavailable> {
        let Failure { test, target, .. } = failure;
        let prepared = &test.entry.prepared;
        let is_reducible =
            !test.transformations.is_empty() && failure.assessment.verdict != Verdict::Flaky;
        let Some(reference) = prepared.reference(test.shader).filter(|_| is_reducible) else {
            return Ok(failure);
        };
        *kept = reduce::recipe(reference, test.transformations, |module| {
            if self.campaign.is_out_of_time() {
                return Ok(false);
            }
            let candidate = prepared.case.variant(test.shader, module.encode());
            let run = candidate.and_then(|case| {
                self.examine(target, &case, test.baseline(target), Validation::OnFailure)
            });
            Ok::<_, Unavailable>(
                self.checked(test, run)?.is_some_and(|it| failure.is_repeated_by(&it)),
            )
        })?;
        if kept.len() == test.transformations.len() {
            return Ok(failure);
        }
        let test = Test { transformations: kept, ..test };
        let case = prepared.case.variant(test.shader, reference.replay(kept).module.encode());
        let run = case.and_then(|case| Ok((self.afresh(&failure, &case)?, case)));
        Ok(match self.checked(test, run)? {
            Some((assessment, case)) if failure.is_repeated_by(&assessment) => {
                Failure { test, target, case, assessment }
            }
            _ => failure,
        })
    }

    fn report(
        &self,
        failure: &Failure,
        bucket: &Signature,
        unreduced_length: usize,
    ) -> Result<(), Unavailable> {
        let (campaign, test) = (self.campaign, failure.test);
        let finding = Finding {
            signature: bucket,
            assessment: &failure.assessment,
            setup: &campaign.plan.targets[failure.target],
            limits: campaign.plan.limits,
            origin: &test.entry.prepared.name,
            reference: &test.entry.prepared.case,
            variant: &failure.case,
            recipe: &test.recipe(),
            unreduced_length,
            seed: campaign.plan.seed,
            test: test.index,
        };
        let folder = campaign.store.reports().join(bucket.id());
        campaign.store.add_folder(&folder, &report::files(&finding))?;
        campaign.progress.say(&format!("new report {}: {bucket}", folder.display()));
        Ok(())
    }
}
