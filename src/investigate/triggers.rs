//! Experiments that take constructs out of a failing case, to learn which bug it shows.

use isoshade_judge::Case;
use isoshade_mutate::trigger::{self, Trial, Trigger};
use isoshade_scene::Scene;
use isoshade_tools::Limits;

use super::cause::Languages;
use super::failure::fails_alike_ignoring_frame;
use super::{Bucket, Cause, Failure, Finding, Investigator, Scrutiny};
use crate::oracle::{NoVerdict, Verdict};

/// No trigger is looked for in a case of more words, since each of its sites would take a run.
const MAX_WORDS: usize = 2000;

/// What the buckets say of a failure.
#[derive(Debug, Default)]
pub struct Recognition {
    /// The bucket that the failure is in.
    pub bucket: Option<Bucket>,
    /// The triggers of other bugs, which its reduction must not slip to.
    pub masks: Vec<Trigger>,
    /// Whether it passes without known triggers, though nothing shows that they are why.
    pub is_suspected: bool,
}

impl Investigator<'_> {
    /// Looks for the bucket of `failure`: by what it says, or else by the triggers that it needs.
    pub(super) fn recognise(&self, failure: &Failure) -> Result<Recognition, NoVerdict> {
        let symptom = failure.symptom();
        if !failure.needs_experiment() {
            let is_its = |it: &Cause| {
                // Only an experiment puts a failure in a bucket that an experiment has named.
                let is_bare = it.trigger.is_none() && it.case.is_none();
                [symptom.clone(), symptom.flaky()]
                    .iter()
                    .any(|own| it.symptom == *own && is_bare || own.is_same_bug(&it.symptom))
            };
            let own = self.buckets.filtered(|it| is_its(&it.cause)).pop();
            let bucket = own.or_else(|| self.buckets.by_cause(is_its).pop());
            return Ok(Recognition { bucket, ..Default::default() });
        }
        let mut alike = self.buckets.by_cause(|it| {
            // Only a fresh process tells the frame of a crash.
            let shown = if failure.is_confirmed() {
                it.symptom.clone()
            } else {
                it.symptom.without_frame()
            };
            it.trigger.is_some() && shown == symptom
        });
        if alike.iter().any(|it| it.cause.pass.is_some()) {
            let passes = failure
                .passes
                .clone()
                .map_or_else(|| self.fewest_passes(failure), |it| Ok(Some(it)))?;
            let runs = |name: &String| {
                passes.iter().flatten().any(|it| it.split('=').next() == Some(name))
            };
            alike.retain(|it| it.cause.pass.as_ref().is_none_or(runs));
        }
        // The triggers of other readers and writers are masks all the same, so those buckets come last.
        let (languages, has_passed) = (Languages::of(failure), !self.suspects(failure).is_empty());
        let is_foreign = |it: &Bucket| !languages.may_show(it.cause.languages, has_passed);
        alike.sort_by_key(is_foreign);
        let mut found = self.bucket_by_trigger(alike, failure)?;
        found.bucket.take_if(|it| is_foreign(it));
        Ok(found)
    }

    /// A failure joins a bucket only if it passes once the sites of that trigger are rewritten, and a
    /// like rewrite elsewhere does not cure it.
    fn bucket_by_trigger(
        &self,
        mut buckets: Vec<Bucket>,
        failure: &Failure,
    ) -> Result<Recognition, NoVerdict> {
        let mut masks = Vec::from_iter(buckets.iter().filter_map(|it| it.cause.trigger.clone()));
        let scene = &failure.case.scene;
        buckets.retain(|it| {
            it.cause.trigger.as_ref().is_some_and(|it| it.can_be_taken_out() && it.is_in(scene))
        });
        let present = Vec::from_iter(buckets.iter().filter_map(|it| it.cause.trigger.as_ref()));
        let attempt = |scene: Scene, limits| self.trial(failure, &Case::new(scene), limits);
        let without =
            |triggers: &[&Trigger]| trigger::without(triggers, scene).unwrap_or(scene.clone());
        let limits = self.testers.limits;
        match (!present.is_empty()).then(|| attempt(without(&present), limits)).transpose()? {
            Some(Trial::Passes) => {}
            Some(Trial::Fails) | None => return Ok(Recognition { masks, ..Default::default() }),
            Some(Trial::Unclear) => {
                masks.retain(|it| !present.contains(&it));
                return Ok(Recognition { masks, is_suspected: true, bucket: None });
            }
        }
        for (at, (bucket, &own)) in buckets.iter().zip(&present).enumerate() {
            // A case with several bugs shows each of them once the others are taken out.
            let rest = [&present[..at], &present[at + 1..]].concat();
            let alone = match without(&rest) {
                alone if rest.is_empty() || attempt(alone.clone(), limits)? == Trial::Fails => {
                    alone
                }
                _ if attempt(without(&[own]), limits)? == Trial::Passes => scene.clone(),
                _ => continue,
            };
            let control =
                own.rewritten_elsewhere(&alone).map(|it| attempt(it, self.hasty_limits(failure)));
            if control.transpose()?.is_none_or(|it| it == Trial::Fails) {
                masks.retain(|it| it != own && alone != *scene);
                return Ok(Recognition {
                    bucket: Some(bucket.clone()),
                    masks,
                    is_suspected: false,
                });
            }
        }
        masks.retain(|it| !present.contains(&it));
        Ok(Recognition { masks, is_suspected: true, bucket: None })
    }

    /// What a small failing case passes without, if anything.
    pub(super) fn find_trigger(&self, failure: &Failure) -> Result<Option<Trigger>, NoVerdict> {
        let scene = &failure.case.scene;
        let words: usize =
            scene.subjects().into_iter().map(|id| scene[id].binary.words().len()).sum();
        let is_steady = failure.rate().is_none() && !failure.resets_hardware();
        if self.runs == 0 || words > MAX_WORDS || !is_steady || failure.demand().is_none() {
            return Ok(None);
        }
        let trial = |case: &Case| self.trial(failure, case, self.hasty_limits(failure));
        let found = trigger::find(&failure.case, failure.assessment.is_undefined, trial)?;
        if found.is_some() || [Verdict::Mismatch, Verdict::Hang].contains(&failure.verdict()) {
            return Ok(found);
        }
        // A compiler stops at its first complaint, so a reduction may have given it cause for a second.
        let is_cured = |trial| if trial == Trial::Fails { trial } else { Trial::Passes };
        trigger::find(&failure.case, false, |case| trial(case).map(is_cured))
    }

    /// The trigger of `finding`, if the reduction has slipped to it: the variant has that operation
    /// only in other forms, and still fails with those rewritten.
    pub(super) fn slipped_to(&self, finding: &Finding) -> Result<Option<Trigger>, NoVerdict> {
        let (failure, scene) = (&finding.failure, &finding.variant.scene);
        let Some(trigger) = finding.cause.trigger.clone().filter(|it| !it.is_in(scene)) else {
            return Ok(None);
        };
        let rest = trigger::without(&[&trigger.without_properties()], scene).map(Case::new);
        let trial = rest.map(|case| self.trial(failure, &case, self.hasty_limits(failure)));
        Ok((trial.transpose()? == Some(Trial::Fails)).then_some(trigger))
    }

    /// Whether `failure` goes away once the sites of `trigger` are rewritten.
    pub(super) fn needs(&self, failure: &Failure, trigger: &Trigger) -> Result<bool, NoVerdict> {
        if !trigger.can_be_taken_out() {
            return Ok(trigger.is_in(&failure.case.scene));
        }
        let Some(scene) = trigger::without(&[trigger], &failure.case.scene) else {
            return Ok(false);
        };
        Ok(self.trial(failure, &Case::new(scene), self.testers.limits)? != Trial::Fails)
    }

    fn trial(&self, failure: &Failure, case: &Case, limits: Limits) -> Result<Trial, NoVerdict> {
        (self.between_runs)()?;
        let request = self.request(case, Scrutiny::Seeking(&failure.assessment));
        Ok(
            match super::passing_over(
                self.testers.run(&failure.narrowed(), limits, request).map(Some),
            )? {
                Some(run) if run.verdict == Verdict::Pass => Trial::Passes,
                Some(run) if fails_alike_ignoring_frame(&failure.assessment, &run) => Trial::Fails,
                _ => Trial::Unclear,
            },
        )
    }
}
