//! `isoshade triage`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde_json::json;

use super::accept::{self, Evidence};
use super::status::{Error, Status};
use super::{Output, config, inputs, options};
use crate::investigate::{Buckets, Cause, Conclusion, Failure, Goal, Investigator, Scrutiny};
use crate::logs::{Apart, Member, Pile, Signature};
use crate::oracle::{Assessment, NoVerdict, Verdict};
use crate::report::{self, Report};
use crate::store::StoredReport;
use isoshade_judge::Case;
use isoshade_scene::load::{LoadError, Problem};
use isoshade_targets::Setup;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The most files of one bucket that are listed for people, unless they ask for all.
const SHOWN_FILES: usize = 5;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Logs, failing shaders, reports, campaigns, or folders of them; `-` is a log on standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The step or executor whose logs these are
    #[arg(long, value_name = "NAME")]
    blame: Option<String>,
    /// List every file; with --json, add lines for the files that are in no bucket
    #[arg(long)]
    all: bool,
    /// Add the buckets to the known bugs in isoshade.toml, except the weak ones
    #[arg(long)]
    accept: bool,
    /// The tracker's link for the bugs that are accepted
    #[arg(long, value_name = "URL", requires = "accept")]
    link: Option<String>,
    /// The most runs for reducing a shader whose failure says nothing of its cause; 0 reduces none
    #[arg(long, value_name = "N", default_value_t = 2000)]
    runs: usize,
    /// The number of a reduction's candidates that are tried at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    targets: options::Targets,
}

pub fn run(arguments: &Arguments, output: Output) -> Result<Status, Error> {
    let mut pile = Pile::read(&arguments.paths, arguments.blame.as_deref().unwrap_or_default());
    let errors = pile.errors.drain(..).map(|error| Error::Usage(error).report());
    let mut status = errors.max().unwrap_or(Status::Fine);
    let (testers, buckets) = (arguments.targets.testers(), Buckets::default());
    let goal = if arguments.accept { Goal::Report } else { Goal::Signature };
    let (runs, jobs) = (arguments.runs, options::jobs(arguments.jobs));
    let investigator = Investigator { runs, jobs, ..Investigator::new(&testers, &buckets, goal) };
    let mut evidence = BTreeMap::new();
    for (signature, folder) in std::mem::take(&mut pile.reports) {
        evidence.entry(signature).or_insert(Evidence::Stored(folder));
    }
    if !pile.shaders.is_empty() {
        status =
            status.max(run_shaders(&mut pile, &mut evidence, &investigator, &arguments.targets)?);
    }
    pile.join_buckets();

    let cause_of = |signature: &Signature| match evidence.get(signature) {
        Some(Evidence::Stored(folder)) => StoredReport::read(folder).ok()?.cause(),
        _ => Some(
            buckets.get(signature).map_or_else(|| Cause::bare(signature.clone()), |it| it.cause),
        ),
    };
    let causes = pile.buckets.keys().filter_map(|it| Some((it, cause_of(it)?))).collect();
    print(&pile, (&causes, &buckets), arguments.all, output)?;
    if arguments.accept {
        let link = arguments.link.as_deref().unwrap_or_default();
        let buckets = pile.buckets.keys().map(|it| (it, evidence.get(it)));
        status = status.max(accept::accept(buckets, link, &investigator, &arguments.targets)?);
    }
    Ok(status)
}

