//! From a failure to its bucket: confirm, presume or reduce, and report.

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError};

use super::job::{Job, MAX_SAVED, Test};
use super::weights::Ingredient;
use crate::oracle::{Case, Halt, Signature, Validation, Verdict};
use crate::reduce;
use crate::report::{self, Finding};
use crate::spirv::Module;
use crate::store::{Activity, Count, Files, Shelf};
use crate::target::Unavailable;
use crate::transform::{Kind, Transformation};
use crate::triage::{Clue, Dossier, Essence, Failure, Lab};

/// The most runs that reduce a recipe, and the most that then reduce the case.
const RUNS: [usize; 2] = [400, 1500];

/// The same for a hang, which takes the whole time limit each time that it is seen.
const HANG_RUNS: [usize; 2] = [100, 60];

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
struct Inquiry<'i, 'c> {
    job: &'i mut Job<'c>,
    lab: &'i Lab<'i>,
    /// The test that has failed.
    test: Test<'i>,
    /// What is left of its recipe.
    kept: Vec<Transformation>,
    /// The failure of the variant that this makes.
    failure: Failure,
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
        let mut inquiry = Inquiry { job: self, lab: &lab, test, kept, failure };
        let result = inquiry.run();
        // A self-check failure is saved with the recipe that shows it.
        let kept = inquiry.kept;
        let fate = self.checked(Test { transformations: &kept, ..test }, result)?;
        let (fate, is_new) = fate.unwrap_or((Fate::SelfCheck, false));
        if let Fate::Bucket(bucket) | Fate::Presumed(bucket) = &fate {
            let mut state = campaign.state();
            let triggers = &state.causes.triggers_of_bucket(bucket) & &kinds(&kept);
            let rest = [Ingredient::of(test.entry.source), Ingredient::Target(target)];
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
        // Confirming one stops every job, which another of a known kind is not worth.
        let lock = || campaign.disruption.lock().unwrap_or_else(PoisonError::into_inner);
        let turn = self.failure.is_disruptive().then(lock);
        if turn.is_some() {
            match self.known_bucket() {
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
        let is_mute = self.failure.is_mute();
        if !is_mute && !self.claim(&self.failure.bucket(false)) {
            return Ok((Fate::Bucket(self.failure.bucket(false)), false));
        }
        drop(turn);
        self.reduce(is_mute)
    }

    /// The fate of a failure that needs no reduction.
    fn dismiss(&mut self) -> Result<Option<Fate>, Halt> {
        let (campaign, lab) = (self.job.campaign, self.lab);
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
        let is_known =
            |it: &Signature| campaign.state().claimed.contains(it) || campaign.store.has_report(it);
        [symptom.flaky(), symptom].into_iter().rfind(is_known)
    }

    /// Takes on the report of `bucket`, unless it is taken.
    fn claim(&self, bucket: &Signature) -> bool {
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
            && let Some(case) = self.variant(&rest)?
            && self.lab.trial(&self.failure).fails(&case)?
            && let Some(failure) = self.lab.carry_over(&self.failure, case)?
        {
            (self.kept, self.failure) = (rest, failure);
            return Ok(None);
        }
        let essence = Essence::of(&self.failure.case.scene);
        Ok(campaign.state().causes.presume(&symptom, &essence, &kinds(&self.kept)))
    }

    fn reduce(&mut self, is_mute: bool) -> Result<(Fate, bool), Halt> {
        let (campaign, lab, symptom) = (self.job.campaign, self.lab, self.failure.symptom());
        let [recipe_runs, case_runs] = match self.failure.is_hang() {
            _ if self.failure.resets_hardware() => [0; 2],
            true => HANG_RUNS,
            false => RUNS,
        };
        let doing = format!("test {}, {symptom}", self.job.index());
        campaign.state().reducing.insert(self.job.errand.turn, doing);
        if !is_mute {
            self.save_so_far(self.failure.clone())?;
        }
        let clue = self.reduce_recipe(recipe_runs)?;
        self.job.spent_on(Activity::Reducing);
        let telling = clue.as_ref().filter(|_| is_mute && campaign.plan.adapts);
        if let Some(bucket) = telling.and_then(|it| campaign.state().causes.recognise(&symptom, it))
        {
            return Ok((Fate::Presumed(bucket), false));
        }
        self.save_so_far(self.failure.clone())?;
        let minimal = lab.minimise(&self.failure, (case_runs, 1), |_| Ok(()))?;
        self.job.spent_on(Activity::Reducing);
        if campaign.is_out_of_time() && !minimal.is_finished {
            self.save_so_far(minimal.best)?;
            return Ok((Fate::CutShort, false));
        }
        let (essence, bucket) = match is_mute {
            true => (Essence::of_failure(&minimal.best), minimal.best.bucket(true)),
            false => (Essence::default(), self.failure.bucket(false)),
        };
        let is_new = !is_mute || self.claim(&bucket);
        if is_new {
            let dossier = lab.conclude(bucket.clone(), minimal.best, campaign.others())?;
            let folder = campaign.store.report(&bucket);
            campaign.store.add_folder(&folder, &self.files(&dossier))?;
            campaign.progress.say(&format!("new report {}: {bucket}", folder.display()));
            self.job.spent_on(Activity::Reporting);
        }
        let mut state = campaign.state();
        state.causes.learn(&symptom, &bucket, essence, clue);
        state.reducing.remove(&self.job.errand.turn);
        Ok((Fate::Bucket(bucket), is_new))
    }

    /// Shortens the recipe as far as fresh processes confirm, and says what is left.
    fn reduce_recipe(&mut self, runs: usize) -> Result<Option<Clue>, Halt> {
        let (Test { entry, shader, .. }, lab) = (self.test, self.lab);
        let Some(reference) = entry.prepared.reference(shader).filter(|_| !self.kept.is_empty())
        else {
            return Ok(None);
        };
        let mut trial = lab.trial(&self.failure);
        let fails =
            |module: &Module| trial.fails(&entry.prepared.case.variant(shader, module.encode())?);
        let kept =
            reduce::recipe(reference, &self.kept, lab.budget(&self.failure, runs), fails)?.best;
        drop(trial);
        let (before, after) = (reference.replay(&[]).module, reference.replay(&kept).module);
        if kept != self.kept {
            let case = entry.prepared.case.variant(shader, after.encode())?;
            let Some(failure) = lab.carry_over(&self.failure, case)? else { return Ok(None) };
            (self.kept, self.failure) = (kept, failure);
        }
        let change = Essence::of_change(&before, &after);
        Ok(self.kept.last().map(|last| Clue { trigger: last.kind(), change }))
    }

    fn variant(&self, transformations: &[Transformation]) -> Result<Option<Case>, Halt> {
        let (prepared, shader) = (&self.test.entry.prepared, self.test.shader);
        let module = prepared.reference(shader).map(|it| it.replay(transformations).module);
        module.map(|module| prepared.case.variant(shader, module.encode())).transpose()
    }

    /// Writes a report that is cut short, which stays if the test is never finished.
    fn save_so_far(&mut self, smallest: Failure) -> Result<(), Unavailable> {
        let campaign = self.job.campaign;
        let dossier = Dossier::unfinished(self.failure.bucket(false), smallest);
        let files = self.files(&dossier);
        // Under the lock, since other jobs' unreduced findings may have the same folder.
        let mut state = campaign.state();
        campaign.store.add_folder(&campaign.store.report(&dossier.signature), &files)?;
        state.ledger.unfinished.insert((self.job.errand.turn, dossier.signature));
        state.save()?;
        drop(state);
        self.job.spent_on(Activity::Reporting);
        Ok(())
    }

    fn files(&self, dossier: &Dossier) -> Files {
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
