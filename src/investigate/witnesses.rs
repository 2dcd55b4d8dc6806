//! The witnesses of known bugs. A known bug that has no message of its own holds only while its witness
//! fails, so that it never hides another bug for good.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use isoshade_judge::Case;
use isoshade_targets::Setup;
use isoshade_tools::note;
use serde_json::Value;

use super::{Bucket, Cause, Investigator, Known, State};
use crate::logs::Signature;
use crate::oracle::{NoVerdict, Verdict};
use crate::store::{Files, REPORT_JSON, SCRIPT, StoredReport};

/// The folder beside `isoshade.toml` that has a folder for each witness, named as its report is.
pub const WITNESSES: &str = "isoshade-known";

/// The files of the witness of a report, which are a report themselves.
pub fn witness_files(mut report: Value, script: Vec<u8>, cause: &Cause) -> Files {
    (report["cause"], report["files"]) = (serde_json::json!(cause), [SCRIPT].into());
    vec![(SCRIPT.to_owned(), script), (REPORT_JSON.to_owned(), format!("{report:#}\n").into())]
}

/// Whether `setup` runs a witness through each step of the target `name`, with each of its passes.
fn has_steps_of(setup: &Setup, name: &str) -> bool {
    fn passes(target: &str) -> BTreeSet<(&str, &str)> {
        let steps = target.rsplit('+').skip(1).map(|it| it.split_once(':').unwrap_or((it, "")));
        steps.flat_map(|(step, option)| option.split(',').map(move |pass| (step, pass))).collect()
    }
    passes(name).is_subset(&passes(&setup.with_options_of(name).target.to_string()))
}

impl Investigator<'_> {
    /// Runs the witness in `folder` of each known bug of `targets`, and gives a bucket to each that still
    /// fails. A hang or a lost device is run on hardware only if that `may_be_reset`.
    pub fn run_witnesses(
        &self,
        (known, folder): (&Known, &Path),
        targets: &[Arc<Setup>],
        may_be_reset: bool,
    ) -> Result<(), NoVerdict> {
        for signature in known.signatures() {
            let own = targets
                .iter()
                .filter(|it| signature.blame().is_some_and(|blame| it.has_any_of(blame)));
            let own = Vec::from_iter(own);
            let folder = folder.join(signature.id());
            let resets = [Verdict::Hang, Verdict::DeviceLost].contains(&signature.verdict());
            if own.is_empty() {
                continue;
            } else if folder.exists() {
                let safe =
                    own.into_iter().filter(|it| may_be_reset || !resets || it.hardware().is_none());
                self.run_witness(signature, &folder, safe)?;
            } else if signature.verdict() == Verdict::Mismatch {
                note(&format!(
                    "this known bug has no witness, so it hides no new finding: {signature}\n  To renew \
                     it, run `isoshade triage FOLDER --accept` on the campaign that has its report."
                ));
            }
        }
        Ok(())
    }

    fn run_witness<'t>(
        &self,
        signature: &Signature,
        folder: &Path,
        targets: impl Iterator<Item = &'t Arc<Setup>>,
    ) -> Result<(), NoVerdict> {
        let (report, case) = match StoredReport::read(folder)
            .and_then(|it| Ok((crate::store::script(folder)?, it)))
        {
            Ok((case, report)) => (report, case),
            Err(_) if isoshade_tools::stop::is_due() => return Err(NoVerdict::Stopped),
            Err(why) => {
                note(&format!(
                    "warning: a known bug is off, since its witness cannot be read: {why}"
                ));
                return Ok(());
            }
        };
        let Some(cause) = report.cause() else { return Ok(()) };
        let bucket = Bucket {
            signature: signature.clone(),
            witnessed: Some(signature.clone()),
            forms: report.forms(),
            ..Bucket::of(cause)
        };
        let mut states = Vec::new();
        for setup in targets {
            match self.add_if_failing(bucket.clone(), (&report, case.clone()), setup)? {
                Some(State::StillFailing) => return Ok(()),
                // The bug may lie in a writer or a pass that this target does not run.
                Some(State::Fixed) if !has_steps_of(setup, &report.target) => {}
                state => states.extend(state),
            }
        }
        let why = match () {
            () if states.contains(&State::Fixed) && !states.contains(&State::FailingOtherwise) => {
                "looks fixed, since its witness passes"
            }
            // A bug that has a message of its own is known by that.
            () if !bucket.cause.is_by_experiment() => return Ok(()),
            () if states.contains(&State::FailingOtherwise) => {
                "is off, since its witness fails in another way"
            }
            () => "is off, since none of these targets tests its witness",
        };
        note(&format!("this known bug {why}: {signature}\n  {}", folder.display()));
        Ok(())
    }

    /// Adds `bucket` if `case`, which is the script of `report`, still fails on `target`.
    pub(super) fn add_if_failing(
        &self,
        bucket: Bucket,
        (report, case): (&StoredReport, Case),
        target: &Arc<Setup>,
    ) -> Result<Option<State>, NoVerdict> {
        // A random list of passes would not be the one that fails.
        let setup = &Arc::new(target.with_options_of(&report.target));
        let state = super::passing_over(self.recheck(report, &case, setup).map(|it| Some(it.0)))?;
        if state == Some(State::StillFailing) {
            let (witness, kind) = (Some(case.into()), report.last_kind());
            self.buckets.add(Bucket { is_confirmed: true, witness, kind, ..bucket });
        }
        Ok(state)
    }
}