fn run_shaders(
    pile: &mut Pile,
    evidence: &mut BTreeMap<Signature, Evidence>,
    investigator: &Investigator,
    targets: &options::Targets,
) -> Result<Status, Error> {
    let (setups, paths, mut status) =
        (targets.drawn()?, std::mem::take(&mut pile.shaders), Status::Fine);
    investigator.run_witnesses((&config().known, &config().witnesses()), &setups, false)?;
    // A few at a time, since a folder may hold more than fits in memory.
    for input in paths.chunks(64).flat_map(inputs::all) {
        let (name, sorted) = match input {
            Ok(loaded) => match Case::with(&loaded.input, inputs::source()) {
                Ok(case) => (
                    loaded.name.clone(),
                    sort(&loaded.name, &case, &setups, investigator, evidence),
                ),
                Err(_) => (loaded.name, Ok(Err(Apart::NotRun))),
            },
            Err(LoadError { file, problem: Problem::Unsupported(_) }) => {
                (file, Ok(Err(Apart::NotRun)))
            }
            Err(LoadError { file, problem: Problem::FrontEnd(failure) }) => {
                (file, Ok(Ok([Signature::placed(&Assessment::from(&*failure))].into())))
            }
            Err(error) => {
                status = status.max(Error::from(error).report());
                continue;
            }
        };
        match sorted {
            Ok(Ok(signatures)) => signatures.into_iter().for_each(|signature| {
                pile.add(signature, Member { name: name.clone(), shader: None, count: 1 });
            }),
            Ok(Err(why)) => pile.set_apart(why, name),
            Err(mistake @ NoVerdict::SelfCheck(_)) => {
                isoshade_tools::note(&format!("{name}: {mistake}"));
                pile.set_apart(Apart::NotRun, name);
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(status)
}

/// The bucket of each way in which `case` fails, or else why it has none.
fn sort(
    name: &str,
    case: &Case,
    setups: &[Arc<Setup>],
    investigator: &Investigator,
    evidence: &mut BTreeMap<Signature, Evidence>,
) -> Result<Result<BTreeSet<Signature>, Apart>, NoVerdict> {
    let (mut signatures, mut apart) = (BTreeSet::new(), Apart::NotRun);
    for setup in setups {
        let assessment = investigator.run(setup, case, Scrutiny::Full)?;
        if assessment.verdict.is_failure() {
            let failure = Failure::new(Arc::clone(setup), case.clone(), assessment);
            let conclusion = investigator.investigate(failure, None, &mut ())?;
            signatures.extend(conclusion.signature().cloned());
            apart = Apart::Unconfirmed;
            if let Conclusion::New(finding) = conclusion {
                let files = report::files(&Report::of_case(
                    &finding,
                    case,
                    name,
                    investigator.testers.limits,
                ));
                evidence.entry(finding.signature).or_insert(Evidence::Fresh(files, finding.cause));
            }
        } else if assessment.verdict == Verdict::Pass {
            apart = apart.min(Apart::Passing);
        }
    }
    Ok(if signatures.is_empty() { Err(apart) } else { Ok(signatures) })
}

fn print(
    pile: &Pile,
    (causes, found): (&BTreeMap<&Signature, Cause>, &Buckets),
    lists_all: bool,
    output: Output,
) -> Result<(), Error> {
    let listed = |heading: String, names: &[String]| {
        let shown = if lists_all { names } else { &names[..names.len().min(SHOWN_FILES)] };
        let more = names.len() - shown.len();
        let more = (more > 0).then(|| format!("and {more} more; --all lists them"));
        shown.iter().chain(&more).fold(heading, |text, line| text + "\n  " + line) + "\n"
    };
    let count = |members: &[Member]| members.iter().map(|it| it.count).fold(0, u64::saturating_add);
    let mut buckets: Vec<_> = pile.buckets.iter().collect();
    buckets.sort_by_cached_key(|(_, members)| Reverse(count(members)));
    for (signature, members) in buckets {
        let (count, known) = (count(members), found.known(signature, &config().known));
        let is_related =
            |other: &Cause| causes.get(signature).is_some_and(|own| own.is_related(other));
        let related =
            Vec::from_iter(causes.iter().filter(|it| is_related(it.1)).map(|it| it.0.id()));
        let mut remark = match known {
            Some(bug) => format!("\n  known: {}", bug.link().unwrap_or("it has no link yet")),
            None if signature.is_weak() => "\n  weak: several bugs may share it".to_owned(),
            None => String::new(),
        };
        remark.extend(related.iter().map(|id| format!("\n  related: {id}")));
        let line = |it: &Member| match &it.shader {
            Some(shader) => format!("{} (of {shader})", it.name),
            None => it.name.clone(),
        };
        let lines: Vec<String> = members.iter().map(line).collect();
        let pairs = members.iter().filter_map(|it| Some((&it.name, it.shader.as_ref()?)));
        let json = json!({
            "signature": signature,
            "count": count,
            "files": members.iter().map(|it| &it.name).collect::<Vec<_>>(),
            "shaders": pairs.collect::<BTreeMap<_, _>>(),
            "id": signature.id(),
            "verdict": signature.verdict(),
            "blame": signature.blame(),
            "related": related,
            "weak": signature.is_weak(),
            "known": known.is_some(),
            "link": known.and_then(|bug| bug.link()),
        });
        output.result(&listed(format!("{signature} ({count} found){remark}"), &lines), &json)?;
    }
    for (why, names) in &pile.apart {
        let why = match why {
            Apart::Unconfirmed => "unconfirmed",
            Apart::Passing => "passing",
            Apart::Unrecognised => "unrecognised",
            Apart::NotRun => "not-run",
        };
        let text = listed(format!("{why} ({})", names.len()), names);
        // Unless a script asks for more, each of its lines is a bucket.
        if output.json && !lists_all {
            isoshade_tools::note(&text);
        } else {
            let json =
                json!({ "signature": null, "apart": why, "count": names.len(), "files": names });
            output.result(&text, &json)?;
        }
    }
    isoshade_tools::note(&format!("buckets: {}", pile.buckets.len()));
    Ok(())
}
