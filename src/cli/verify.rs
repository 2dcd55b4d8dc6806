//! `isoshade verify`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::json;

use super::status::{Error, Status};
use super::{Output, config, inputs, options, retry};
use crate::oracle::{Assessment, Examiner, Signature, Verdict};
use crate::report::junit::{self, Outcome, TestCase};
use crate::report::portable;
use crate::store::{self, REPORT_JSON, Shelf, Store, StoredReport};
use isoshade_scene::load;
use isoshade_targets::{Limits, Phase, Setup, Unavailable};

/// The runs that a flaky report gets to fail in.
const FLAKY_RUNS: usize = 30;

#[derive(Debug, clap::Args)]
#[command(mut_arg("names", |it| it.help("Run on this target; may be repeated [default: each report's own]")))]
pub struct Arguments {
    /// Reports, folders of reports, or campaigns
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    /// Exit as `git bisect run` wants: 0 passes, 1 fails the same way, 125 anything else
    #[arg(long)]
    pub bisect: bool,
    /// Write the results as JUnit XML too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    targets: options::Targets,
}

/// What has become of a bug on a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum State {
    Fixed,
    StillFailing,
    FailingOtherwise,
    Untested,
}

/// One report on one target.
struct Check {
    state: State,
    status: Status,
    case: TestCase,
}

pub fn run(arguments: &Arguments, output: Output) -> Result<Status, Error> {
    let mut checks = Vec::new();
    for folder in arguments.reports.iter().flat_map(|path| folders(path)) {
        if let Err(error) = verify(&folder, arguments, output, &mut checks) {
            let (name, outcome) = (folder.display().to_string(), Outcome::Error(error.to_string()));
            let case = TestCase { name, class: "isoshade".to_owned(), seconds: 0.0, outcome };
            checks.push(Check { state: State::Untested, status: error.report(), case });
        }
    }
    if let Some(path) = &arguments.junit {
        let cases: Vec<_> = checks.iter().map(|check| check.case.clone()).collect();
        store::write_file(path, junit::junit("isoshade verify", &cases).as_bytes())?;
    }
    Ok(match arguments.bisect {
        false => checks.iter().map(|check| check.status).max().unwrap_or(Status::Fine),
        true if checks.iter().any(|check| check.state == State::StillFailing) => Status::Failed,
        true if !checks.is_empty() && checks.iter().all(|it| it.state == State::Fixed) => {
            Status::Fine
        }
        true => Status::Skip,
    })
}

/// The reports that `path` stands for.
fn folders(path: &Path) -> Vec<PathBuf> {
    if store::is_campaign(path) {
        return Store::at(path).folders(Shelf::Reports);
    }
    let files = walkdir::WalkDir::new(path).sort_by_file_name().into_iter().flatten();
    let reports = files.filter(|file| file.file_name() == REPORT_JSON);
    let folders: Vec<_> =
        reports.filter_map(|file| Some(file.path().parent()?.to_owned())).collect();
    // Reading it will say what is amiss.
    if folders.is_empty() { vec![path.to_owned()] } else { folders }
}

