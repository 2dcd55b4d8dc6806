//! A failure's way into a bucket or into the queue, and the writing of its report.

use isoshade_mutate::reduce::Budget;
use isoshade_scene::load::{FrontEndFailure, FrontEndFault};

use super::Campaign;
use super::job::{Job, MAX_SAVED};
use super::shares::Cost;
use super::test::Test;
use super::weights::Ingredient;
use crate::investigate::{Adjustment, Conclusion, Failure, Finding, Goal, Investigator, text};
use crate::logs::Signature;
use crate::oracle::NoVerdict;
use crate::report::{self, Report, TestNumber};
use crate::store::{Activity, Count, Files, Shelf, Stage, Waiting};

/// Of the matches of a trigger, the first whose number is a power of this is reduced, and each later one.
const SAMPLE_BASE: u64 = 8;

impl Job<'_> {
    /// Finds the bucket of a failure, or confirms it and has it wait. Nothing is reduced. A failure of a
    /// `reference` itself comes with the index of its source and its name.
    pub fn admit(
        &mut self,
        (test, adjustment): (&Test, Option<Adjustment>),
        target: usize,
        failure: Failure,
        reference: Option<(usize, String)>,
    ) -> Result<Conclusion, NoVerdict> {
        let (campaign, id) = (self.campaign, self.test.clone());
        let investigator = Investigator { test: Some(&id), ..campaign.investigator() };
        investigator.run_described(&failure, &campaign.plan.targets[target])?;
        self.spent_on(Activity::Known);
        let investigator = Investigator {
            goal: Goal::Confirmation,
            expected: test.expected(target),
            is_stopped: &|| campaign.is_out_of_time(),
            is_crowded: &|symptom| campaign.is_crowded(symptom),
            others: &|| campaign.others().to_vec(),
            ..investigator
        };
        let conclusion = investigator.investigate(failure, Some(test.origin(adjustment)), &mut ());
        let bucket = conclusion.as_ref().ok().and_then(Conclusion::signature);
        let is_old = bucket.is_some_and(|it| campaign.is_old(it));
        self.spent_on(if is_old { Activity::Known } else { Activity::Confirming });

        let (conclusion, seen) = (conclusion?, campaign.state().ledger.elapsed.as_secs_f64());
        let is_variant = reference.is_none();
        let waiting = |stage, signature: &Signature| {
            let (turn, target) = (id.turn, campaign.names[target].clone());
            Waiting { turn, target, reference, stage, signature: signature.clone(), seen }
        };
        match &conclusion {
            Conclusion::Unreduced(finding) => {
                self.write_report(test, finding)?;
                let waiting = waiting(Stage::Reported, &finding.signature);
                campaign.state().desk.keep(&waiting, (finding.failure.clone(), adjustment));
                self.waiting.push(waiting);
            }
            Conclusion::Postponed(symptom) if campaign.has_room_for(symptom) => {
                self.waiting.push(waiting(Stage::Unconfirmed, symptom));
            }
            Conclusion::Postponed(_) => self.count(Count::PassedOver),
            Conclusion::Bucketed { signature, .. } if is_variant && campaign.samples(signature) => {
                self.waiting.push(waiting(Stage::Sampled, signature));
            }
            _ => {}
        }
        self.conclude(test, target, &conclusion)?;
        Ok(conclusion)
    }

    /// Writes the folder of a new or unconfirmed finding, and tells the scheduler. The caller counts the finding.
    pub fn conclude(
        &mut self,
        test: &Test,
        target: usize,
        conclusion: &Conclusion,
    ) -> Result<(), NoVerdict> {
        let campaign @ Campaign { store, progress, .. } = self.campaign;
        let mut is_new = false;
        match conclusion {
            Conclusion::New(finding) => {
                self.write_report(test, finding)?;
                let signature = &finding.signature;
                let is_known = campaign.is_known(signature);
                is_new = !is_known && finding.described.is_none();
                let news = match () {
                    () if is_new => "new report",
                    () if is_known => "known bug",
                    () => "already described",
                };
                progress.say(&format!("{news} {}: {signature}", store.report(signature).display()));
            }
            Conclusion::Unconfirmed(finding) => {
                let folder = store.shelf(Shelf::Unconfirmed).join(finding.signature.id());
                if !folder.exists() && store.folders(Shelf::Unconfirmed).len() < MAX_SAVED {
                    store.add_folder(&folder, &self.files(test, finding))?;
                }
                self.count(Count::Unconfirmed);
                return Ok(());
            }
            Conclusion::OnBaseline => self.count(Count::OnBaseline),
            Conclusion::Unreduced(_) => return Ok(()),
            Conclusion::Postponed(_) | Conclusion::Bucketed { .. } => {}
        }
        if let Some(bucket) = conclusion.signature().and_then(|it| campaign.buckets.get(it)) {
            let kind = bucket.kind.filter(|&kind| test.recipe.iter().any(|it| it.kind() == kind));
            let used = test.entry.ingredients().chain([Ingredient::Target(target)]);
            let mut state = campaign.state();
            state.yields.note_finding(used.chain(kind.map(Ingredient::Kind)), is_new);
            state.costs.add(target, 0, Cost { new: is_new.into(), ..Cost::default() });
        }
        Ok(())
    }

    pub fn write_report(&mut self, test: &Test, finding: &Finding) -> Result<(), NoVerdict> {
        let store = self.campaign.store;
        // What is not reduced never takes the place of what is.
        if !(finding.is_cut_short && store.has_report(&finding.signature)) {
            store.add_folder(&store.report(&finding.signature), &self.files(test, finding))?;
        }
        let is_old = finding.described.is_some() || self.campaign.is_known(&finding.signature);
        self.spent_on(if is_old { Activity::Known } else { Activity::Reporting });
        Ok(())
    }

    fn files(&self, test: &Test, finding: &Finding) -> Files {
        let (plan, reference) = (self.campaign.plan, &test.entry.prepared);
        let origin = format!("an adjusted variant of {}", reference.name);
        let report = match finding.is_adjusted {
            // No recipe makes it, so it is its own reference.
            true => Report::of_case(finding, &finding.variant, &origin, plan.limits),
            false if self.test.is_reference => {
                Report::of_case(finding, &reference.case, &reference.name, plan.limits)
            }
            false => Report {
                recipe: reference.recipe(test.shader, finding.recipe.clone()),
                unreduced_length: test.recipe.len(),
                ..Report::of_case(finding, &reference.case, &reference.name, plan.limits)
            },
        };
        report::files(&Report {
            baseline: plan.baseline.as_deref().filter(|_| finding.failure.is_confirmed()),
            test: Some(TestNumber { seed: plan.seed, index: self.index() }),
            ..report
        })
    }
}

impl Campaign<'_> {
    /// Whether the next match of a bucket is to be reduced, in case it is a neighbour of that bug. A message
    /// tells more than a reduction would.
    fn samples(&self, signature: &Signature) -> bool {
        let findings = self.state().ledger.counts.get(&Count::Findings(signature.clone())).copied();
        let is_due = |it: u64| it >= SAMPLE_BASE && SAMPLE_BASE.pow(it.ilog(SAMPLE_BASE)) == it;
        self.plan.is_timed()
            && findings.is_some_and(is_due)
            && self.buckets.get(signature).is_some_and(|it| it.cause.is_by_experiment())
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
