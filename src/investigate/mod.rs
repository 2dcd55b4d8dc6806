//! The one way from a failure to a finding: confirm it, reduce it, and find its cause.
//!
//! A [`Tester`] runs a case on a target and asks the oracle. Whatever fails is given to
//! [`Investigator::investigate`], by every command.

mod adjustment;
mod buckets;
mod canary;
mod cause;
mod confirm;
mod deferred;
mod described;
mod failure;
mod finding;
mod known;
mod opinions;
mod other_writer;
mod pair;
mod passes;
mod quirks;
mod recheck;
mod reduction;
mod script;
mod source;
mod subgroups;
mod tester;
mod testers;
pub mod text;
mod triggers;
mod validation;
mod witnesses;
mod written;

use std::sync::Arc;

use isoshade_judge::Case;
use isoshade_mutate::Prepared;
use isoshade_mutate::transform::Transformation;
use isoshade_scene::{Outputs, ShaderId};
use isoshade_targets::Setup;
use isoshade_tools::{Unavailable, stop};

pub use self::adjustment::Adjustment;
pub use self::buckets::{Bucket, Buckets};
pub use self::cause::Cause;
pub use self::deferred::Deferred;
pub use self::described::Tried;
pub use self::failure::Failure;
pub use self::finding::{Finding, survivor};
pub use self::known::{Known, KnownBug};
pub use self::quirks::avoid;
pub use self::recheck::State;
pub use self::source::lacks;
pub use self::tester::{Layer, Scrutiny, Tester};
pub use self::testers::Testers;
use self::triggers::Recognition;
pub use self::witnesses::{WITNESSES, witness_files};
use crate::logs::Signature;
use crate::oracle::{Assessment, NoVerdict};
use crate::store::TestId;

/// How far an investigation goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// To the compiler at fault, and the bucket if that is known already. Nothing is confirmed.
    Blame,
    /// To a confirmed failure, which can then wait in a campaign's queue. Nothing is reduced.
    Confirmation,
    /// To the signature. A failure is reduced only if it says nothing of its cause.
    Signature,
    /// To all that a report needs.
    Report,
}

/// Investigates failures under one set of conditions.
#[derive(Clone, Copy)]
pub struct Investigator<'i> {
    /// What runs cases.
    pub testers: &'i Testers,
    /// The bugs that have been met so far.
    pub buckets: &'i Buckets,
    /// How far to go.
    pub goal: Goal,
    /// Whether a failure joins a confirmed bucket without a fresh process.
    pub presumes: bool,
    /// Whether a failure is reduced before it joins a bucket, though it matches one.
    pub doubts: bool,
    /// Whether a failure with this symptom, which says nothing of its cause, must wait as it is.
    pub is_crowded: &'i (dyn Fn(&Signature) -> bool + Sync),
    /// Is called before each run of a reduction or an experiment, so that a campaign can go on testing.
    pub between_runs: &'i (dyn Fn() -> Result<(), NoVerdict> + Sync),
    /// The most runs that reduce a case.
    pub runs: usize,
    /// The number of candidates that are tried at once.
    pub jobs: usize,
    /// Whether a reduction must settle for what it has.
    pub is_stopped: &'i (dyn Fn() -> bool + Sync),
    /// A target on which a case must pass to be a finding.
    pub baseline: Option<&'i Arc<Setup>>,
    /// What outputs are held against, for want of a judgement.
    pub expected: Option<&'i Outputs>,
    /// Gives the targets on which a reduced case is run for its report.
    pub others: &'i (dyn Fn() -> Vec<Arc<Setup>> + Sync),
    /// The campaign's test on whose behalf cases are run.
    pub test: Option<&'i TestId>,
    /// The witnesses of described bugs that have been run, if any are to be.
    pub tried: Option<&'i Tried>,
}

