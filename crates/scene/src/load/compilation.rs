//! One run of a front end, and whose fault its failure is.

use std::io;
use std::path::Path;
use std::process::Command;

use super::{FrontEndFailure, FrontEndFault, Problem, files};
use isoshade_spirv::Binary;
use isoshade_tools::{Excess, Finished, Limits, Program, RunError, stop, system};

/// The file that a front end writes, in its scratch folder.
pub const OUTPUT: &str = "out.spv";

/// A front end.
#[derive(Clone, Debug)]
pub enum Compiler {
    Known(Program),
    /// The file name of a program of the user's.
    Configured(String),
}

/// A front end, and what it is given.
#[derive(Clone, Debug)]
pub struct Compilation {
    pub compiler: Compiler,
    /// As in [`FrontEndFailure`].
    pub command: String,
    /// As in [`FrontEndFailure`].
    pub input: (String, String),
}

/// What a front end has made.
#[derive(Debug)]
pub struct Compiled {
    pub modules: Vec<Binary>,
    pub by: Compilation,
}

impl Compilation {
    fn name(&self) -> &str {
        match &self.compiler {
            Compiler::Known(Program::Glslang) => "glslang",
            Compiler::Known(Program::Slang) => "slang",
            Compiler::Known(other) => other.name(),
            Compiler::Configured(name) => name,
        }
    }

    fn failure(&self, kind: FrontEndFault, message: &str, log: &str) -> FrontEndFailure {
        let version = match self.compiler {
            Compiler::Known(program) => program.version().ok(),
            Compiler::Configured(_) => None,
        };
        FrontEndFailure {
            name: self.name().to_owned(),
            version,
            kind,
            message: message.lines().next().unwrap_or_default().to_owned(),
            log: log.to_owned(),
            command: Some(self.command.clone()),
            input: self.input.clone(),
        }
    }

    /// A finding against the front end.
    pub fn failed(&self, kind: FrontEndFault, message: &str, log: &str) -> Problem {
        Problem::FrontEnd(Box::new(self.failure(kind, message, log)))
    }

    /// The finding that the validator has refused `module`, which the front end made.
    pub fn made_invalid(&self, module: &Binary, why: &str) -> Problem {
        let mut failure = self.failure(FrontEndFault::InvalidOutput, why, why);
        let validation = format!("spirv-val --target-env vulkan1.{}", module.vulkan_minor());
        failure.command = Some(format!("{} && {validation} {OUTPUT}", self.command));
        Problem::FrontEnd(Box::new(failure))
    }

    /// Runs the `command` that writes [`OUTPUT`] into a scratch folder, and gives that file's bytes.
    /// `refusal` reads the log of a front end that finds fault with its input.
    fn run(
        &self,
        command: impl FnOnce(&Path) -> io::Result<Command>,
        limits: Limits,
        refusal: impl FnOnce(&str) -> Problem,
    ) -> Result<Vec<u8>, Problem> {
        if stop::is_due() {
            return Err(Problem::Stopped);
        }
        let unprepared = |it| Problem::Environment(format!("cannot prepare to compile it: {it}"));
        let scratch = tempfile::tempdir().map_err(unprepared)?;
        let command = command(scratch.path()).map_err(unprepared)?;
        // The scratch folder's name is new in every run.
        let tidy = |log: String| log.replace(&scratch.path().join("").display().to_string(), "");
        let log = match isoshade_tools::run_within(command, Vec::new(), limits) {
            Ok(Finished { status, log }) if status.success() => tidy(log),
            Ok(Finished { status, log }) => {
                return Err(self.explain(Finished { status, log: tidy(log) }, refusal));
            }
            Err(RunError::Exceeded { excess, log }) => {
                let kind = match excess {
                    Excess::Time(_) => FrontEndFault::Hang,
                    Excess::Memory(_) => FrontEndFault::Crash,
                    Excess::Stopped => return Err(Problem::Stopped),
                };
                return Err(self.failed(kind, &excess.to_string(), &tidy(log)));
            }
            Err(RunError::Io(error)) => return Err(self.cannot_run(&error.to_string())),
        };
        let invalid = |message: &str| self.failed(FrontEndFault::InvalidOutput, message, &log);
        let output = scratch.path().join(OUTPUT);
        if !output.is_file() {
            return Err(invalid("it succeeded, but wrote no output"));
        }
        files::read(&output).map_err(|it| invalid(&format!("its output: {}", it.problem)))
    }

    /// The same for a front end that writes one module.
    pub fn module(
        self,
        command: impl FnOnce(&Path) -> io::Result<Command>,
        limits: Limits,
        refusal: impl FnOnce(&str) -> Problem,
    ) -> Result<Compiled, Problem> {
        let bytes = self.run(command, limits, refusal)?;
        match Binary::from_bytes(&bytes).and_then(|binary| binary.decode().map(|_| binary)) {
            Ok(binary) => Ok(Compiled { modules: vec![binary], by: self }),
            Err(error) => Err(self.failed(FrontEndFault::InvalidOutput, &error.cause, "")),
        }
    }

    fn cannot_run(&self, why: &str) -> Problem {
        Problem::Environment(format!("cannot run {}: {why}", self.name()))
    }

    /// What it means that the front end has ended with a failing status.
    fn explain(&self, finished: Finished, refusal: impl FnOnce(&str) -> Problem) -> Problem {
        let Finished { status, log } = finished;
        let (exit, said) = (system::describe_exit(status), isoshade_tools::gist(&log));
        // A shell or the loader gives these statuses for a program that it cannot start.
        if matches!(status.code(), Some(126 | 127)) || log.contains("No space left on device") {
            return self.cannot_run(&said.unwrap_or(exit));
        }
        // A wrapper script passes on its child's signal as a status above 128.
        let was_signalled =
            system::crash_name(status).is_some() || matches!(status.code(), Some(129..160));
        let crash = |message: &str| self.failed(FrontEndFault::Crash, message, &log);
        match said {
            Some(line) if was_signalled => crash(&format!("{exit}: {line}")),
            None if was_signalled => crash(&exit),
            Some(line) if isoshade_tools::tells_of_crash(&log, &self.input.1) => crash(&line),
            Some(_) => refusal(&log),
            None => Problem::invalid(format!("{} ends with {exit}", self.name())),
        }
    }
}
