//! Running a test on its targets.

use std::sync::Arc;

use isoshade_judge::Case;
use isoshade_scene::{Language, Outputs};
use isoshade_targets::{Setup, Work};

use super::epoch::Epoch;
use super::job::Job;
use super::shares::Cost;
use super::test::Made;
use super::weights::Ingredient;
use crate::investigate::{Adjustment, Conclusion, Deferred, Failure, Investigator, Scrutiny};
use crate::logs::Signature;
use crate::oracle::{Assessment, NoVerdict, Verdict};
use crate::store::{Activity, Count};

/// A variant as it is run: with its triggers rewritten, if it has any.
pub struct Steered<'m> {
    made: &'m Made,
    variant: Deferred<'m>,
    is_rewritten: bool,
}

/// What a variant has come to on one target.
pub struct Ran<'m> {
    /// The verdict of its last run, which is the first to fail.
    assessment: Assessment,
    /// If that is a failure, this is it, with what was done to the variant after its recipe.
    pub failure: Option<(Failure, Option<Adjustment<'m>>)>,
    other_inputs: u64,
    seconds: f32,
}

impl Made {
    pub fn steered(&self) -> Result<Steered<'_>, NoVerdict> {
        let Self { test, variant, is_sampled, .. } = self;
        let plain = Deferred::new(&test.entry.prepared.case, test.shader, variant.clone());
        // A rewritten variant is not held against its reference.
        is_sampled.then(|| plain.judged()).transpose()?;
        let rewritten = plain.adjusted(test.adjustment(None));
        Ok(Steered {
            made: self,
            is_rewritten: rewritten.is_some(),
            variant: rewritten.unwrap_or(plain),
        })
    }
}

