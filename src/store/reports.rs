//! Reports that are on disk.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::{Part, Shelf, Store, Total, write_file};
use crate::oracle::{Signature, Verdict};
use isoshade_targets::Unavailable;

/// The file of a report that programs read.
pub const REPORT_JSON: &str = "report.json";

/// The version of its format. Keys may be added without a new one.
pub const REPORT_VERSION: u32 = 1;

/// What isoshade reads back from a `report.json`.
#[derive(Clone, Debug, Deserialize)]
pub struct StoredReport {
    /// That of its bucket.
    pub signature: Signature,
    /// The verdict of a run that fails. It differs from the signature's if that is `flaky`.
    pub failure: Verdict,
    /// What that run said.
    pub detail: String,
    /// The name of the target.
    pub target: String,
    /// The command of the step `cmd`.
    pub compiler: Option<String>,
    /// Whether its reduction was stopped.
    pub cut_short: bool,
    /// The variables that its workers had.
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    /// The number of its bucket's other findings.
    pub duplicates: u64,
    /// Every key.
    #[serde(skip)]
    pub json: Value,
}

impl StoredReport {
    /// Reads the report in `folder`, or says which file is at fault and why.
    pub fn read(folder: &Path) -> Result<Self, String> {
        let path = folder.join(REPORT_JSON);
        let read = || {
            let json = json(&path)?;
            match json["format_version"].as_u64() {
                Some(version) if version > REPORT_VERSION.into() => Err(format!(
                    "its format_version is {version}; this isoshade reads {REPORT_VERSION}"
                )),
                // serde would take an array too.
                _ if !json.is_object() => Err("it is not a JSON object".to_owned()),
                _ if json["interesting"].is_string() => {
                    Err("it has no target, since a command said what was interesting".to_owned())
                }
                _ => Self::deserialize(&json)
                    .map(|it| Self { json, ..it })
                    .map_err(|error| error.to_string()),
            }
        };
        read().map_err(|cause| format!("{}: {cause}", path.display()))
    }
}

fn json(path: &Path) -> Result<Value, String> {
    let bytes = isoshade_scene::load::read(path).map_err(|error| error.problem.to_string())?;
    serde_json::from_str(&isoshade_scene::load::decode(&bytes)).map_err(|error| error.to_string())
}

/// The names of isoshade's own files in the folder of a report, if its `report.json` can be read.
pub(super) fn own_files(folder: &Path) -> Option<Vec<String>> {
    let json = json(&folder.join(REPORT_JSON)).ok()?;
    let listed = Vec::<String>::deserialize(json.get("files")?).ok()?;
    Some([REPORT_JSON.to_owned()].into_iter().chain(listed).collect())
}

/// How much a folder has of a report, from the least to the most.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Condition {
    /// Its `report.json` is missing, or cannot be read.
    Damaged,
    CutShort,
    Whole,
}

impl Condition {
    pub(super) fn of(folder: &Path) -> Self {
        let version = || json(&folder.join(REPORT_JSON)).ok()?.get("format_version")?.as_u64();
        match StoredReport::read(folder) {
            Ok(report) if report.cut_short => Self::CutShort,
            Ok(_) => Self::Whole,
            // What a later isoshade wrote is not damage.
            Err(_) if version() > Some(REPORT_VERSION.into()) => Self::Whole,
            Err(_) => Self::Damaged,
        }
    }
}

impl Store {
    /// Whether a bucket has a report, other than one that is damaged or was cut short.
    pub fn has_report(&self, signature: &Signature) -> bool {
        Condition::of(&self.report(signature)) == Condition::Whole
    }

    /// Brings the reports in line with all the `parts` of the campaign: gives each its count of
    /// duplicates, and removes those that were cut short and have since found another bucket.
    pub fn settle(&self, parts: &[Part]) -> Result<(), Unavailable> {
        let total = Total::of(parts.iter().map(|part| &part.ledger));
        for folder in self.folders(Shelf::Reports) {
            let Ok(report) = StoredReport::read(&folder) else { continue };
            match total.buckets.get(&report.signature).map(|findings| findings.saturating_sub(1)) {
                Some(duplicates) if duplicates != report.duplicates => {
                    let mut json = report.json;
                    json["duplicates"] = duplicates.into();
                    write_file(&folder.join(REPORT_JSON), format!("{json:#}\n").as_bytes())?;
                }
                None if report.cut_short => self.remove_folder(&folder)?,
                _ => {}
            }
        }
        Ok(())
    }
}