fn verify(
    folder: &Path,
    arguments: &Arguments,
    output: Output,
    checks: &mut Vec<Check>,
) -> Result<(), Error> {
    let report = StoredReport::read(folder).map_err(Error::Usage)?;
    let loaded = inputs::one(&folder.join("test.amber"), load::file)?;
    let limits = limits(&report, arguments.targets.limits());
    let case = inputs::case(&loaded)?;
    for setup in setups(&report, &arguments.targets)? {
        let (start, target) = (Instant::now(), setup.target.to_string());
        let runs = if report.signature.verdict() == Verdict::Flaky { FLAKY_RUNS } else { 1 };
        let run = || Examiner::new(Arc::clone(&setup), limits).examine_script(&case, false);
        let assessment = retry::until(runs, run, |it| it.verdict != Verdict::Pass)?;
        let state = State::of(&report, &assessment);
        let known =
            config().known.matching(&report.signature).filter(|_| state == State::StillFailing);
        let link = known.map(|it| it.link().unwrap_or("no link"));
        let (file, Assessment { verdict, detail, log, .. }) =
            (folder.display().to_string(), assessment);
        let said = format!("{verdict}: {detail}");
        let (words, outcome) = match (state, link) {
            (State::Fixed, _) => ("fixed".to_owned(), Outcome::Passed),
            (State::Untested, _) => (format!("not tested: {said}"), Outcome::Skipped(said)),
            (_, Some(link)) => (
                format!("still failing, and known ({link}): {said}"),
                Outcome::Skipped(format!("known: {link}")),
            ),
            (state, None) => {
                let how = if state == State::StillFailing {
                    "still failing"
                } else {
                    "failing in another way"
                };
                (format!("{how}: {said}"), Outcome::Failed { message: said, detail: log })
            }
        };
        let json = json!({
            "file": file, "target": target, "verdict": verdict, "detail": detail, "state": state, "known": known.is_some(),
        });
        output.result(&format!("{file} on {target}: {words}"), &json)?;
        let status = Status::failed_if(matches!(outcome, Outcome::Failed { .. }));
        let case =
            TestCase { name: file, class: target, seconds: start.elapsed().as_secs_f64(), outcome };
        checks.push(Check { state, status, case });
    }
    Ok(())
}

/// The limits that are `given`; or, where these are the usual ones, the report's own.
fn limits(report: &StoredReport, given: Limits) -> Limits {
    let (usual, own) = (Limits::default(), &report.json["limits"]);
    let time = own["seconds"].as_f64().and_then(|it| Duration::try_from_secs_f64(it).ok());
    Limits {
        time: time.filter(|_| given.time == usual.time).unwrap_or(given.time),
        memory: own["bytes"]
            .as_u64()
            .filter(|_| given.memory == usual.memory)
            .unwrap_or(given.memory),
    }
}

/// The targets that are named; or else the report's own, with the driver that it blames.
fn setups(report: &StoredReport, targets: &options::Targets) -> Result<Vec<Arc<Setup>>, Error> {
    if targets.are_named() {
        return Ok(targets.examiners()?.into_iter().map(|it| it.setup).collect());
    }
    let compiler = report.compiler.as_deref().filter(|_| !targets.has_compiler());
    let compiler = compiler
        .map(|it| portable::restore(it, shell_words::quote).parse())
        .transpose()
        .map_err(Error::Usage)?;
    if let Some(line) = &compiler {
        isoshade_tools::note(&format!("running the report's compiler: {line}"));
    }
    let target = portable::restore(&report.target, |it| it.into());
    let setup = targets.named(&target, compiler.as_ref())?;
    // Another driver under the same name would pass, and make the bug look fixed.
    let executor =
        Examiner::new(Arc::clone(&setup), targets.limits()).blame(Some(Phase::Executor)).name;
    let family = |name: &str| name.split(':').next().map(str::to_owned);
    match report.signature.blame().filter(|&it| family(it) == family(&executor) && it != executor) {
        Some(blamed) => Err(Unavailable(format!(
            "the report is on {blamed}, but {} is {executor} here; name it with --target",
            report.target
        ))
        .into()),
        None => Ok(vec![Arc::new(setup.under(&report.environment))]),
    }
}

impl State {
    fn of(report: &StoredReport, now: &Assessment) -> Self {
        // Stack frames and blame differ between builds and between targets, so they are left out.
        let symptom = |verdict, detail: &str| Signature::of(&Assessment::new(verdict, detail));
        match now.verdict {
            Verdict::Pass => Self::Fixed,
            verdict if !verdict.is_failure() => Self::Untested,
            verdict if symptom(verdict, &now.detail) == symptom(report.failure, &report.detail) => {
                Self::StillFailing
            }
            _ => Self::FailingOtherwise,
        }
    }
}
