//! `isoshade triage --accept`: adding buckets to the known bugs, each with its witness if it needs one.

use std::fs;
use std::path::{Path, PathBuf};

use isoshade_tools::note;

use super::status::{Error, Status};
use super::stored::{self, OwnTarget};
use super::{config, options};
use crate::config::{ConfigError, FILE_NAME};
use crate::investigate::{Cause, Investigator, Known, witness_files};
use crate::logs::Signature;
use crate::store::{self, Files, OutFolder, REPORT_JSON, SCRIPT, StoredReport};

/// What shows the bug of a bucket.
pub enum Evidence {
    /// The report in this folder.
    Stored(PathBuf),
    /// The files of a report that is not on disk.
    Fresh(Files, Cause),
}

pub fn accept<'a>(
    buckets: impl Iterator<Item = (&'a Signature, Option<&'a Evidence>)>,
    link: &str,
    investigator: &Investigator,
    targets: &options::Targets,
) -> Result<Status, Error> {
    let file = config().file.as_deref().unwrap_or(Path::new(FILE_NAME));
    let refuse = |cause: String| ConfigError::new(file, format!("cannot edit it: {cause}"));
    if config().file.is_none() && file.exists() {
        return Err(refuse("it was passed over; name it with --config".to_owned()).into());
    }
    let (mut new, mut witnesses, mut status) = (Vec::new(), Files::new(), Status::Fine);
    for (signature, evidence) in buckets {
        if signature.is_weak() {
            note(&format!("not accepted, since it would hide other bugs: {signature}"));
            continue;
        }
        match evidence.map(|it| witness(it, investigator, targets)).transpose() {
            Ok(files) => {
                let placed = |(name, contents)| (format!("{}/{name}", signature.id()), contents);
                witnesses.extend(files.into_iter().flatten().map(placed));
                new.extend(config().known.matching(signature).is_none().then_some(signature));
            }
            Err(error) => {
                note(&format!("not accepted, since it has no witness: {signature}"));
                status = status.max(error.report());
            }
        }
    }
    if !witnesses.is_empty() {
        OutFolder::open(&config().witnesses(), Vec::new).write(&witnesses)?;
        note(&format!(
            "witnesses stored in {}; keep them with {FILE_NAME}",
            config().witnesses().display()
        ));
    }
    if !new.is_empty() {
        let before = config().file.as_ref().map_or(Ok(String::new()), fs::read_to_string);
        let before = before.map_err(|error| refuse(error.to_string()))?;
        let after = Known::added_to(&before, &new, link).map_err(|it| refuse(it.to_string()))?;
        store::write_file(file, after.as_bytes())?;
    }
    note(&format!("known bugs added to {}: {}", file.display(), new.len()));
    Ok(status)
}

/// The files of a bug's witness. A bug that has a message of its own needs none, but a campaign steers
/// off its trigger if it has one.
fn witness(
    evidence: &Evidence,
    investigator: &Investigator,
    targets: &options::Targets,
) -> Result<Files, Error> {
    let no_script = || Error::Usage(format!("its report has no {SCRIPT}"));
    let (json, script, cause) = match evidence {
        Evidence::Fresh(files, cause) => {
            let file = |name: &str| files.iter().find(|it| it.0 == name).map(|it| it.1.clone());
            let json = file(REPORT_JSON).and_then(|it| serde_json::from_slice(&it).ok());
            (json.unwrap_or_default(), file(SCRIPT), cause.clone())
        }
        Evidence::Stored(folder) => {
            let report = StoredReport::read(folder).map_err(Error::Usage)?;
            let cause = report
                .cause()
                .map_or_else(|| renewed(&report, folder, investigator, targets), Ok)?;
            (report.json, isoshade_scene::load::read(&folder.join(SCRIPT)).ok(), cause)
        }
    };
    match script {
        None if cause.is_by_experiment() => Err(no_script()),
        Some(script) if cause.is_by_experiment() || cause.trigger.is_some() => {
            Ok(witness_files(json, script, &cause))
        }
        _ => Ok(Files::new()),
    }
}

/// The cause of a report that has none stored, by experiment.
fn renewed(
    report: &StoredReport,
    folder: &Path,
    investigator: &Investigator,
    targets: &options::Targets,
) -> Result<Cause, Error> {
    let setups = match targets.are_named() {
        true => targets.drawn()?,
        false => match stored::own_target(report, targets)? {
            OwnTarget::Allowed(setup, _) => vec![setup],
            OwnTarget::Withheld(why) => {
                return Err(Error::Usage(format!("{}: {why}", folder.display())));
            }
        },
    };
    let case = store::script(folder).map_err(Error::Usage)?;
    for setup in setups {
        if let Some(finding) = investigator.investigate_again(&setup, &case, Some(report))? {
            return Ok(finding.cause);
        }
    }
    Err(Error::Usage(format!("{}: it does not fail as it did", folder.display())))
}
