//! Reducing a finding that may be new, and writing its report.

use super::finding::{Fate, Inquiry};
use super::job::Test;
use crate::oracle::{Halt, Signature};
use crate::store::Activity;
use crate::triage::{Clue, Dossier, Essence, Failure, passing_over};
use isoshade_mutate::reduce::{self, Reduced};
use isoshade_spirv::Module;
use isoshade_targets::Unavailable;

/// The most runs that reduce a recipe, and the most that then reduce the case.
const RUNS: [usize; 2] = [400, 1500];

/// The same for a failure that takes the whole time limit each time that it is seen.
const HANG_RUNS: [usize; 2] = [100, 60];

/// How far a recipe is reduced.
#[derive(Clone, Copy)]
enum Depth {
    /// Whole transformations go, which is enough to tell a duplicate.
    Shortened,
    /// What is left is also made smaller, for a report's readers.
    Polished,
}

impl Inquiry<'_, '_> {
    /// The finding's fate, and whether it has opened a bucket. `told` is the bucket that its
    /// message gives, if it is not mute; this job has claimed that.
    pub fn reduce(&mut self, told: Option<Signature>) -> Result<(Fate, bool), Halt> {
        let (campaign, turn, index) = (self.job.campaign, self.job.errand.turn, self.job.index());
        let doing = format!("test {index}, {}", self.failure.symptom());
        campaign.state().reducing.insert(turn, doing);
        let mark = format!("not reduced, in test {index} of seed {}", campaign.plan.seed);
        let for_now = told.clone().unwrap_or_else(|| self.failure.bucket_by(&mark));
        let (fate, is_new) = self.reduce_as(&for_now, told.is_some())?;
        campaign.state().reducing.remove(&turn);
        if told.is_none() && fate != Fate::CutShort {
            campaign.state().ledger.unfinished.remove(&(turn, for_now.clone()));
            campaign.store.remove_folder(&campaign.store.report(&for_now))?;
        }
        Ok((fate, is_new))
    }

    /// Reduces, with the best so far kept as the report of `for_now`, which `is_final` or not.
    fn reduce_as(&mut self, for_now: &Signature, is_final: bool) -> Result<(Fate, bool), Halt> {
        let (campaign, lab, symptom) = (self.job.campaign, self.lab, self.failure.symptom());
        let [recipe_runs, case_runs] = match self.failure.is_slow || self.failure.is_hang() {
            _ if self.failure.resets_hardware() => [0; 2],
            true => HANG_RUNS,
            false => RUNS,
        };
        if is_final {
            self.save_so_far(for_now, self.failure.clone())?;
        }
        let depth = if is_final { Depth::Polished } else { Depth::Shortened };
        let clue = self.reduce_recipe(&self.failure.clone(), depth, recipe_runs)?;
        self.job.spent_on(Activity::Reducing);
        let telling = clue.as_ref().filter(|_| !is_final && campaign.plan.adapts);
        if let Some(bucket) = telling.and_then(|it| campaign.state().causes.recognise(&symptom, it))
        {
            return Ok((Fate::Presumed(bucket), false));
        }
        if !is_final {
            self.failure = lab.isolate(self.failure.clone())?;
            self.job.spent_on(Activity::Reducing);
            let bucket = self.failure.bucket_of_pass();
            if let Some(bucket) = bucket.filter(|it| campaign.store.has_report(it)) {
                campaign.state().causes.learn(&symptom, &bucket, self.failure.essence(), clue);
                return Ok((Fate::Bucket(bucket), false));
            }
        }
        self.save_so_far(for_now, self.failure.clone())?;
        let Reduced { best, is_finished, .. } =
            lab.minimise(&self.failure, (case_runs, 1), |_| Ok(()))?;
        self.job.spent_on(Activity::Reducing);
        if campaign.is_out_of_time() && !is_finished {
            self.save_so_far(for_now, best)?;
            return Ok((Fate::CutShort, false));
        }

        let bucket = match &clue {
            _ if is_final => for_now.clone(),
            _ if is_finished && self.failure.is_reducible() => best.bucket(true),
            _ if let Some(bucket) = self.failure.bucket_of_pass() => bucket,
            // The operations of a module that is not minimal say nothing.
            Some(clue) => best.bucket_by(&format!("after {}", clue.trigger)),
            None if self.test.entry.source.is_none() => best.bucket(false),
            None => best.bucket_by(&format!("on {}", self.test.entry.prepared.name)),
        };
        let essence = best.essence();
        let is_new = is_final || self.claim(&bucket);
        if is_new {
            if !is_final {
                self.reduce_recipe(&best, Depth::Polished, recipe_runs)?;
                self.job.spent_on(Activity::Reducing);
            }
            let dossier = lab.conclude(bucket.clone(), best, campaign.others())?;
            let folder = campaign.store.report(&bucket);
            campaign.store.add_folder(&folder, &self.files(&dossier))?;
            campaign.progress.say(&format!("new report {}: {bucket}", folder.display()));
            self.job.spent_on(Activity::Reporting);
        }
        campaign.state().causes.learn(&symptom, &bucket, essence, clue);
        Ok((Fate::Bucket(bucket), is_new))
    }

