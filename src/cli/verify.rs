//! `isoshade verify`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use isoshade_scene::load::{self, LoadError, Problem};
use serde_json::json;

use super::status::{Error, Status};
use super::stored::{self, OwnTarget};
use super::{Output, config, options};
use crate::investigate::{Buckets, Goal, Investigator, State};
use crate::logs::Signature;
use crate::oracle::{Assessment, Verdict};
use crate::report::junit::{self, Outcome, TestCase};
use crate::store::{self, REPORT_JSON, Shelf, Store, StoredReport};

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
    let all = |state| checks.iter().all(|check| check.state == state);
    let worst = checks.iter().map(|check| check.status).max().unwrap_or(Status::Fine);
    Ok(match arguments.bisect {
        false if worst == Status::Fine && all(State::Untested) => {
            isoshade_tools::note("error: nothing was tested");
            Status::Environment
        }
        false => worst,
        true if checks.iter().any(|check| check.state == State::StillFailing) => Status::Failed,
        true if !checks.is_empty() && all(State::Fixed) => Status::Fine,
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
    let mut start = Instant::now();
    let mut tell = |target: String, checks_outputs, (state, assessment)| {
        let seconds = std::mem::replace(&mut start, Instant::now()).elapsed().as_secs_f64();
        let (name, outcome) = (folder.display().to_string(), Outcome::Passed);
        let case = TestCase { name, class: target, seconds, outcome };
        print(&report, case, (state, assessment, checks_outputs), output).map(|it| checks.push(it))
    };
    if let Some(input) = report.json["front_end"].as_str() {
        let input = folder.join(Path::new(input).file_name().unwrap_or_default());
        return tell(report.target.clone(), false, recompile(&report, &input)?);
    }

    let case = store::script(folder).map_err(Error::Usage)?;
    let targets = &arguments.targets;
    let (setups, limits) = match targets.are_named() {
        true => (targets.drawn()?, stored::limits(&report)),
        false => match stored::own_target(&report, targets)? {
            OwnTarget::Allowed(setup, limits) => (vec![setup], limits),
            OwnTarget::Withheld(why) => {
                let untested = (State::Untested, Assessment::new(Verdict::Unsupported, why));
                return tell(report.target.clone(), false, untested);
            }
        },
    };
    let (testers, buckets) =
        (crate::investigate::Testers::new(limits, options::MAX_RESETS, None), Buckets::default());
    let investigator = Investigator::new(&testers, &buckets, Goal::Blame);
    setups.iter().try_for_each(|setup| {
        let checks_outputs = setup.target.executor.work().checks_outputs();
        tell(setup.target.to_string(), checks_outputs, investigator.recheck(&report, &case, setup)?)
    })
}

/// Gives the `input` of a report on a front end to this machine's.
fn recompile(report: &StoredReport, input: &Path) -> Result<(State, Assessment), Error> {
    match load::file(input) {
        Ok(_) => Ok(report.on_pass(None, Assessment::new(Verdict::Pass, ""))),
        Err(LoadError { problem: Problem::FrontEnd(failure), .. }) => {
            let now = Assessment::from(&*failure);
            let is_same = Signature::placed(&now) == report.signature;
            Ok((if is_same { State::StillFailing } else { State::FailingOtherwise }, now))
        }
        // A crash on a wrong file is mended by refusing it, and a refusal may have any reason.
        Err(
            error @ LoadError { problem: Problem::Invalid { .. } | Problem::Unsupported(_), .. },
        ) if input.is_file() => {
            Ok((State::Untested, Assessment::new(Verdict::Unsupported, error.to_string())))
        }
        Err(error) => Err(error.into()),
    }
}

/// Prints what has become of a report, and gives `case` its outcome.
fn print(
    report: &StoredReport,
    case: TestCase,
    (state, Assessment { verdict, detail, log, .. }, checks_outputs): (State, Assessment, bool),
    output: Output,
) -> Result<Check, Error> {
    let known = config().known.matching(&report.signature).filter(|_| state == State::StillFailing);
    let link = known.map(|it| it.link().unwrap_or("no link"));
    let (file, target, said) = (&case.name, &case.class, format!("{verdict}: {detail}"));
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
        "file": file,
        "target": target,
        "verdict": verdict,
        "detail": detail,
        "state": state,
        "known": known.is_some(),
        "outputs_checked": checks_outputs,
    });
    output.result(&format!("{file} on {target}: {words}"), &json)?;
    let status = Status::failed_if(matches!(outcome, Outcome::Failed { .. }));
    Ok(Check { state, status, case: TestCase { outcome, ..case } })
}
