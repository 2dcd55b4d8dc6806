//! The bugs in third parties' compilers that isoshade's own `reports/` describe. The binary holds the witness
//! of each, which is run once a target has failed in a like way.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use isoshade_scene::load;
use isoshade_targets::Setup;

use super::{Bucket, Cause, Failure, Investigator};
use crate::oracle::NoVerdict;
use crate::store::{SCRIPT, StoredReport, case_of_script};

/// For each form of each cause: the name of the cause's folder, a `report.json` and its script.
const FILES: &[(&str, &str, &str)] = &include!(concat!(env!("OUT_DIR"), "/described.rs"));

struct Described {
    id: &'static str,
    report: StoredReport,
    cause: Cause,
    script: &'static str,
}

static ALL: LazyLock<Vec<Described>> = LazyLock::new(|| {
    let read = |&(id, json, script): &(_, &str, _)| {
        let report = StoredReport::of_json(serde_json::from_str(json).ok()?).ok()?;
        // Without a trigger, nothing can be matched with a failure that has no message.
        let cause = report.cause().filter(|it| !it.signature().is_weak())?;
        Some(Described { id, report, cause, script })
    };
    FILES.iter().filter_map(read).collect()
});

/// Which of the witnesses have been run, by the name of the target.
#[derive(Debug, Default)]
pub struct Tried(Mutex<BTreeMap<String, Arc<[OnceLock<()>]>>>);

impl Tried {
    fn on(&self, target: &Setup) -> Arc<[OnceLock<()>]> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let none = || FILES.iter().map(|_| OnceLock::new()).collect();
        Arc::clone(all.entry(target.target.to_string()).or_insert_with(none))
    }
}

impl Investigator<'_> {
    /// Gives a bucket to each described bug that `failure` may be, if its witness fails on `target`.
    pub fn run_described(&self, failure: &Failure, target: &Arc<Setup>) -> Result<(), NoVerdict> {
        let Some(tried) = self.tried.map(|it| it.on(target)) else { return Ok(()) };
        // No test may run in between, since its failure could wait for the witness that is running.
        let alone = Investigator { between_runs: &|| Ok(()), expected: None, ..*self };
        let said = failure.symptom().blaming("");
        for (described, once) in ALL.iter().zip(&*tried).filter(|(_, once)| once.get().is_none()) {
            let Described { id, report, cause, script } = described;
            // Each language has a reader of its own, whose faults may end in the same message.
            let is_alike = report.failure == failure.assessment.verdict
                && report.json["language"].as_str().unwrap_or("spv")
                    == failure.setup.target.language.key()
                && (said.is_weak() || cause.is_by_experiment() || said.is_same_bug(&cause.symptom))
                && cause.symptom.blame().is_some_and(|it| target.has_any_of(it));
            if !is_alike || failure.resets_hardware() {
                continue;
            }
            let mut result = Ok(());
            once.get_or_init(|| {
                let path = Path::new(id).join(SCRIPT);
                let loaded = load::contents(&path, script.as_bytes()).unwrap_or_default();
                let Ok(case) = case_of_script(&path, &loaded) else { return };
                let bucket =
                    Bucket { described: Some((*id).to_owned()), ..Bucket::of(cause.clone()) };
                result = alone.add_if_failing(bucket, (report, case), target).map(drop);
            });
            result?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_witness_can_be_read() {
        assert!(ALL.len() >= 68, "{} of {}", ALL.len(), FILES.len());
        for Described { id, script, .. } in &*ALL {
            let path = Path::new(id).join(SCRIPT);
            let case = case_of_script(&path, &load::contents(&path, script.as_bytes()).unwrap());
            assert!(case.is_ok(), "{id}");
        }
    }
}
