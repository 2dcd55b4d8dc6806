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
        let is_hang = failure.assessment.verdict == Verdict::Hang;
        let turn =
            is_hang.then(|| campaign.hang_turn.lock().unwrap_or_else(PoisonError::into_inner));
        if is_hang
            && (campaign.is_out_of_time()
                || campaign.tally().buckets.has(&Signature::of(&failure.assessment)))
        {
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
        if !is_bucketed_late && !open_bucket(&signature)
            || is_bucketed_late && !self.takes_on(&failure, &signature)
        {
            return Ok(());
        }
        drop(turn);
        if let (Some(culprit), []) = (failure.assessment.culprit, failure.test.transformations) {
            failure.test.shader = culprit;
        }
        let original = failure.test;
        let mut reduced = Vec::new();
        let failure = self.reduce(failure, &mut reduced)?;
        let is_cut_short = campaign.is_out_of_time() && failure.test.transformations.len() > 1;
        let mut bucket = signature.clone();
        if is_bucketed_late {
            let left = Some(failure.test.transformations).filter(|_| !is_cut_short);
            bucket = triage::bucket_of(&signature, &original.entry.prepared.name, left);
            let is_new = open_bucket(&bucket);
            campaign.tally().buckets.note_reduction(&signature, is_new);
            if !is_new {
                return Ok(());
            }
        }
        self.report(&failure, &bucket, original.transformations.len(), is_cut_short)
    }

    /// Whether a wrong output is to be given a bucket, and not merely counted.
    fn takes_on(&self, failure: &Failure, signature: &Signature) -> bool {
        let mut tally = self.campaign.tally();
        let is_taken = match failure.test.transformations {
            [] if failure.test.entry.is_synthesised => {
                tally.buckets.has_room_for_synthesised(signature)
            }
            [] => true,
            _ => tally.buckets.is_worth_reducing(signature),
        };
        tally.unreduced += u64::from(!is_taken);
        is_taken
    }

    /// The failure as fresh processes show it; `flaky` if they disagree; nothing if none shows one.
    fn confirm(&self, failure: &Failure) -> Result<Option<Assessment>, Unavailable> {
        let is_like =
            |a: &Assessment, b: &Assessment| (a.verdict, &a.blame) == (b.verdict, &b.blame);
        let mut runs: Vec<Assessment> = Vec::new();
        while runs.len() < FRESH_RUNS {
            let Some(fresh) = self.checked(failure.test, self.afresh(failure, &failure.case))?
            else {
                return Ok(None);
            };
            // What was a hang may be a crash, given more time; then that must come back in turn.
            let earlier = runs.first().unwrap_or(&failure.assessment);
            if runs.len() < 2 && fresh.verdict.is_failure() && is_like(earlier, &fresh) {
                return Ok(Some(fresh));
            }
            // A test that was merely slow will be slow again.
            if runs.is_empty()
                && failure.assessment.verdict == Verdict::Hang
                && !fresh.verdict.is_failure()
            {
                break;
            }
            runs.push(fresh);
        }
        Ok(runs.into_iter().find(|run| run.verdict.is_failure()).map(|run| {
            let detail = format!("fresh runs disagree; one gave {}: {}", run.verdict, run.detail);
            Assessment { verdict: Verdict::Flaky, detail, ..run }
        }))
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
        let validation = match failure.assessment.verdict {
            Verdict::InvalidOutput => Validation::Always,
            _ => Validation::OnFailure,
        };
        let campaign = self.campaign;
        let budget =
            reduce::Budget { is_stopped: &|| campaign.is_out_of_time(), ..reduce::Budget::of(400) };
        *kept = reduce::recipe(reference, test.transformations, budget, |module| {
            let candidate = prepared.case.variant(test.shader, module.encode());
            let run = candidate
                .and_then(|case| self.examine(target, &case, test.baseline(target), validation));
            Ok::<_, Unavailable>(
                self.checked(test, run)?.is_some_and(|it| failure.is_repeated_by(&it)),
            )
        })?
        .best;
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
        is_cut_short: bool,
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
            is_cut_short,
            seed: campaign.plan.seed,
            test: test.index,
        };
        let folder = campaign.store.reports().join(bucket.id());
        campaign.store.add_folder(&folder, &report::files(&finding))?;
        campaign.progress.say(&format!("new report {}: {bucket}", folder.display()));
        Ok(())
    }
}