/// How a failing case was made.
#[derive(Clone, Copy)]
pub struct Origin<'o> {
    /// The reference.
    pub reference: &'o Prepared,
    /// The shader that was transformed.
    pub shader: ShaderId,
    /// What was done to that shader.
    pub recipe: &'o [Transformation],
    /// What was done after that, if anything.
    pub adjustment: Option<Adjustment<'o>>,
}

/// Keeps a reduction's work so far, in case the process is killed.
pub trait Observer {
    /// A reduction begins. The answer is a smaller case to go on from, which an earlier process found.
    fn begins(&mut self, _so_far: &Finding) -> Result<Option<Case>, NoVerdict> {
        Ok(None)
    }

    /// The reduction has found a smaller case.
    fn improves(&mut self, _best: &Case) -> Result<(), Unavailable> {
        Ok(())
    }
}

/// An observer that keeps nothing.
impl Observer for () {}

/// What has come of a failure.
#[derive(Debug)]
pub enum Conclusion {
    /// It is the first of its bucket, and this is all that its report needs.
    New(Box<Finding>),
    /// It is in a bucket that needs no report of it.
    Bucketed {
        /// The bucket's.
        signature: Signature,
        /// Whether it was spared a fresh process.
        is_presumed: bool,
    },
    /// It is confirmed and may be new, and the goal was no more than that.
    Unreduced(Box<Finding>),
    /// It has this symptom, and is left for later without being confirmed.
    Postponed(Signature),
    /// It never came back.
    Unconfirmed(Box<Finding>),
    /// The baseline does not pass it either.
    OnBaseline,
}

impl Conclusion {
    /// The signature of the failure's bucket, if it has one.
    pub fn signature(&self) -> Option<&Signature> {
        match self {
            Self::New(finding) | Self::Unreduced(finding) => Some(&finding.signature),
            Self::Bucketed { signature, .. } => Some(signature),
            Self::Postponed(_) | Self::Unconfirmed(_) | Self::OnBaseline => None,
        }
    }
}

impl<'i> Investigator<'i> {
    /// An investigator for a command that was not told otherwise.
    pub fn new(testers: &'i Testers, buckets: &'i Buckets, goal: Goal) -> Self {
        Self {
            testers,
            buckets,
            goal,
            presumes: false,
            doubts: false,
            is_crowded: &|_| false,
            between_runs: &|| Ok(()),
            runs: 1500,
            jobs: 1,
            is_stopped: &stop::is_due,
            baseline: None,
            expected: None,
            others: &Vec::new,
            test: None,
            tried: None,
        }
    }

    /// Finds out what `failure` is. A variant comes with its `origin`.
    pub fn investigate(
        &self,
        failure: Failure,
        origin: Option<Origin>,
        observer: &mut dyn Observer,
    ) -> Result<Conclusion, NoVerdict> {
        if let Some(simpler) = self.on_simpler_target(&failure)? {
            // A witness may show its bug only on the simpler target.
            self.run_described(&simpler, &simpler.setup)?;
            match self.investigate_in_place(simpler, origin, observer)? {
                Conclusion::Unconfirmed(_) => {}
                conclusion => return Ok(conclusion),
            }
        }
        self.investigate_in_place(failure, origin, observer)
    }

