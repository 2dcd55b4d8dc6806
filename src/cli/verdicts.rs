//! The lines of `run` and `compare`: a verdict, with the blame and the signature that a campaign would give.

use std::sync::{Arc, Once};

use isoshade_judge::Case;
use isoshade_targets::Setup;
use serde_json::json;

use super::status::{Error, Status};
use super::{Output, config, options};
use crate::investigate::{Buckets, Failure, Goal, Investigator, Testers, passing_over};
use crate::logs::Signature;
use crate::oracle::{Assessment, Verdict};

/// How much is done to name a failure.
#[derive(Debug, clap::Args)]
pub struct Options {
    /// With --json or known bugs: the most runs for reducing a failure that says nothing of its cause, which gives its
    /// signature; 0 confirms and reduces none
    #[arg(long, value_name = "N", default_value_t = 2000)]
    runs: usize,
}

/// Prints verdicts on some targets.
pub struct Verdicts {
    pub setups: Vec<Arc<Setup>>,
    output: Output,
    runs: usize,
    testers: Testers,
    buckets: Buckets,
    witnesses: Once,
}

impl Verdicts {
    pub fn new(
        targets: &options::Targets,
        options: &Options,
        output: Output,
    ) -> Result<Self, Error> {
        // Only JSON shows a signature, and only a witness needs one for a bug to be known.
        let runs = if output.json || config().witnesses().exists() { options.runs } else { 0 };
        let (setups, testers) = (targets.drawn()?, targets.testers());
        Ok(Self {
            setups,
            output,
            runs,
            testers,
            buckets: Buckets::default(),
            witnesses: Once::new(),
        })
    }

    /// Prints the verdict on a file. That of a pass tells what the scene has output.
    pub fn print(
        &self,
        file: &str,
        setup: &Arc<Setup>,
        case: Option<&Case>,
        assessment: &Assessment,
    ) -> Result<Status, Error> {
        let (target, Assessment { verdict, outputs, .. }) = (&setup.target, assessment);
        let mut detail = assessment.detail.clone();
        if let (Verdict::Pass, Some(case), Some(outputs)) = (verdict, case, outputs) {
            let parts = [super::output::summary(&case.scene, outputs), detail];
            detail = Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join("; ");
        }
        let signature = match case {
            _ if !verdict.is_failure() || assessment.blame.is_none() => None,
            Some(case) => {
                self.signature(Failure::new(Arc::clone(setup), case.clone(), assessment.clone()))?
            }
            None => Some(Signature::placed(assessment)),
        };
        let blame = signature.as_ref().and_then(Signature::blame).or(Some(assessment.blamed()));
        let blame = blame.filter(|it| !it.is_empty());
        let known = signature.as_ref().and_then(|it| self.buckets.known(it, &config().known));

        let mut text = format!("{file} on {target}: {verdict}");
        let is_plain = |name: &&str| target.steps.is_empty() && *name == setup.blamed_executor();
        text.extend(blame.filter(|it| !is_plain(it)).map(|name| format!(" in {name}")));
        text.extend((!detail.is_empty()).then(|| format!(": {detail}")));
        text.extend(known.map(|it| format!(" (known: {})", it.link().unwrap_or("no link"))));
        let json = json!({
            "file": file,
            "target": target.to_string(),
            "verdict": verdict,
            "detail": detail,
            "blame": blame,
            "signature": signature,
            "known": known.is_some(),
            "outputs_checked": target.executor.work().checks_outputs(),
        });
        self.output.result(&text, &json)?;
        Ok(Status::failed_if(verdict.is_failure() && known.is_none()))
    }

    /// The signature of the failure's bucket, unless it does not come back.
    fn signature(&self, failure: Failure) -> Result<Option<Signature>, Error> {
        // Each run of a failure on hardware may reset the device.
        let is_cheap = self.runs > 0 && !failure.resets_hardware();
        let goal = if is_cheap { Goal::Signature } else { Goal::Blame };
        let (runs, jobs) = (self.runs, options::jobs(None));
        let investigator =
            Investigator { runs, jobs, ..Investigator::new(&self.testers, &self.buckets, goal) };
        let mut witnessed = Ok(());
        if failure.symptom().is_weak() {
            self.witnesses.call_once(|| {
                witnessed = investigator.run_witnesses(
                    (&config().known, &config().witnesses()),
                    &self.setups,
                    false,
                );
            });
        }
        witnessed?;
        let conclusion = passing_over(investigator.investigate(failure, None, &mut ()).map(Some))?;
        Ok(conclusion.and_then(|it| it.signature().cloned()))
    }
}
