//! Giving the reports in a campaign's folder their buckets, so that no bug gets a second one.

use std::path::Path;

use isoshade_judge::Case;
use isoshade_tools::Unavailable;
use serde_json::json;

use super::Campaign;
use crate::investigate::{Bucket, Cause, Finding, Investigator, passing_over};
use crate::oracle::NoVerdict;
use crate::report::{self, Report};
use crate::store::{self, REPORT_JSON, Shelf, Stage, StoredReport, Total};

impl Campaign<'_> {
    /// Adds a bucket for each report, and for each known bug whose witness still fails.
    pub(super) fn load_buckets(&self) -> Result<(), NoVerdict> {
        let found = Total::of([&self.state().ledger]).buckets;
        let queue = self.state().ledger.queue.clone().into_iter();
        let waiting =
            Vec::from_iter(queue.filter(|it| it.stage == Stage::Reported).map(|it| it.signature));
        for folder in self.store.folders(Shelf::Reports) {
            if self.store.is_damaged(&folder) {
                self.mend(&folder)?;
            }
            let Ok(mut report) = StoredReport::read(&folder) else { continue };
            if report.cause().is_none()
                && !report.cut_short
                && let Ok(case) = store::script(&folder)
                && let Some(finding) = self.investigate_again(&case, Some(&report))?
            {
                report.json["cause"] = json!(finding.cause);
                report.write(&folder)?;
            }
            let Some(cause) = report.cause().filter(|it| !report.cut_short || it.case.is_none())
            else {
                continue;
            };
            self.buckets.add(Bucket {
                kind: report.last_kind(),
                forms: report.forms(),
                has_report: !report.cut_short,
                is_waiting: waiting.contains(&report.signature),
                described: report.json["described"].as_str().map(str::to_owned),
                is_confirmed: found.contains_key(&report.signature),
                signature: report.signature,
                ..Bucket::of(cause)
            });
        }
        let plan = self.plan;
        self.investigator().run_witnesses(
            (plan.known, &plan.witnesses),
            &plan.targets,
            plan.witnesses_may_reset,
        )
    }

    /// Lists in each report the other forms of its bug.
    pub(super) fn save_forms(&self) -> Result<(), Unavailable> {
        for Bucket { signature, forms, .. } in self.buckets.filtered(|it| !it.forms.is_empty()) {
            let folder = self.store.report(&signature);
            if let Ok(mut report) = StoredReport::read(&folder)
                && report.forms() != forms
            {
                let entry = |it: &Cause| json!({"signature": it.signature(), "cause": it});
                report.json["forms"] = forms.iter().map(entry).collect();
                report.write(&folder)?;
            }
        }
        Ok(())
    }

    /// Writes the `report.json` of `folder` again, from its script. The other files stay.
    fn mend(&self, folder: &Path) -> Result<(), NoVerdict> {
        let Ok(case) = store::script(folder) else { return Ok(()) };
        let Some(finding) = self.investigate_again(&case, None)? else { return Ok(()) };
        if self.store.report(&finding.signature) == folder {
            let files =
                report::files(&Report::of_case(&finding, &case, store::SCRIPT, self.plan.limits));
            let (name, contents) =
                files.last().filter(|it| it.0 == REPORT_JSON).expect("it comes last");
            store::write_file(&folder.join(name), contents)?;
            self.progress.say(&format!("mended {}", folder.join(name).display()));
        }
        Ok(())
    }

    /// The finding of a report's script on the first of the campaign's software targets that fails it.
    fn investigate_again(
        &self,
        case: &Case,
        report: Option<&StoredReport>,
    ) -> Result<Option<Finding>, NoVerdict> {
        let investigator =
            Investigator { is_stopped: &|| self.is_out_of_time(), ..self.investigator() };
        let blame = report.and_then(|it| it.signature.blame());
        for setup in
            self.plan.targets.iter().filter(|it| blame.is_none_or(|blame| it.has_any_of(blame)))
        {
            let setup = report.map_or(setup.clone(), |it| setup.with_options_of(&it.target).into());
            if setup.hardware().is_none()
                && let Some(finding) =
                    passing_over(investigator.investigate_again(&setup, case, report))?
            {
                return Ok(Some(finding));
            }
        }
        Ok(None)
    }
}
