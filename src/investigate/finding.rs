//! From a confirmed failure that may be new to its finding.

use isoshade_judge::Case;
use isoshade_mutate::transform::Transformation;
use isoshade_mutate::trigger::Trigger;
use isoshade_scene::{Scene, ShaderId};
use isoshade_tools::stop;

use super::buckets::Claim;
use super::opinions::Opinion;
use super::triggers::Recognition;
use super::written::Written;
use super::{
    Bucket, Cause, Conclusion, Failure, Goal, Investigator, Observer, Origin, Scrutiny,
    passing_over,
};
use crate::logs::Signature;
use crate::oracle::{Assessment, NoVerdict};

/// A confirmed failure, with all that is known of it.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its bucket's.
    pub signature: Signature,
    /// What tells its bug from others.
    pub cause: Cause,
    /// The smallest case that is known to fail.
    pub failure: Failure,
    /// What is left of its recipe.
    pub recipe: Vec<Transformation>,
    /// The case that this recipe makes.
    pub variant: Case,
    /// What other targets make of the smallest case.
    pub others: Vec<Opinion>,
    /// Its module as source text, if what is compiled from that fails too.
    pub written: Option<Written>,
    /// The name of the folder in isoshade's own `reports/` that describes its bug.
    pub described: Option<String>,
    /// Whether the smallest case is the witness of its bucket, and not what is left of the variant.
    pub is_witness: bool,
    /// Whether the variant is more than its recipe makes, since it was [adjusted](super::Adjustment).
    pub is_adjusted: bool,
    /// The number of runs that reducing the case has taken.
    pub runs: usize,
    /// Whether its reduction is unfinished, or has not begun.
    pub is_cut_short: bool,
}

impl Finding {
    /// The finding of a failure on which no work has been done.
    pub(super) fn unreduced(failure: Failure, origin: Option<Origin>) -> Self {
        let cause = if failure.is_confirmed() {
            Cause::of(&failure)
        } else {
            Cause::bare(failure.symptom())
        };
        Self {
            signature: cause.signature(),
            cause,
            recipe: origin.map(|it| it.recipe.to_vec()).unwrap_or_default(),
            variant: failure.case.clone(),
            failure,
            others: Vec::new(),
            written: None,
            described: None,
            is_witness: false,
            is_adjusted: origin.is_some_and(|it| it.adjustment.is_some()),
            runs: 0,
            is_cut_short: true,
        }
    }

    /// Takes on what is known of `bucket`.
    pub(super) fn join(&mut self, Bucket { signature, cause, described, .. }: &Bucket) {
        (self.signature, self.cause) = (signature.clone(), cause.clone());
        self.described.clone_from(described);
    }

    /// The failing shader of the smallest case, if `transformed` was transformed.
    pub fn shader(&self, transformed: Option<ShaderId>) -> ShaderId {
        let name = transformed
            .and_then(|id| self.variant.scene.shaders.get(id.0))
            .map_or("", |it| &it.name);
        self.failure
            .assessment
            .failing_shader
            .unwrap_or_else(|| survivor(&self.failure.case.scene, name))
    }
}

/// The shader of a reduced scene that was `name`; or, if that is gone, the largest.
pub fn survivor(scene: &Scene, name: &str) -> ShaderId {
    let rank = |&id: &ShaderId| (scene[id].name == name, scene[id].binary.words().len());
    scene.subjects().into_iter().max_by_key(rank).unwrap_or(ShaderId(0))
}

/// Whether a failure's bucket is known before its reduction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bucketing {
    Claimed,
    Unknown,
}