impl Job<'_> {
    /// Makes and runs the job's test. False if no reference is left to make it from.
    pub fn run_test(&mut self, epoch: &Epoch) -> Result<bool, NoVerdict> {
        let Some(made) = self.make_test(epoch)? else { return Ok(false) };
        let targets = made.targets.iter().map(|&it| Ingredient::Target(it));
        self.campaign.state().yields.note_test(targets.chain(made.test.ingredients()));
        let result = made.steered().and_then(|steered| {
            let seconds =
                (made.seconds + self.spent_on(Activity::Generating)) / made.targets.len() as f32;
            made.targets.iter().try_for_each(|&target| {
                let cost = self.test_on(epoch, &steered, target)?;
                let cost = Cost { seconds: cost.seconds + seconds, ..cost };
                self.campaign.state().costs.add(target, made.size, cost);
                Ok(())
            })
        });
        self.recording_self_check(&made.test, result).map(|_| true)
    }

    /// Runs a variant on `target`, counts its verdict, and takes its failure as far as the queue.
    fn test_on(
        &mut self,
        epoch: &Epoch,
        steered: &Steered,
        target: usize,
    ) -> Result<Cost, NoVerdict> {
        let (test, ran) = (&steered.made.test, self.run_variant(epoch, steered, target)?);
        let mut cost = Cost { tests: 1.0, seconds: ran.seconds, ..Cost::default() };
        let (name, verdict) = (self.name(target), ran.assessment.verdict);
        if verdict == Verdict::Unsupported {
            let reason = Signature::reason(&ran.assessment);
            self.count(Count::Unsupported { target: name.clone(), reason });
            if test.entry.language() != Language::Spv {
                // No table says what a reader of source text lacks, so the weights learn it.
                self.campaign.state().yields.note_finding(test.entry.ingredients(), false);
            }
        } else {
            let instructions =
                steered.variant.provisional.scene[test.shader].binary.instruction_count();
            self.add(Count::Instructions(name.clone()), instructions as u64);
            self.campaign.state().reach(test.ingredients());
            cost.instructions = instructions as f32;
        }
        self.count(Count::Verdict { target: name, verdict });
        let further = [
            (Count::Widened, ran.assessment.is_wider.into()),
            (Count::OtherInputs, ran.other_inputs),
        ];
        further.into_iter().filter(|it| it.1 > 0).for_each(|(what, count)| self.add(what, count));

        let Some((failure, adjustment)) = ran.failure else { return Ok(cost) };
        let start = self.clock;
        match self.admit((test, adjustment), target, failure, None)? {
            Conclusion::Bucketed { signature, is_presumed } => {
                self.count(Count::Findings(signature));
                is_presumed.then(|| self.count(Count::Presumed));
                cost.repeats = 1.0;
            }
            Conclusion::New(finding) => self.count(Count::Findings(finding.signature)),
            Conclusion::Unreduced(finding) if finding.described.is_none() => cost.unmatched = 1.0,
            _ => {}
        }
        Ok(Cost { seconds: cost.seconds + (self.clock - start).as_secs_f32(), ..cost })
    }

    /// Runs a variant on `target`; and while it passes, on the further inputs that `epoch` asks for.
    pub fn run_variant<'m>(
        &mut self,
        epoch: &Epoch,
        Steered { made, variant, is_rewritten }: &Steered<'m>,
        target: usize,
    ) -> Result<Ran<'m>, NoVerdict> {
        let (test, setup, start) = (&made.test, self.setup(target, variant), self.clock);
        let checks_only_us =
            setup.target.steps.is_empty() && setup.target.executor.work() == Work::Nothing;
        let is_invalid = variant.provisional.scene.invalid_shader().is_some();
        let (case, scrutiny) = match made.is_sampled || checks_only_us || is_invalid {
            true if checks_only_us => (variant.judged()?, Scrutiny::Full),
            true => (variant.judged()?, Scrutiny::Sampling),
            // A mistake of ours must not hang a device.
            false if setup.hardware().is_some() => (variant.judged()?, Scrutiny::Screening(None)),
            false => (&variant.provisional, Scrutiny::Screening(Some(variant))),
        };
        self.spent_on(Activity::Judging);
        let mut assessment =
            self.run_on((target, &setup), case, test.expected(target), scrutiny)?;
        let mut failing = match assessment.verdict.is_failure() {
            true => Some((variant.judged()?.clone(), is_rewritten.then(|| test.adjustment(None)))),
            false => None,
        };

        let is_judged = test.entry.prepared.case.standard.is_ok() && !is_invalid;
        let sets =
            epoch.shares.as_ref().filter(|_| is_judged).map_or(0, |it| it.other_inputs(target));
        let mut other_inputs = 0;
        for set in 0..sets {
            let inputs = Some(self.index().wrapping_mul(sets).wrapping_add(set));
            let is_due = assessment.verdict == Verdict::Pass;
            let other =
                is_due.then(|| variant.adjusted(Adjustment { triggers: &[], inputs })).flatten();
            let Some(Deferred { provisional: case, .. }) = other else { continue };
            self.spent_on(Activity::Judging);
            let run = self.run_on((target, &setup), &case, None, Scrutiny::Screening(None))?;
            other_inputs += 1;
            if run.verdict.is_failure() {
                let triggers = if *is_rewritten { &test.triggers[..] } else { &[] };
                (assessment, failing) = (run, Some((case, Some(Adjustment { triggers, inputs }))));
            }
        }
        self.spent_on(Activity::Judging);
        let failure = failing
            .map(|(case, adjustment)| (Failure::new(setup, case, assessment.clone()), adjustment));
        Ok(Ran { assessment, failure, other_inputs, seconds: (self.clock - start).as_secs_f32() })
    }

    /// Runs a case on `setup`, which is `target` with its random choices made.
    pub fn run_on(
        &mut self,
        (target, setup): (usize, &Arc<Setup>),
        case: &Case,
        expected: Option<&Outputs>,
        scrutiny: Scrutiny,
    ) -> Result<Assessment, NoVerdict> {
        let investigator =
            Investigator { expected, test: Some(&self.test), ..self.campaign.investigator() };
        let assessment = investigator.run(setup, case, scrutiny);
        self.spent_on(Activity::Running(self.name(target)));
        if assessment.as_ref().is_ok_and(|it| it.verdict.is_failure()) {
            self.campaign.state().failed_targets.insert(self.name(target));
        }
        assessment
    }
}
