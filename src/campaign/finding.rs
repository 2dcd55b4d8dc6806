//! A campaign's handling of a failure: investigate, count, report.

use isoshade_judge::Case;
use isoshade_mutate::reduce::Budget;
use isoshade_scene::load::{FrontEndFailure, FrontEndFault};

use super::Campaign;
use super::job::{Job, MAX_SAVED, Test};
use super::weights::Ingredient;
use crate::investigate::text;
use crate::investigate::{Conclusion, Failure, Finding, Investigator, Observer};
use crate::logs::Signature;
use crate::oracle::NoVerdict;
use crate::report::{self, Report, TestNumber};
use crate::store::{Activity, Count, Files, Shelf};

/// Keeps a finding's report on disk while it is reduced, in case the test is never finished.
struct Draft<'d, 'c> {
    job: &'d mut Job<'c>,
    test: Test<'d>,
    /// The bucket whose report has been written so far.
    signature: Option<Signature>,
}

impl Observer for Draft<'_, '_> {
    fn begins(&mut self, so_far: &Finding) -> Result<Option<Case>, NoVerdict> {
        self.job.spent_on(Activity::Confirming);
        let doing = format!("test {}, {}", self.job.index(), so_far.failure.symptom());
        self.job.campaign.state().reducing.insert(self.job.test.turn, doing);
        self.save(so_far).map(|()| None)
    }
}

impl Draft<'_, '_> {
    fn save(&mut self, so_far: &Finding) -> Result<(), NoVerdict> {
        let (campaign, signature) = (self.job.campaign, &so_far.signature);
        if !campaign.store.has_report(signature) {
            campaign.store.add_folder(&campaign.store.report(signature), &self.files(so_far))?;
            campaign.state().ledger.unfinished.insert((self.job.test.turn, signature.clone()));
            self.signature = Some(signature.clone());
            campaign.save()?;
        }
        self.job.spent_on(Activity::Reporting);
        Ok(())
    }

    /// Removes the report so far, unless it is of the bucket `signature`.
    fn discard_unless(&mut self, signature: Option<&Signature>) -> Result<(), NoVerdict> {
        let campaign = self.job.campaign;
        let Some(stale) = self.signature.take_if(|it| Some(&*it) != signature) else {
            return Ok(());
        };
        campaign.state().ledger.unfinished.remove(&(self.job.test.turn, stale.clone()));
        Ok(campaign.store.remove_folder(&campaign.store.report(&stale))?)
    }

    fn files(&self, finding: &Finding) -> Files {
        let (plan, reference) = (self.job.campaign.plan, &self.test.entry.prepared);
        report::files(&Report {
            finding,
            limits: plan.limits,
            baseline: plan.baseline.as_deref().filter(|_| finding.failure.is_confirmed()),
            origin: &reference.name,
            reference: &reference.case,
            recipe: reference.recipe(self.test.shader, finding.recipe.clone()),
            unreduced_length: self.test.recipe.len(),
            test: Some(TestNumber { seed: plan.seed, index: self.job.index() }),
        })
    }
}

impl Job<'_> {
    /// Investigates the failure of `test` on `target`, and writes what is due. A report that the end of
    /// the campaign cuts short is written as far as it came, and the answer is then that it was stopped.
    pub fn investigate(
        &mut self,
        test: Test,
        target: usize,
        failure: Failure,
    ) -> Result<Conclusion, NoVerdict> {
        let (campaign, id) = (self.campaign, self.test.clone());
        let Campaign { store, progress, .. } = campaign;
        let investigator = Investigator {
            expected: test.expected(target),
            test: Some(&id),
            is_stopped: &|| campaign.is_out_of_time(),
            others: &|| campaign.others().to_vec(),
            ..campaign.investigator()
        };
        let mut draft = Draft { job: self, test, signature: None };
        let mut result = investigator.investigate(failure, Some(test.origin()), &mut draft);
        draft.job.spent_on(if draft.signature.is_some() {
            Activity::Reducing
        } else {
            Activity::Confirming
        });
        campaign.state().reducing.remove(&id.turn);
        // After any other error, the draft is all that there is of a confirmed failure.
        if matches!(result, Ok(_) | Err(NoVerdict::Stopped)) {
            draft.discard_unless(result.as_ref().ok().and_then(Conclusion::signature))?;
        }

        match &mut result {
            Ok(Conclusion::New(finding)) if finding.is_cut_short && campaign.is_out_of_time() => {
                draft.save(finding)?;
                return Err(NoVerdict::Stopped);
            }
            Ok(Conclusion::New(finding)) => {
                // A reduction that has had all its runs gets no more in the next run.
                finding.is_cut_short = false;
                let folder = store.report(&finding.signature);
                store.add_folder(&folder, &draft.files(finding))?;
                progress.say(&format!("new report {}: {}", folder.display(), finding.signature));
                self.spent_on(Activity::Reporting);
            }
            Ok(Conclusion::Unconfirmed(finding)) => {
                let folder = store.shelf(Shelf::Unconfirmed).join(finding.signature.id());
                if !folder.exists() && store.folders(Shelf::Unconfirmed).len() < MAX_SAVED {
                    store.add_folder(&folder, &draft.files(finding))?;
                }
                self.count(Count::Unconfirmed);
            }
            Ok(Conclusion::OnBaseline) => self.count(Count::OnBaseline),
            Ok(Conclusion::Bucketed { .. }) | Err(_) => {}
        }
        let conclusion = result?;
        if let Some(bucket) = conclusion.signature().and_then(|it| campaign.buckets.get(it)) {
            let kind = bucket.kind.filter(|&kind| test.recipe.iter().any(|it| it.kind() == kind));
            let used = test.entry.ingredients().chain([Ingredient::Target(target)]);
            let is_new = matches!(conclusion, Conclusion::New(_));
            campaign.state().yields.note_finding(used.chain(kind.map(Ingredient::Kind)), is_new);
        }
        Ok(conclusion)
    }
}

/// The most runs that reduce a text on which its front end fails.
const TEXT_RUNS: usize = 500;

impl Campaign<'_> {
    /// Reports the failures of the front ends on the references that have been read.
    pub(super) fn report_front_ends(&self) -> Result<(), isoshade_tools::Unavailable> {
        self.pool.take_front_end_failures().into_iter().try_for_each(|(file, failure)| {
            let FrontEndFailure { name, kind, .. } = &*failure;
            let (signature, _) = report::front_end::files(&file, &failure, None);
            if !self.store.has_report(&signature) {
                // Each candidate that hangs would take the whole limit.
                let is_over = || self.is_out_of_time();
                let budget = Budget::of(TEXT_RUNS).until(&is_over);
                let reduced = (*kind != FrontEndFault::Hang)
                    .then(|| text::reduce(file.as_ref(), &failure, budget, 1));
                let (_, files) =
                    report::front_end::files(&file, &failure, reduced.transpose()?.as_ref());
                let folder = self.store.report(&signature);
                self.store.add_folder(&folder, &files)?;
                self.progress.say(&format!("new report {}: {signature}", folder.display()));
            }
            self.state().ledger.retired.insert((file, name.clone()), Some(signature));
            Ok(())
        })
    }
}
