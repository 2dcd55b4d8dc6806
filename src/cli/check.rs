//! `isoshade check`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;
use serde_json::{Value, json};

use super::status::{Error, Status};
use super::{Output, inputs};
use isoshade_judge::{Refusal, Sensitivity};
use isoshade_mutate::Prepared;
use isoshade_scene::load::{LoadError, Loaded, Problem};
use isoshade_tools::Program;

/// The number of scenes that are judged together before their lines are printed.
const BATCH: usize = 64;

/// The most characters in a reason.
const REASON_LENGTH: usize = 100;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Shaders, Amber scripts, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// What a campaign can do with a scene, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fitness {
    Judged,
    Compared,
    CrashOnly,
    RunOnly,
    Unusable,
}

impl Fitness {
    fn name(self) -> &'static str {
        match self {
            Self::Judged => "judged",
            Self::Compared => "compared",
            Self::CrashOnly => "crash-only",
            Self::RunOnly => "run-only",
            Self::Unusable => "unusable",
        }
    }
}

/// What is said of one scene.
struct Line {
    file: String,
    fitness: Fitness,
    /// Why it is not judged, in words that other scenes share.
    reason: Option<String>,
    detail: String,
    /// The keys that only some lines have.
    json: Value,
    status: Status,
}

pub fn run(arguments: &Arguments, output: Output) -> Result<Status, Error> {
    let (mut status, mut counts) = (Status::Fine, Counts::default());
    for batch in inputs::all(&arguments.paths).chunks(BATCH) {
        let lines: Vec<Line> = batch.par_iter().map(examine).collect();
        for Line { file, fitness, reason, detail, mut json, status: own } in lines {
            let text = format!("{file}: {}: {detail}", fitness.name());
            (json["file"], json["fitness"]) = (file.into(), fitness.name().into());
            (json["reason"], json["detail"]) = (reason.clone().into(), detail.into());
            output.result(&text, &json)?;
            *counts.0.entry(fitness).or_default().entry(reason).or_default() += 1;
            status = status.max(own);
        }
    }
    match arguments.paths[..] {
        [ref only] if !only.is_dir() => {}
        _ if output.json => isoshade_tools::note(&counts.table()),
        _ => output.result(&format!("\n{}", counts.table()), &Value::Null)?,
    }
    Ok(status)
}

fn examine(input: &Result<Loaded, LoadError>) -> Line {
    match input {
        Ok(loaded) => match Prepared::with(loaded, inputs::source()) {
            Ok(prepared) => describe(&prepared),
            Err(what) => unusable(&inputs::unsupported(loaded, what)),
        },
        Err(error) => unusable(error),
    }
}

fn unusable(LoadError { file, problem }: &LoadError) -> Line {
    let detail = problem.to_string();
    let (status, valid, cause) = match problem {
        Problem::Invalid { cause, .. } => (Status::BadInput, Some(false), cause),
        Problem::Unsupported(_) | Problem::FrontEnd(_) => (Status::Failed, None, &detail),
        Problem::Environment(_) | Problem::Stopped => (Status::Environment, None, &detail),
    };
    let (reason, json) = (Some(generalised(cause)), json!({ "valid": valid }));
    Line { file: file.clone(), fitness: Fitness::Unusable, reason, detail, json, status }
}

fn describe(prepared: &Prepared) -> Line {
    let valid = Program::SpirvVal.command().is_ok().then_some(true);
    let mut notes = vec![
        if valid.is_some() { "valid" } else { "not validated, for want of spirv-val" }.to_owned(),
    ];
    let mut json = json!({ "valid": valid, "undefined": null });
    let (mut fitness, mut cause) = match &prepared.case.standard {
        Ok(judgement) => {
            let (share, blocks) = (judgement.constrained(), judgement.blocks());
            notes.push("no undefined behaviour".to_owned());
            notes.push(match (100 * share.constrained).checked_div(share.written) {
                Some(percent) => {
                    format!("{percent}% of {} written components constrained", share.written)
                }
                None => "writes nothing".to_owned(),
            });
            notes.push(format!(
                "{} of {} executed",
                blocks.executed,
                isoshade_tools::counted(blocks.total, "block")
            ));
            json["components"] =
                json!({ "written": share.written, "constrained": share.constrained });
            json["blocks"] = json!({ "total": blocks.total, "executed": blocks.executed });
            if let Some(Sensitivity { planted, shown }) = prepared.case.sensitivity() {
                notes.extend(
                    (planted > 0).then(|| format!("shows {shown} of {planted} planted changes")),
                );
                json["sensitivity"] = json!({ "planted": planted, "shown": shown });
            }
            (Fitness::Judged, None)
        }
        Err(Refusal::Undefined(how)) => {
            notes.push(format!("undefined behaviour: {how}"));
            json["undefined"] = how.to_string().into();
            (Fitness::CrashOnly, Some(format!("undefined behaviour: {}", how.cause)))
        }
        Err(refusal) => {
            notes.push(refusal.to_string());
            let is_compared = prepared.case.needs_baseline();
            (
                if is_compared { Fitness::Compared } else { Fitness::CrashOnly },
                notes.last().cloned(),
            )
        }
    };
    if let Some(why) = prepared.untransformable() {
        notes.push(why.to_owned());
        (fitness, cause) = (Fitness::RunOnly, Some(why.to_owned()));
    }
    let (reason, status) = (cause.as_deref().map(generalised), Status::failed_if(cause.is_some()));
    Line { file: prepared.name.clone(), fitness, reason, detail: notes.join("; "), json, status }
}

/// The start of `cause`, without the names and numbers that are one file's own.
fn generalised(cause: &str) -> String {
    static OWN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(^|[\s(\[<])(?:'[^']*'|`[^`]*`|"[^"]*"|%\w+|-?\d+)([\s.,:)\]>]|$)"#;
        isoshade_tools::pattern(pattern)
    });
    let line = cause.lines().next().unwrap_or_default();
    OWN.replace_all(line, "$1…$2").chars().take(REASON_LENGTH).collect()
}

/// The number of scenes of each fitness, by reason.
#[derive(Default)]
struct Counts(BTreeMap<Fitness, BTreeMap<Option<String>, usize>>);

impl Counts {
    fn table(&self) -> String {
        let total = |fitness| self.0.get(&fitness).map_or(0, |it| it.values().sum::<usize>());
        let mut lines = Vec::new();
        for (&fitness, reasons) in &self.0 {
            let mut reasons: Vec<_> = reasons
                .iter()
                .filter_map(|(reason, &count)| Some((count, reason.as_ref()?)))
                .collect();
            reasons.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
            let name = fitness.name();
            lines.extend(
                reasons.iter().map(|(count, reason)| format!("{count:6} {name}: {reason}")),
            );
        }
        use Fitness::*;
        let all = [Judged, Compared, CrashOnly, RunOnly, Unusable].map(|it| (total(it), it));
        let shown =
            all.iter().filter(|(count, it)| *count > 0 || !matches!(it, Compared | RunOnly));
        let totals: Vec<_> = shown.map(|(count, it)| format!("{count} {}", it.name())).collect();
        lines.push(totals.join(", "));
        lines.join("\n")
    }
}
