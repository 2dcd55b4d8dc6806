//! `isoshade reduce`.

mod artefact;
mod command;
mod folder;
mod target;
mod text;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::artefact::Artefact;
use super::status::{Error, Status};
use super::{Output, inputs, interrupt, options};
use crate::libfuzzer::Harness;
use crate::store::{Files, REPORT_JSON};
use isoshade_judge::Case;
use isoshade_scene::Language;
use isoshade_scene::load::{self, LoadError, Problem};
use isoshade_tools::{CommandLine, Program, stop};

#[derive(Debug, clap::Args)]
#[command(mut_arg("names", |it| it.help("Keep the way in which it fails on this target")))]
pub struct Arguments {
    /// A shader, an Amber script, or a file that libFuzzer has saved
    file: PathBuf,
    /// The folder of the report. A reduction that was stopped there is resumed
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Give the target its shaders in this form [default: for a file of WGSL, wgsl, or the glsl or hlsl that the
    /// target reads in its place; otherwise spv]
    #[arg(long, value_name = "L", value_parser = options::language())]
    language: Option<Language>,
    /// The file is an artefact of a fuzz target that calls this function of isoshade::libfuzzer
    /// [default: the name of its folder, if that is in `artifacts`]
    #[arg(long, alias = "artifact", value_name = "FUNCTION", conflicts_with = "interesting")]
    artefact: Option<Harness>,
    /// Keep what this command exits with 0 on. It gets the candidate's path as its last argument
    #[arg(long, value_name = "CMD", conflicts_with_all = ["names", "compiler"])]
    interesting: Option<CommandLine>,
    /// With --interesting: keep only candidates that the judge finds free of undefined behaviour
    #[arg(long, requires = "interesting")]
    defined: bool,
    /// With --interesting: a candidate is kept if any of this many runs finds it interesting
    #[arg(long, value_name = "N", default_value = "1", requires = "interesting")]
    votes: NonZeroUsize,
    /// Stop after this many runs
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    runs: usize,
    /// Stop after this long, such as 10m
    #[arg(long, value_name = "TIME", value_parser = options::positive_duration)]
    duration: Option<Duration>,
    /// The number of candidates that are tried at once [default: one for each core; with
    /// --interesting, 1]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Do not run the result on the other targets that this machine has
    #[arg(long)]
    no_others: bool,
    #[command(flatten)]
    targets: options::Targets,
}

/// A reduction that is about to begin.
struct Task<'t> {
    arguments: &'t Arguments,
    /// The name of the input.
    name: &'t str,
    /// Whether the input is a whole scene.
    is_script: bool,
    start: Case,
    /// Where it comes from, if libFuzzer has found it.
    artefact: Option<Artefact>,
    is_stopped: &'t (dyn Fn() -> bool + Sync),
}

pub fn run(arguments: &Arguments, output: Output) -> Result<Status, Error> {
    let started = Instant::now();
    interrupt::catch();
    arguments.duration.inspect(|it| stop::after(it.saturating_add(crate::campaign::LAST_CALL)));
    let is_stopped =
        &|| stop::is_due() || arguments.duration.is_some_and(|it| started.elapsed() >= it);
    let harness = arguments.artefact.or_else(|| Harness::of_folder(arguments.file.parent()?));
    if harness.is_none()
        && arguments.interesting.is_none()
        && !inputs::is_script(&arguments.file)
        && let Err(LoadError { problem: Problem::FrontEnd(failure), .. }) =
            load::file(&arguments.file)
    {
        let (files, runs) = text::reduce(arguments, &failure, is_stopped)?;
        return print(arguments, &files, runs, output).map(|()| Status::Fine);
    }
    let artefact = harness.map(|harness| artefact::open(arguments, harness)).transpose()?;
    let (name, start, is_script) = match &artefact {
        Some(Artefact { origin, variant, .. }) => {
            let reference = origin.as_ref().map_or("a program", |it| &it.0.name);
            let name = format!("{reference}, from {}", arguments.file.display());
            (name, variant.clone(), false)
        }
        None => read(arguments)?,
    };
    if let Err(missing) = Program::SpirvVal.command() {
        isoshade_tools::note(&format!(
            "warning: only the scene will be reduced, and not its modules: {missing}"
        ));
    }
    let task = Task { arguments, name: &name, is_script, start, artefact, is_stopped };
    let (files, runs) = match &arguments.interesting {
        Some(command) => command::reduce(&task, command)?,
        None => target::reduce(&task)?,
    };
    print(arguments, &files, runs, output).map(|()| Status::Fine)
}

/// The name of the input, its case, and whether it is a whole scene.
fn read(arguments: &Arguments) -> Result<(String, Case, bool), Error> {
    let read = if arguments.interesting.is_some() { load::unvalidated_file } else { load::file };
    let loaded = inputs::in_form(inputs::one(&arguments.file, read)?, arguments.language)?;
    let mut case = inputs::case(&loaded)?;
    if let (None, true) = (arguments.language, arguments.targets.are_given()) {
        arguments
            .targets
            .parsed()?
            .iter()
            .for_each(|it| crate::language::print_for(it, &mut case.scene));
    }
    Ok((loaded.name, case, matches!(loaded.input, load::Input::Script(_))))
}

fn print(arguments: &Arguments, files: &Files, runs: usize, output: Output) -> Result<(), Error> {
    let report = files.iter().find(|(name, _)| name == REPORT_JSON);
    let report: Value =
        report.and_then(|(_, it)| serde_json::from_slice(it).ok()).unwrap_or_default();
    let unit = if report["lines"].is_object() { "lines" } else { "instructions" };
    let (sizes, folder) = (&report[unit], arguments.out.display().to_string());
    let mut text = format!(
        "{} {unit} to {} in {}",
        sizes["variant"],
        sizes["minimal"],
        isoshade_tools::counted(runs, "run")
    );
    text.extend(report["signature"].as_str().map(|it| format!(": {it}")));
    text.extend(
        (report["cut_short"] == true).then_some("\n  It was stopped; the same command goes on."),
    );
    text += &format!("\n  {}", arguments.out.join("README.md").display());
    let mut json = json!({ "file": report["reference"], "folder": folder, "runs": runs });
    for key in ["target", "verdict", "signature", "language", "instructions", "lines", "cut_short"]
    {
        json[key] = report[key].clone();
    }
    output.result(&text, &json)
}