    /// Reduces the recipe to one that fails `like` a failure, as far as fresh processes confirm, and
    /// says what is left.
    fn reduce_recipe(
        &mut self,
        like: &Failure,
        depth: Depth,
        runs: usize,
    ) -> Result<Option<Clue>, Halt> {
        match self.try_recipe(like, (depth, runs), false)? {
            None if like.may_slip() => self.try_recipe(like, (depth, runs), true),
            clue => Ok(clue),
        }
    }

    /// One attempt at that, with a trial that `is_strict` or not.
    fn try_recipe(
        &mut self,
        like: &Failure,
        (depth, runs): (Depth, usize),
        is_strict: bool,
    ) -> Result<Option<Clue>, Halt> {
        let (Test { entry, shader, .. }, lab) = (self.test, self.lab);
        let Some(reference) = entry.prepared.reference(shader).filter(|_| !self.kept.is_empty())
        else {
            return Ok(None);
        };
        let variant = |module: &Module| {
            entry.prepared.case.variant(shader, module.encode()).map_err(Halt::from)
        };
        let (mut trial, mut mistake) = (lab.trial(like).strict(is_strict), None);
        let fails = |module: &Module| match variant(module).and_then(|it| trial.fails(&it)) {
            Err(Halt::SelfCheck(why)) => {
                mistake.get_or_insert((why, module.encode()));
                Ok(false)
            }
            other => other,
        };
        let budget = lab.budget(like, runs);
        let Reduced { best: kept, .. } = match depth {
            Depth::Shortened => reduce::shortened(reference, &self.kept, budget, fails)?,
            Depth::Polished => reduce::recipe(reference, &self.kept, budget, fails)?,
        };
        drop(trial);
        if let Some((why, binary)) = mistake {
            self.job.count_mistake(
                self.test,
                Some(binary),
                &format!("with only a part of the recipe, {why}"),
            )?;
        }
        let (before, after) = (reference.replay(&[]).module, reference.replay(&kept).module);
        if kept != self.kept {
            let moved = variant(&after).and_then(|case| lab.carry_over(&self.failure, case));
            let Some(failure) = passing_over(moved)? else { return Ok(None) };
            (self.kept, self.failure) = (kept, failure);
        }
        let change = Essence::of_change(&before, &after);
        Ok(self.kept.last().map(|last| Clue { trigger: last.kind(), change }))
    }

    /// Writes a report that is cut short, which stays if the test is never finished.
    fn save_so_far(&mut self, bucket: &Signature, smallest: Failure) -> Result<(), Unavailable> {
        let campaign = self.job.campaign;
        let files = self.files(&Dossier::unfinished(bucket.clone(), smallest));
        campaign.store.add_folder(&campaign.store.report(bucket), &files)?;
        campaign.state().ledger.unfinished.insert((self.job.errand.turn, bucket.clone()));
        campaign.save()?;
        self.job.spent_on(Activity::Reporting);
        Ok(())
    }
}