impl Investigator<'_> {
    /// Reduces a failure, and finds its cause. `claim` is its bucket, if that is known already.
    pub(super) fn reduce_and_bucket(
        &self,
        mut finding: Finding,
        origin: Option<Origin>,
        claim: Option<Claim>,
        recognition: Recognition,
        observer: &mut dyn Observer,
    ) -> Result<Conclusion, NoVerdict> {
        if let Some(bucket) = claim.as_ref().map(Claim::bucket) {
            finding.join(bucket);
            self.take_witness(&mut finding, bucket)?;
        }
        let result = match claim {
            Some(_) if finding.is_witness => Ok(()),
            Some(_) => self.reduce_and_explain(
                &mut finding,
                origin,
                &recognition.masks,
                Bucketing::Claimed,
                observer,
            ),
            None => self.find_own_cause(&mut finding, origin, recognition.masks, observer),
        };
        match result {
            // It may well be a bug that has its bucket, so it must not count as another.
            Err(NoVerdict::Stopped) if recognition.is_suspected => return Err(NoVerdict::Stopped),
            Err(NoVerdict::Stopped) => {
                claim.into_iter().for_each(|it| it.keep(&finding));
                finding.is_cut_short = true;
                return Ok(Conclusion::New(finding.into()));
            }
            other => other?,
        }

        let claim = match claim
            .map_or_else(|| self.buckets.claim(Bucket::of(finding.cause.clone())), Ok)
        {
            Ok(claim) => claim,
            Err(signature) => return Ok(Conclusion::Bucketed { signature, is_presumed: false }),
        };
        if claim.bucket().has_form(&finding.cause) {
            finding.join(claim.bucket());
            self.take_witness(&mut finding, claim.bucket())?;
        }
        finding.signature.clone_from(&claim.bucket().signature);
        finding.described.clone_from(&claim.bucket().described);
        claim.keep(&finding);
        if self.goal != Goal::Report {
            return Ok(Conclusion::Bucketed { signature: finding.signature, is_presumed: false });
        }
        // A report that lacks these is whole all the same.
        let written = self.as_written(&finding, origin.map(|it| it.shader));
        finding.written = written.ok().flatten();
        if !finding.is_witness {
            finding.others = self.opinions(&finding.failure);
        }
        Ok(Conclusion::New(finding.into()))
    }

    /// Spares a finding its reduction, if the witness of its bucket fails in the same way on its target. Another
    /// form of that bug may have another message.
    fn take_witness(&self, finding: &mut Finding, bucket: &Bucket) -> Result<(), NoVerdict> {
        let language = finding.failure.case.scene.language();
        let Some(witness) = bucket.witness.as_deref().filter(|it| it.scene.language() == language)
        else {
            return Ok(());
        };
        let mut like = finding.failure.clone();
        if !bucket.forms.is_empty() && like.symptom() != bucket.cause.symptom {
            let run = passing_over(self.run(&like.setup, witness, Scrutiny::Full).map(Some))?;
            let is_its = |it: &Assessment| Signature::placed(it) == bucket.cause.symptom;
            like.assessment = run.filter(is_its).unwrap_or(like.assessment);
        }
        if let Some(mut failure) = self.confirm_on(&like, witness.clone())?
            && self.passes_on_baseline(&failure)?
        {
            self.isolate_passes(&mut failure)?;
            (finding.failure, finding.is_witness, finding.is_cut_short) = (failure, true, false);
        }
        Ok(())
    }

    /// Finds the cause of a failure that has no bucket yet. If its reduction slips to another bug, it is
    /// reduced once more with that one masked.
    fn find_own_cause(
        &self,
        finding: &mut Finding,
        origin: Option<Origin>,
        mut masks: Vec<Trigger>,
        observer: &mut dyn Observer,
    ) -> Result<(), NoVerdict> {
        let mut again = finding.clone();
        self.reduce_and_explain(finding, origin, &masks, Bucketing::Unknown, observer)?;
        if let Some(other) = self.slipped_to(finding)? {
            masks.push(other);
            self.reduce_and_explain(&mut again, origin, &masks, Bucketing::Unknown, &mut ())?;
            *finding = again;
        }
        Ok(())
    }

    /// Reduces a failure, and names its cause. One whose bucket is claimed gets a trigger too, by which
    /// related reports are linked.
    fn reduce_and_explain(
        &self,
        finding: &mut Finding,
        origin: Option<Origin>,
        masks: &[Trigger],
        bucketing: Bucketing,
        observer: &mut dyn Observer,
    ) -> Result<(), NoVerdict> {
        if self.goal == Goal::Report || bucketing == Bucketing::Unknown {
            self.reduce(finding, origin, masks, observer)?;
        }
        if finding.is_cut_short && ((self.is_stopped)() || stop::is_due()) {
            return Err(NoVerdict::Stopped);
        }
        if bucketing == Bucketing::Unknown {
            finding.cause = match self.recognise(&finding.failure)?.bucket {
                Some(bucket) => bucket.cause,
                // Without a run to spend, all that look alike share a weak bucket.
                None if self.runs == 0 => Cause { case: None, ..Cause::of(&finding.failure) },
                None => Cause::of(&finding.failure),
            };
        }
        if finding.cause.trigger.is_none()
            && let Some(trigger) = self.find_trigger(&finding.failure)?
        {
            finding.cause.explain(trigger, &finding.failure);
        }
        Ok(())
    }
}
