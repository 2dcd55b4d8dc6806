//! `isoshade fuzz`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::status::{Error, Status};
use super::{Output, inputs, options};
use crate::campaign::{self, Plan, Tally};
use crate::scene::corpus;
use crate::scene::load::Loaded;
use crate::store::Store;
use crate::target::Step;
use crate::tool::{self, Program};

/// What a shell reports for a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// References: shaders, Amber scripts, or folders of them [default: the built-in corpus, and
    /// synthesised shaders]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The campaign's folder
    #[arg(long, short, value_name = "DIR", default_value = "isoshade-out")]
    out: PathBuf,
    /// The same seed gives the same tests [default: from the clock]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this many variants
    #[arg(long, value_name = "N")]
    tests: Option<u64>,
    /// Stop after this long, such as 8h. With neither limit, Ctrl-C stops it
    #[arg(long, value_name = "TIME", value_parser = options::positive_duration)]
    duration: Option<Duration>,
    /// The number of tests that run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    targets: options::Targets,
    #[command(flatten)]
    variants: options::Variants,
}

pub fn run(arguments: Arguments, output: Output) -> Result<Status, Error> {
    let from_clock =
        || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |it| it.as_micros() as u32).into();
    let plan = Plan {
        references: references(&arguments.paths)?,
        synthesises: arguments.paths.is_empty(),
        targets: arguments.targets.probe(&[Step::NAGA])?,
        seed: arguments.seed.unwrap_or_else(from_clock),
        tests: arguments.tests,
        duration: arguments.duration,
        jobs: arguments
            .jobs
            .or(std::thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get),
        generator: arguments.variants.settings(),
        limits: arguments.targets.limits(),
    };
    let store = Store::open(&arguments.out)?;
    if let Err(missing) = Program::SpirvVal.command() {
        tool::note(&format!("warning: nothing will be validated: {missing}"));
    }
    let targets: Vec<_> = plan.targets.iter().map(|setup| setup.target.to_string()).collect();
    let (count, Plan { seed, jobs, .. }) = (plan.references.len(), &plan);
    tool::note(&format!(
        "fuzzing {} with {count} references, seed {seed}, {jobs} jobs",
        targets.join(", ")
    ));

    static STOP: AtomicBool = AtomicBool::new(false);
    // Without a handler, Ctrl-C still ends the campaign, and every report is whole.
    let _ = ctrlc::set_handler(|| {
        if STOP.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED);
        }
        tool::note("stopping after the tests in flight; interrupt again to stop at once");
    });
    let (tally, ended) = campaign::run(&plan, &store, &STOP);
    summarise(&plan, &store, &tally, output)?;
    ended?;
    if tally.ran_dry && tally.findings == 0 {
        return Err(Error::Usage(
            "no reference can be transformed and run on any target".to_owned(),
        ));
    }
    Ok(Status::failed_if(tally.findings > 0))
}

/// The references that can be read. The others are reported and skipped.
fn references(paths: &[PathBuf]) -> Result<Vec<Loaded>, Error> {
    if paths.is_empty() {
        return Ok(corpus::corpus()?);
    }
    if let Some(missing) = paths.iter().find(|path| !path.exists()) {
        return Err(Error::Usage(format!(
            "{}: there is no such file or folder",
            missing.display()
        )));
    }
    let (mut good, mut bad) = (Vec::new(), Vec::new());
    inputs::all(paths)
        .into_iter()
        .for_each(|input| input.map_or_else(|it| bad.push(it), |it| good.push(it)));
    let fatal = if good.is_empty() { bad.pop() } else { None };
    bad.iter().for_each(|error| tool::note(&format!("skipped {error}")));
    fatal.map_or(Ok(good), |error| Err(error.into()))
}

fn summarise(plan: &Plan, store: &Store, tally: &Tally, output: Output) -> Result<(), Error> {
    let &Tally { tests, findings, self_check_failures, .. } = tally;
    let (seconds, reports) = (tally.elapsed.as_secs_f64(), tally.buckets.all().len());
    let mut lines =
        vec![format!("{tests} tests in {seconds:.0}s: {findings} findings, {reports} reports")];
    let mut verdicts = serde_json::Map::new();
    for (&target, counts) in &tally.verdicts {
        let name = plan.targets[target].target.to_string();
        let each: Vec<_> =
            counts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
        lines.push(format!("  {name}: {}", each.join(", ")));
        verdicts.insert(name, json!(counts));
    }
    let remarks = [
        (tally.retired, "times a reference was retired on a target".to_owned()),
        (tally.unconfirmed, "failures did not come back in a fresh process".to_owned()),
        (
            tally.unreduced,
            "findings were only counted, since their like led to known reports".to_owned(),
        ),
        (
            self_check_failures,
            format!(
                "self-check failures, which are isoshade's bugs: {}",
                store.self_checks().display()
            ),
        ),
    ];
    lines.extend(
        remarks
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("  {count} {what}")),
    );
    lines.extend(
        tally.ran_dry.then(|| "  it ended early: no reference was left to transform".to_owned()),
    );
    let mut folders = Vec::new();
    for (signature, bucket) in tally.buckets.all() {
        let folder = store.reports().join(signature.id());
        lines.push(format!(
            "\n{signature} ({} found)\n  {}",
            bucket.findings,
            folder.join("README.md").display()
        ));
        folders.push(folder.display().to_string());
    }
    let json = json!({
        "tests": tests,
        "findings": findings,
        "reports": reports,
        "self_check_failures": self_check_failures,
        "seed": plan.seed.to_string(),
        "seconds": seconds,
        "verdicts": verdicts,
        "unconfirmed": tally.unconfirmed,
        "widened": tally.widened,
        "report_folders": folders,
    });
    output.result(&lines.join("\n"), &json)
}
