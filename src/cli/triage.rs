//! `isoshade triage`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::status::{Error, Status};
use super::{Output, inputs, options};
use crate::config;
use crate::oracle::{Case, Halt};
use crate::store;
use crate::store::Errand;
use crate::triage::log::{Apart, Member, Pile, Sorter};
use crate::triage::{Known, Lab, Machine};
use isoshade_scene::load::{LoadError, Problem};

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
    if !pile.shaders.is_empty() {
        status = status.max(run_shaders(&mut pile, arguments)?);
    }
    pile.join_buckets();
    print(&pile, arguments.all, output)?;
    if arguments.accept {
        accept(&pile, arguments.link.as_deref().unwrap_or_default())?;
    }
    Ok(status)
}

fn run_shaders(pile: &mut Pile, arguments: &Arguments) -> Result<Status, Error> {
    let Arguments { targets, runs, jobs, .. } = arguments;
    let machine = &Machine::new(targets.limits(), options::MAX_RESETS, None);
    let errand = &Errand::default();
    let lab = Lab { machine, errand, expected: None, baseline: None, is_stopped: &|| false };
    let mut sorter = Sorter::new(&lab, targets.probe(&[])?, (*runs, options::jobs(*jobs)));
    let (paths, mut status) = (std::mem::take(&mut pile.shaders), Status::Fine);
    // A few at a time, since a folder may hold more than fits in memory.
    for input in paths.chunks(64).flat_map(inputs::all) {
        let (name, case) = match input {
            Ok(loaded) => (loaded.name, Case::of(&loaded.input).ok()),
            Err(LoadError { file, problem: Problem::Unsupported(_) }) => (file, None),
            Err(error) => {
                status = status.max(Error::from(error).report());
                continue;
            }
        };
        match case.map(|case| sorter.sort(&name, &case, pile)) {
            Some(Err(halt @ Halt::SelfCheck(_))) => {
                isoshade_tools::note(&format!("{name}: {halt}"));
                pile.set_apart(Apart::NotRun, name);
            }
            Some(sorted) => sorted?,
            None => pile.set_apart(Apart::NotRun, name),
        }
    }
    Ok(status)
}

fn print(pile: &Pile, lists_all: bool, output: Output) -> Result<(), Error> {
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
        let (count, known) = (count(members), super::config().known.matching(signature));
        let remark = match known {
            Some(bug) => format!("\n  known: {}", bug.link().unwrap_or("it has no link yet")),
            None if signature.is_weak() => "\n  weak: several bugs may share it".to_owned(),
            None => String::new(),
        };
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

fn accept(pile: &Pile, link: &str) -> Result<(), Error> {
    let config = super::config();
    let unknown = pile.buckets.keys().filter(|it| config.known.matching(it).is_none());
    let (weak, new): (Vec<_>, Vec<_>) = unknown.partition(|it| it.is_weak());
    for signature in weak {
        isoshade_tools::note(&format!("not accepted, since it would hide other bugs: {signature}"));
    }
    let file = config.file.as_deref().unwrap_or(Path::new(config::FILE_NAME));
    if !new.is_empty() {
        let refuse =
            |cause: String| config::ConfigError::new(file, format!("cannot edit it: {cause}"));
        if config.file.is_none() && file.exists() {
            return Err(refuse("it was passed over; name it with --config".to_owned()).into());
        }
        let before = config.file.as_ref().map_or(Ok(String::new()), fs::read_to_string);
        let before = before.map_err(|error| refuse(error.to_string()))?;
        let after = Known::added_to(&before, &new, link).map_err(|it| refuse(it.to_string()))?;
        store::write_file(file, after.as_bytes())?;
    }
    isoshade_tools::note(&format!("known bugs added to {}: {}", file.display(), new.len()));
    Ok(())
}
