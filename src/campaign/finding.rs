//! From a failure to its bucket: confirming it, and seeing whether it is known.

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError};

use super::job::{Job, MAX_SAVED, Test};
use super::weights::Ingredient;
use crate::oracle::{Case, Halt, Signature, Validation, Verdict};
use crate::report::{self, Finding};
use crate::store::{Activity, Count, Files, Shelf};
use crate::triage::{Dossier, Essence, Failure, Lab, passing_over};
use isoshade_mutate::transform::{Kind, Transformation};
use isoshade_targets::Unavailable;

/// What has come of a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It is a finding in this bucket.
    Bucket(Signature),
    /// The same, by what is known of failures like it.
    Presumed(Signature),
    /// It never came back.
    Unconfirmed,
    /// The baseline does not pass it either.
    OnBaseline,
    /// The campaign was stopped. The finding has a report as far as it came.
    CutShort,
    /// isoshade has caught itself in a mistake.
    SelfCheck,
}

/// The investigation of one failure.
pub struct Inquiry<'i, 'c> {
    pub job: &'i mut Job<'c>,
    pub lab: &'i Lab<'i>,
    /// The test that has failed.
    pub test: Test<'i>,
    /// The index of the target on which it has.
    target: usize,
    /// What is left of its recipe.
    pub kept: Vec<Transformation>,
    /// The failure of the variant that this makes.
    pub failure: Failure,
}

impl Job<'_> {
    pub fn investigate(
        &mut self,
        test: Test,
        target: usize,
        failure: Failure,
    ) -> Result<Fate, Unavailable> {
        let (campaign, errand) = (self.campaign, self.errand.clone());
        let lab = Lab {
            machine: &campaign.machine,
            errand: &errand,
            expected: test.expected(target),
            baseline: campaign.plan.baseline.as_ref(),
            is_stopped: &|| campaign.is_out_of_time(),
        };
        let kept = test.transformations.to_vec();
        let mut inquiry = Inquiry { job: self, lab: &lab, test, target, kept, failure };
        let result = inquiry.run();
        let kept = inquiry.kept;
        let fate = self.checked(Test { transformations: &kept, ..test }, result)?;
        let (fate, is_new) = fate.unwrap_or((Fate::SelfCheck, false));
        if let Fate::Bucket(bucket) | Fate::Presumed(bucket) = &fate {
            let mut state = campaign.state();
            let triggers = &state.causes.triggers_of_bucket(bucket) & &kinds(&kept);
            let rest = test.entry.ingredients().chain([Ingredient::Target(target)]);
            state
                .yields
                .note_finding(triggers.into_iter().map(Ingredient::Kind).chain(rest), is_new);
        }
        Ok(fate)
    }
}

impl Inquiry<'_, '_> {
    /// The failure's fate, and whether it has opened a bucket.
    fn run(&mut self) -> Result<(Fate, bool), Halt> {
        let campaign = self.job.campaign;
        if let Some(failure) = self.lab.traced_to_naga(&self.failure, &mut self.job.naga)? {
            self.failure = failure;
        }
        // Confirming one stops every job, which another of a known kind is not worth.
        let lock = || campaign.disruption.lock().unwrap_or_else(PoisonError::into_inner);
        let turn = self.failure.is_disruptive().then(lock);
        if turn.is_some() {
            match self.confirmed_bucket() {
                Some(bucket) => return Ok((Fate::Presumed(bucket), false)),
                None if campaign.is_out_of_time() => return Ok((Fate::CutShort, false)),
                None => {}
            }
        }
        let dismissal = self.dismiss();
        self.job.spent_on(Activity::Confirming);
        if let Some(fate) = dismissal? {
            return Ok((fate, false));
        }
        if turn.is_none() && self.failure.has_several_passes() {
            self.failure = self.lab.isolate(self.failure.clone())?;
            self.job.spent_on(Activity::Reducing);
            if let Some(earlier) = self.lab.traced_to_earlier_pass(&self.failure)? {
                self.failure = earlier;
                return self.run();
            }
        }
        let told = (!self.failure.is_mute()).then(|| self.failure.bucket(false));
        if let Some(bucket) = told.as_ref().filter(|it| !self.claim(it)) {
            return Ok((Fate::Bucket(bucket.clone()), false));
        }
        drop(turn);
        self.reduce(told)
    }

