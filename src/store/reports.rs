//! Reports that are on disk.

use std::collections::BTreeMap;
use std::path::Path;

use isoshade_judge::Case;
use isoshade_scene::load::{self, Input};
use isoshade_scene::{Channel, Scene, Stage};
use isoshade_spirv::{Scalar, StorageClass};
use serde::Deserialize;
use serde_json::Value;

use super::{Part, Shelf, Store, Total, write_file};
use crate::logs::Signature;
use crate::oracle::Verdict;
use isoshade_tools::Unavailable;

/// The file of a report that programs read.
pub const REPORT_JSON: &str = "report.json";

/// The file of a report that has its smallest failing scene.
pub const SCRIPT: &str = "test.amber";

/// The most bytes of a report's log that are read.
const MAX_LOG: u64 = 1 << 20;

/// The version of `report.json`'s format. Keys may be added without a new one.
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
    /// What the compiler printed.
    #[serde(skip)]
    pub log: String,
    /// Every key.
    #[serde(skip)]
    pub json: Value,
}

impl StoredReport {
    /// Reads the report in `folder`, or says which file is at fault and why.
    pub fn read(folder: &Path) -> Result<Self, String> {
        let path = folder.join(REPORT_JSON);
        let log = || {
            let bytes = load::read_start(&folder.join("log.txt"), MAX_LOG).unwrap_or_default();
            load::decode(&bytes).into_owned()
        };
        let read = json(&path).and_then(Self::of_json).map(|it| Self { log: log(), ..it });
        read.map_err(|cause| format!("{}: {cause}", path.display()))
    }

    /// The report that has these keys, and no log.
    pub fn of_json(json: Value) -> Result<Self, String> {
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
    }

    /// Writes its keys, as they are now, into `folder`.
    pub fn write(&self, folder: &Path) -> Result<(), Unavailable> {
        write_file(&folder.join(REPORT_JSON), format!("{:#}\n", self.json).as_bytes())
    }
}

/// The case of the report in `folder`, or which file is at fault and why.
pub fn script(folder: &Path) -> Result<Case, String> {
    let path = folder.join(SCRIPT);
    case_of_script(&path, &load::file(&path).map_err(|error| error.to_string())?)
}

/// The same for the script `path`, which has been read as `all`.
pub fn case_of_script(path: &Path, all: &[load::Loaded]) -> Result<Case, String> {
    let loaded = all.first().ok_or(format!("{}: it has no scene", path.display()))?;
    match &loaded.input {
        Input::Script(scene) => Ok(Case::new(with_fitting_attachments(scene.clone()))),
        Input::Bare(_) => Err(format!("{}: it is no script", loaded.name)),
    }
}

/// The reducer of 0.1.0 could leave a signed output with an unsigned attachment, or the reverse, whose
/// contents are undefined. Such an attachment gets its output's signedness, and is left to the judge.
fn with_fitting_attachments(mut scene: Scene) -> Scene {
    for pipeline in scene.pipelines.clone() {
        let fragment =
            pipeline.shaders().into_iter().find(|&id| scene[id].stage == Stage::Fragment);
        let Some(shader) = fragment.map(|id| scene[id].clone()) else { continue };
        let Ok(interface) = shader.interface() else { continue };
        for output in interface.varyings(StorageClass::Output) {
            let mut attachments = pipeline.attachments().iter();
            let Some(id) =
                attachments.find(|it| Some(it.location) == output.location).map(|it| it.image)
            else {
                continue;
            };
            let scalar = interface.definitions.components(output.ty).map(|it| it.0);
            scene[id].format.channel = match (scene[id].format.channel, scalar) {
                (Channel::Uint(bits), Some(Scalar::Int(_))) => Channel::Sint(bits),
                (Channel::Sint(bits), Some(Scalar::Uint(_))) => Channel::Uint(bits),
                _ => continue,
            };
            scene.expectations.retain(|it| it.resource != id);
        }
    }
    scene
}

fn json(path: &Path) -> Result<Value, String> {
    let bytes = load::read(path).map_err(|error| error.problem.to_string())?;
    serde_json::from_str(&load::decode(&bytes)).map_err(|error| error.to_string())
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

    /// Whether the `report.json` in `folder` is missing, or cannot be read.
    pub fn is_damaged(&self, folder: &Path) -> bool {
        Condition::of(folder) == Condition::Damaged
    }

    /// Brings the reports in line with all the `parts` of the campaign: gives each its count of
    /// duplicates, and removes those that were cut short and have since found another bucket.
    pub fn settle(&self, parts: &[Part]) -> Result<(), Unavailable> {
        let total = Total::of(parts.iter().map(|part| &part.ledger));
        for folder in self.folders(Shelf::Reports) {
            let Ok(mut report) = StoredReport::read(&folder) else { continue };
            match total.buckets.get(&report.signature).map(|findings| findings.saturating_sub(1)) {
                Some(duplicates) if duplicates != report.duplicates => {
                    report.json["duplicates"] = duplicates.into();
                    report.write(&folder)?;
                }
                None if report.cut_short => self.remove_folder(&folder)?,
                _ => {}
            }
        }
        Ok(())
    }
}
