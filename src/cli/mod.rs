//! The command line: one thin file for each subcommand.

mod accept;
mod check;
mod compare;
mod convert;
mod diff;
mod fuzz;
mod generate;
mod inputs;
mod interrupt;
mod merge;
mod mutate;
mod options;
mod output;
mod reduce;
mod replay;
mod report;
mod retry;
mod run;
mod shard;
mod status;
mod stored;
mod summary;
mod targets;
mod transformations;
mod triage;
mod verdicts;
mod verify;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::Duration;

use clap::{Parser, Subcommand, value_parser};

use self::output::Output;
use self::status::{Error, Status};
use crate::config::Config;
use isoshade_judge::Inputs;
use isoshade_targets::{positive_duration, worker};
use isoshade_tools::Unavailable;
use isoshade_tools::{GivenLimits, Limits, system};

/// Finds bugs in shader compilers, and reduces each to a small report.
#[derive(Debug, Parser)]
#[command(version, after_help = status::HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The configuration [default: the nearest isoshade.toml, in this folder or above]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The time that one step, one run, one front end or the judge may take [default: 10s; for a
    /// front end, 60s]
    #[arg(long, global = true, help_heading = "Limits", value_name = "TIME", value_parser = positive_duration)]
    timeout: Option<Duration>,
    /// The resident memory that each of them may take, with its children, in MiB [default: 4096]
    #[arg(long, global = true, help_heading = "Limits", value_name = "MIB", value_parser = value_parser!(u32).range(1..))]
    memory: Option<u32>,
    /// Give a shader without a script reflection's inputs, and search for no better ones
    #[arg(long, global = true)]
    no_search: bool,
    /// Write results as JSON Lines
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
    /// Exit with 0, not 1, when a compiler failed
    #[arg(long, global = true, help_heading = "Output")]
    exit_zero: bool,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Run a campaign: fuzz, confirm, reduce and report
    Fuzz(fuzz::Arguments),
    /// Run scenes, and hold their outputs against the judge and their expectations
    Run(run::Arguments),
    /// Run two shaders on the first one's inputs, and compare their outputs
    Compare(compare::Arguments),
    /// Say whether each scene is fit to be a reference, and if not, why
    Check(check::Arguments),
    /// Write variants of a shader, each with its recipe, without running them
    Mutate(mutate::Arguments),
    /// Write synthesised references, without running them
    Generate(generate::Arguments),
    /// Apply a recipe
    Replay(replay::Arguments),
    /// Reduce a failing shader or scene, and write a report
    Reduce(reduce::Arguments),
    /// Say whether reports still reproduce
    Verify(verify::Arguments),
    /// Join campaigns, such as the shards of one
    Merge(merge::Arguments),
    /// Bucket failure logs, failing shaders and campaigns by their causes
    Triage(triage::Arguments),
    /// Write a campaign's pages again
    Report(report::Arguments),
    /// Convert to .spv, .spvasm or .amber
    Convert(convert::Arguments),
    /// Show how two modules differ, whatever their ids
    Diff(diff::Arguments),
    /// List the steps and executors, and how to get the missing ones
    Targets,
    /// List the kinds of transformation
    Transformations,
    #[command(name = worker::SUBCOMMAND, hide = true)]
    Worker,
    #[command(name = worker::AGENT, hide = true)]
    Agent,
}

static CONFIG: OnceLock<Config> = OnceLock::new();

/// The configuration of this process. Subcommands hand its parts to the code that needs them.
fn config() -> &'static Config {
    CONFIG.get_or_init(Config::default)
}

/// Runs the `isoshade` program on this process's arguments.
pub fn main() -> ExitCode {
    system::use_keepers();
    let arguments = Arguments::parse();
    let exit_zero = arguments.exit_zero;
    let is_bisecting = matches!(&arguments.command, Command::Verify(it) if it.bisect);
    match run(arguments).unwrap_or_else(Error::report) {
        Status::Failed if exit_zero => ExitCode::SUCCESS,
        // git would take 2 or 3 for a bad commit.
        Status::BadInput | Status::Environment if is_bisecting => {
            ExitCode::from(Status::Skip as u8)
        }
        status => ExitCode::from(status as u8),
    }
}

fn run(
    Arguments { command, config, timeout, memory, no_search, json, .. }: Arguments,
) -> Result<Status, Error> {
    // A child is told all that it needs, and is held to the limits from outside.
    if !matches!(command, Command::Worker | Command::Agent) {
        let given = GivenLimits { time: timeout, memory: memory.map(|it| u64::from(it) << 20) };
        given.install();
        given.or(Limits::default()).install();
        inputs::SOURCE.get_or_init(|| if no_search { Inputs::Reflected } else { Inputs::Searched });
        let mut found = Config::find(config.as_deref())?;
        found.equip();
        CONFIG.get_or_init(|| found).signatures.install();
    }
    let output = Output { json };
    match command {
        Command::Fuzz(arguments) => fuzz::run(&arguments, output),
        Command::Run(arguments) => run::run(&arguments, output),
        Command::Compare(arguments) => compare::run(&arguments, output),
        Command::Check(arguments) => check::run(&arguments, output),
        Command::Mutate(arguments) => mutate::run(&arguments, output),
        Command::Generate(arguments) => generate::run(&arguments, output),
        Command::Replay(arguments) => replay::run(&arguments, output),
        Command::Reduce(arguments) => reduce::run(&arguments, output),
        Command::Verify(arguments) => verify::run(&arguments, output),
        Command::Merge(arguments) => merge::run(&arguments, output),
        Command::Triage(arguments) => triage::run(&arguments, output),
        Command::Report(arguments) => report::run(&arguments, output),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments, output),
        Command::Targets => targets::run(output),
        Command::Transformations => transformations::run(output),
        Command::Worker => served(worker::serve()),
        Command::Agent => served(worker::act_as_agent()),
    }
}

fn served(result: std::io::Result<()>) -> Result<Status, Error> {
    result.map(|()| Status::Fine).map_err(|error| Unavailable::from(error).into())
}