    /// The fate of a failure that needs no reduction.
    fn dismiss(&mut self) -> Result<Option<Fate>, Halt> {
        let (campaign, lab) = (self.job.campaign, self.lab);
        // What looks like a confirmed bug needs no fresh process, unless the baseline is to be asked.
        let presumed =
            (campaign.plan.adapts && lab.baseline.is_none()).then(|| self.failure.symptom());
        if presumed.is_some() {
            let bucket = match self.failure.is_mute() {
                true => self.presume()?,
                false => self.confirmed_bucket(),
            };
            if let Some(bucket) = bucket {
                return Ok(Some(Fate::Presumed(bucket)));
            }
        }
        lab.confirm(&mut self.failure)?;
        if !self.failure.is_confirmed() {
            let folder = campaign.store.shelf(Shelf::Unconfirmed).join(self.failure.symptom().id());
            if !folder.exists() && campaign.store.folders(Shelf::Unconfirmed).len() < MAX_SAVED {
                let dossier = Dossier::unfinished(self.failure.symptom(), self.failure.clone());
                campaign.store.add_folder(&folder, &self.files(&dossier))?;
            }
            return Ok(Some(Fate::Unconfirmed));
        }
        if !self.passes_on_baseline()? {
            return Ok(Some(Fate::OnBaseline));
        }
        let known = match self.failure.is_mute() {
            true if presumed == Some(self.failure.symptom()) => None,
            true => self.presume()?.map(Fate::Presumed),
            false => self.known_bucket().map(Fate::Bucket),
        };
        if known.is_none() {
            campaign.machine.check(&self.failure.setup)?;
            lab.measure(&mut self.failure)?;
        }
        Ok(known)
    }

    fn passes_on_baseline(&self) -> Result<bool, Halt> {
        let Some(baseline) = self.lab.baseline else { return Ok(true) };
        let mut seat = self.lab.machine.seat(Arc::clone(baseline));
        let verdict = self.lab.run(&mut seat, &self.failure.case, Validation::Always)?.verdict;
        if verdict.is_failure()
            && !self.job.campaign.state().ledger.counts.contains_key(&Count::OnBaseline)
        {
            // A baseline that is broken would let everything through.
            self.lab.machine.check(baseline)?;
        }
        Ok(verdict == Verdict::Pass)
    }

    /// The bucket of a failure that is not mute, if it has or is getting its report.
    fn known_bucket(&self) -> Option<Signature> {
        let (campaign, symptom) = (self.job.campaign, self.failure.symptom());
        let is_known = |it: &Signature| {
            let is_claimed = campaign.state().claimed.contains(it);
            is_claimed || campaign.store.has_report(it)
        };
        [symptom.flaky(), symptom].into_iter().rfind(is_known)
    }

    /// The same, if this part of the campaign has confirmed it. An earlier part's report does not
    /// show that the bug is still there.
    fn confirmed_bucket(&self) -> Option<Signature> {
        self.known_bucket().filter(|it| self.job.campaign.state().has_confirmed(it))
    }

    /// Takes on the report of `bucket`, unless it is taken.
    pub fn claim(&self, bucket: &Signature) -> bool {
        let campaign = self.job.campaign;
        !campaign.store.has_report(bucket) && campaign.state().claimed.insert(bucket.clone())
    }

    /// The bucket that a mute failure is taken to be in, since it passes without the transformations
    /// that are known to cause its like. If it fails without them, they are left out from now on.
    fn presume(&mut self) -> Result<Option<Signature>, Halt> {
        let (campaign, symptom) = (self.job.campaign, self.failure.symptom());
        if !campaign.plan.adapts {
            return Ok(None);
        }
        let triggers = campaign.state().causes.triggers(&symptom);
        let (guilty, rest): (Vec<_>, Vec<_>) =
            self.kept.iter().cloned().partition(|it| triggers.contains(&it.kind()));
        if !guilty.is_empty()
            && let Some(case) = passing_over(self.variant(&rest))?
            && passing_over(
                self.lab.trial(&self.failure).fails_in(&mut self.job.seats[self.target], &case),
            )?
            && let Some(failure) = passing_over(self.lab.carry_over(&self.failure, case))?
        {
            (self.kept, self.failure) = (rest, failure);
            return Ok(None);
        }
        let essence = Essence::of(&self.failure.case.scene);
        Ok(campaign.state().causes.presume(&symptom, &essence, &kinds(&self.kept)))
    }

    fn variant(&self, transformations: &[Transformation]) -> Result<Option<Case>, Halt> {
        let (prepared, shader) = (&self.test.entry.prepared, self.test.shader);
        let module = prepared.reference(shader).map(|it| it.replay(transformations).module);
        Ok(module.map(|module| prepared.case.variant(shader, module.encode())).transpose()?)
    }

    pub fn files(&self, dossier: &Dossier) -> Files {
        let (plan, prepared) = (self.job.campaign.plan, &self.test.entry.prepared);
        report::files(&Finding {
            dossier,
            limits: plan.limits,
            baseline: plan.baseline.as_deref().filter(|_| dossier.failure.is_confirmed()),
            origin: &prepared.name,
            reference: &prepared.case,
            variant: &self.failure.case,
            recipe: &Test { transformations: &self.kept, ..self.test }.recipe(),
            unreduced_length: self.test.transformations.len(),
            test: Some((plan.seed, self.job.index())),
        })
    }
}

fn kinds(transformations: &[Transformation]) -> BTreeSet<Kind> {
    transformations.iter().map(Transformation::kind).collect()
}