    /// The same, on the target that `failure` has.
    fn investigate_in_place(
        &self,
        mut failure: Failure,
        origin: Option<Origin>,
        observer: &mut dyn Observer,
    ) -> Result<Conclusion, NoVerdict> {
        // Each run of it resets a device, so a second one waits until the first has a bucket.
        let reset_turn = failure.resets_hardware().then(|| self.testers.reset_turn());
        let may_wait =
            self.goal == Goal::Confirmation && self.presumes && failure.needs_experiment();
        if may_wait && (self.is_crowded)(&failure.symptom()) {
            return Ok(Conclusion::Postponed(failure.symptom()));
        }
        if self.presumes && !self.doubts || self.goal == Goal::Blame {
            let Recognition { bucket, is_suspected, .. } = self.recognise(&failure)?;
            if may_wait && is_suspected {
                return Ok(Conclusion::Postponed(failure.symptom()));
            }
            let bucket = bucket.filter(|it| it.is_confirmed && self.needs_no_report(it));
            if bucket.is_some() || self.goal == Goal::Blame {
                let signature = bucket.map_or_else(|| failure.symptom(), |it| it.signature);
                return Ok(Conclusion::Bucketed { signature, is_presumed: true });
            }
        }

        self.confirm(&mut failure)?;
        if !failure.is_confirmed() {
            return Ok(Conclusion::Unconfirmed(Finding::unreduced(failure, origin).into()));
        }
        if !self.passes_on_baseline(&failure)? {
            return Ok(Conclusion::OnBaseline);
        }
        if let Some(earlier) = self.in_earlier_pass(&mut failure)? {
            match self.investigate(earlier, origin, observer)? {
                Conclusion::Unconfirmed(_) => {}
                conclusion => return Ok(conclusion),
            }
        }

        let mut recognition =
            if self.doubts { Recognition::default() } else { self.recognise(&failure)? };
        if recognition.bucket.as_ref().is_none_or(|it| !self.needs_no_report(it)) {
            if self.goal != Goal::Signature {
                self.testers.ensure_target_works(&failure.setup)?;
            }
            self.measure(&mut failure)?;
        }
        if recognition.bucket.is_none() && !failure.needs_experiment() {
            recognition.bucket = Some(Bucket::of(Cause::of(&failure)));
        }
        // A failure that resets a device is not reduced, so it has nothing to wait for.
        if self.goal == Goal::Confirmation && !failure.resets_hardware() {
            return Ok(self.reserve(Finding::unreduced(failure, origin), recognition));
        }
        let claim = match recognition.bucket.take().map(|bucket| self.buckets.claim(bucket)) {
            Some(Err(signature)) => {
                return Ok(Conclusion::Bucketed { signature, is_presumed: false });
            }
            Some(Ok(claim)) => Some(claim),
            None => None,
        };
        drop(reset_turn);
        let finding = Finding::unreduced(failure, origin);
        let goal = if self.goal == Goal::Confirmation { Goal::Report } else { self.goal };
        Self { goal, ..*self }.reduce_and_bucket(finding, origin, claim, recognition, observer)
    }

    /// Marks the bucket of a confirmed failure as waiting. A wrong output with no known trigger has none yet.
    fn reserve(&self, mut finding: Finding, recognition: Recognition) -> Conclusion {
        match recognition.bucket.map(|it| self.buckets.reserve(it)) {
            Some(Err(signature)) => return Conclusion::Bucketed { signature, is_presumed: false },
            Some(Ok(bucket)) => finding.join(&bucket),
            None if recognition.is_suspected => {
                return Conclusion::Postponed(finding.failure.symptom());
            }
            None => {}
        }
        Conclusion::Unreduced(finding.into())
    }

    fn needs_no_report(&self, bucket: &Bucket) -> bool {
        match self.goal {
            Goal::Blame | Goal::Signature => true,
            Goal::Confirmation => bucket.has_report || bucket.is_waiting,
            Goal::Report => bucket.has_report,
        }
    }

    /// Runs `case` on `setup`, in a worker that may have run others.
    pub fn run(
        &self,
        setup: &Arc<Setup>,
        case: &Case,
        scrutiny: Scrutiny,
    ) -> Result<Assessment, NoVerdict> {
        self.testers.run(setup, self.testers.limits, self.request(case, scrutiny))
    }

    fn request<'r>(&'r self, case: &'r Case, scrutiny: Scrutiny<'r>) -> testers::Request<'r> {
        testers::Request { case, expected: self.expected, scrutiny, test: self.test }
    }
}

/// A candidate is no test of ours, so one on which isoshade fails a check on itself is passed over.
pub fn passing_over<T: Default>(result: Result<T, NoVerdict>) -> Result<T, NoVerdict> {
    match result {
        Err(NoVerdict::SelfCheck(_)) => Ok(T::default()),
        other => other,
    }
}
