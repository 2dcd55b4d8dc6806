//! The command line: one thin file for each subcommand.

mod check;
mod compare;
mod convert;
mod fuzz;
mod inputs;
mod mutate;
mod options;
mod output;
mod replay;
mod run;
mod status;
mod targets;
mod transformations;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::output::Output;
use self::status::{Error, Status};
use crate::target::{Unavailable, worker};

/// Finds bugs in shader compilers, and reduces each to a small report.
#[derive(Debug, Parser)]
#[command(version, after_help = status::HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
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
    /// Apply a recipe
    Replay(replay::Arguments),
    /// Convert to .spv, .spvasm or .amber
    Convert(convert::Arguments),
    /// List the steps and executors, and how to get the missing ones
    Targets,
    /// List the kinds of transformation
    Transformations,
    #[command(name = worker::SUBCOMMAND, hide = true)]
    Worker,
}

/// Runs the `isoshade` program on this process's arguments.
pub fn main() -> ExitCode {
    let Arguments { command, json, exit_zero } = Arguments::parse();
    let output = Output { json };
    let result = match command {
        Command::Fuzz(arguments) => fuzz::run(arguments, output),
        Command::Run(arguments) => run::run(&arguments, output),
        Command::Compare(arguments) => compare::run(&arguments, output),
        Command::Check(arguments) => check::run(&arguments, output),
        Command::Mutate(arguments) => mutate::run(&arguments, output),
        Command::Replay(arguments) => replay::run(&arguments, output),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Targets => targets::run(output),
        Command::Transformations => transformations::run(output),
        Command::Worker => {
            worker::serve().map(|()| Status::Fine).map_err(|it| Unavailable::from(it).into())
        }
    };
    match result.unwrap_or_else(Error::report) {
        Status::Failed if exit_zero => ExitCode::SUCCESS,
        status => ExitCode::from(status as u8),
    }
}
