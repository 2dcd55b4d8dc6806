//! Running a compiler that is a program, and telling what its failure means.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;

use isoshade_scene::{Language, Text, load};
use isoshade_spirv::Binary;
use isoshade_tools::{Finished, Program, debugger, gist, pattern, system, tells_of_crash};
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::{Code, Compiler, Job};
use crate::hop::MAX_OUTPUT;
use crate::{Fault, Stop};

/// The variable that has a worker run each compiler under a debugger first.
pub const TRACING: &str = "ISOSHADE_TRACING";

/// A line in which a compiler admits to a limit, and names what it lacks.
static ADMISSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xi) \b un(?:supported|implemented) :?\ +[`'"]?\w
        | [\w`'")]\ (?:(?:is|are)\ (?:currently\ |yet\ )?)?(?:not\ (?:yet\ |currently\ )?|un)(?:supported|implemented)\b
        | \b not\ (?:yet\ |currently\ )?(?:supported|implemented)(?:\ yet)?:\ +\S
        | \b not\ implemented\ as\ [\w\ ]+:\ +\S
            | \b not\ (?:yet\ |currently\ )?support\ +\S"#,
    )
});

/// What a compiler's own messages mean. Each is a regular expression, sought in all that it printed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Patterns(Vec<(Fault, String)>);

impl Patterns {
    /// Checks the user's patterns.
    pub fn new(
        crash: &Option<String>,
        rejected: &Option<String>,
        unsupported: &Option<String>,
    ) -> Result<Self, String> {
        let all = [
            ("crash", Fault::Crash, crash),
            ("unsupported", Fault::Unsupported, unsupported),
            ("rejected", Fault::Rejected, rejected),
        ];
        let checked = all.into_iter().filter_map(|(key, fault, source)| {
            let source = source.as_ref()?;
            let regex = Regex::new(source).map_err(|error| format!("`{key}`: {error}"));
            Some(regex.map(|_| (fault, source.clone())))
        });
        checked.collect::<Result<_, _>>().map(Self)
    }

    /// The patterns of a built-in compiler.
    pub(super) fn of(all: &[(Fault, &str)]) -> Self {
        Self(all.iter().map(|&(fault, source)| (fault, source.to_owned())).collect())
    }

    /// The first that is found in `log`, and the line on which it is.
    fn find(&self, log: &str) -> Option<(Fault, String)> {
        self.0.iter().find_map(|(fault, source)| {
            let at = RegexBuilder::new(source).multi_line(true).build().ok()?.find(log)?.start();
            let start = log[..at].rfind('\n').map_or(0, |end| end + 1);
            Some((*fault, clip(log[start..].lines().next()?.trim())))
        })
    }
}

/// The file of a program that isoshade knows by name.
pub fn file_of(program: Program) -> Vec<PathBuf> {
    Vec::from_iter(program.command().map(|command| command.get_program().into()))
}

/// Runs the command of `compiler` on the job's shader, and reads what it has written.
pub fn compile(
    compiler: &(impl Compiler + ?Sized),
    job: &Job,
    patterns: &Patterns,
) -> Result<Code, Stop> {
    let (language, shader) = (compiler.output(), job.shader);
    let output = job.scratch.join(language.file_name("output", shader.stage));
    match fs::remove_file(&output) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(unwritable(job, &error)),
        _ => {}
    }
    let entry = job.text.map_or(&shader.entry, |text| &text.entry);
    let command = compiler.command(shader, entry, &write_input(compiler, job)?, &output);
    let log = run(command, patterns, job)?;

    let invalid = |message| Stop { fault: Fault::InvalidOutput, message, log: log.clone() };
    let bytes = match compiler.command_line() {
        Some(line) if !line.mentions("{out}") => Vec::new(),
        _ => load::read_start(&output, MAX_OUTPUT as u64 + 1)
            .map_err(|_| invalid("it succeeded, but wrote no output".to_owned()))?,
    };
    crate::hop::check_size(bytes.len())?;
    if language == Language::Spv {
        return Binary::from_bytes(&bytes).map(Code::Module).map_err(|it| invalid(it.cause));
    }
    let entry = language.entry_name(&bytes, shader.stage, entry).unwrap_or(entry.clone());
    let overrides = job.text.map(|it| it.overrides.clone()).unwrap_or_default();
    Ok(Code::Text(Text { overrides, ..Text::new(language, bytes, &entry) }))
}

/// Writes what `compiler` reads into the job's folder.
pub fn write_input(compiler: &(impl Compiler + ?Sized), job: &Job) -> Result<PathBuf, Stop> {
    let path = job.scratch.join(compiler.input().file_name("input", job.shader.stage));
    let bytes = job.text.map_or_else(|| job.shader.binary.to_bytes(), |text| text.bytes.clone());
    fs::write(&path, bytes).map(|()| path).map_err(|error| unwritable(job, &error))
}

fn unwritable(job: &Job, error: &std::io::Error) -> Stop {
    Fault::Environment.because(format!("cannot write in {}: {error}", job.scratch.display()))
}

/// Runs a command of the job, and returns what it printed.
pub fn run(mut command: Command, patterns: &Patterns, job: &Job) -> Result<String, Stop> {
    command.envs(&job.settings.conditions.environment);
    if std::env::var_os(TRACING).is_some() {
        let stack = debugger::stack(&command);
        if !stack.is_empty() {
            return Err(Stop { fault: Fault::Crash, message: TRACING.to_owned(), log: stack });
        }
    }
    let line = isoshade_tools::quote(&command);
    let Finished { status, log } = isoshade_tools::run(command)
        .map_err(|error| Fault::Environment.because(format!("cannot run `{line}`: {error}")))?;
    if status.success() {
        Ok(tidied(&log, job))
    } else {
        Err(failure(Some(status), &log, patterns, job))
    }
}

/// `log` without the scratch folder's name, which is new in every run.
fn tidied(log: &str, job: &Job) -> String {
    log.replace(&job.scratch.join("").display().to_string(), "")
}

/// What it means that a compiler has printed `log` and failed. A library has no `status`.
pub fn failure(status: Option<ExitStatus>, log: &str, patterns: &Patterns, job: &Job) -> Stop {
    let (log, code) = (tidied(log, job), status.and_then(|it| it.code()));
    // A wrapper script passes on its child's signal as a status above 128.
    let was_signalled =
        status.and_then(system::crash_name).is_some() || matches!(code, Some(129..160));
    let (sorted, matched) = patterns.find(&log).unzip();
    let said = matched.or_else(|| gist(&log));
    let fault = match sorted {
        _ if log.contains("No space left on device") => Fault::Environment,
        // A shell or the loader could not start the compiler.
        _ if matches!(code, Some(126 | 127)) => Fault::Environment,
        // Only a pattern can say that an abort is a compiler's way to name a limit.
        Some(Fault::Unsupported) => Fault::Unsupported,
        _ if was_signalled
            || tells_of_crash(&log, &job.text.map(Text::as_str).unwrap_or_default()) =>
        {
            Fault::Crash
        }
        Some(fault) => fault,
        None if said.as_ref().is_some_and(|line| ADMISSION.is_match(line)) => Fault::Unsupported,
        None if job.text.is_some() => Fault::RefusedText,
        None => Fault::Rejected,
    };
    let exit = status.map(system::describe_exit).unwrap_or_default();
    let message = match said {
        Some(line) if was_signalled => format!("{exit}: {line}"),
        Some(line) => line,
        None => exit,
    };
    Stop { fault, message, log }
}

fn clip(line: &str) -> String {
    line.chars().take(400).collect()
}
