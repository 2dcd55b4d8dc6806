//! A compiler that is a program of its own.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::Tool;
use crate::{Fault, Stop};
use isoshade_tools::{Finished, debugger, pattern, system};

/// The variable that has a worker run each compiler under a debugger first.
pub const TRACING: &str = "ISOSHADE_TRACING";

/// What a compiler prints when it fails inside, whatever its exit status.
static CRASH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)panicked at|internal compiler error|assertion.*failed|\w+Sanitizer:|LLVM ERROR|terminate called|overflowed its stack|segmentation fault",
    )
});

/// What a compiler prints when it admits to a limit.
static UNSUPPORTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)unsupported|unimplemented|not (?:yet |currently )?(?:support|implemented)")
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

    /// Those of a tool that isoshade knows.
    pub(super) fn of(tool: &Tool) -> Self {
        let known: &[(Fault, &str)] = match tool {
            Tool::SpirvOpt(_) => &[
                (Fault::Environment, "Unknown flag|is not a valid flag|Invalid argument for --"),
                (Fault::Unsupported, "Run dead branch elimination before"),
            ],
            // It says in many ways that a language cannot express something.
            Tool::SpirvCross(_) => &[(
                Fault::Unsupported,
                r"(?i)threw an exception: .*(?:cannot (?:be |)(?:express|represent)|requires?|only support)",
            )],
            _ => &[],
        };
        Self(known.iter().map(|&(fault, source)| (fault, source.to_owned())).collect())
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

/// Runs a compiler whose files are in `scratch`, and returns what it printed.
///
/// Nothing vouches that text is valid, so with `reads_text` only `patterns` make a refusal a fault.
pub fn run(
    command: Command,
    patterns: &Patterns,
    reads_text: bool,
    scratch: &Path,
) -> Result<String, Stop> {
    if std::env::var_os(TRACING).is_some() {
        let stack = debugger::stack(&command);
        if !stack.is_empty() {
            return Err(Stop { fault: Fault::Crash, message: TRACING.to_owned(), log: stack });
        }
    }
    let line = isoshade_tools::quote(&command);
    let Finished { status, log } = isoshade_tools::run(command)
        .map_err(|error| Fault::Environment.because(format!("cannot run `{line}`: {error}")))?;
    // The scratch folder's name is new in every run.
    let log = log.replace(&scratch.join("").display().to_string(), "");
    if status.success() {
        return Ok(log);
    }
    // A wrapper script passes on its child's signal as a status above 128.
    let was_signalled =
        system::crash_name(status).is_some() || matches!(status.code(), Some(129..160));
    let (sorted, matched) = patterns.find(&log).unzip();
    let said = matched.or_else(|| gist(&log));
    let fault = match sorted {
        _ if log.contains("No space left on device") => Fault::Environment,
        // A shell or the loader could not start the compiler.
        _ if matches!(status.code(), Some(126 | 127)) => Fault::Environment,
        // Only the user can say that an abort is a compiler's way to name a limit.
        Some(Fault::Unsupported) => Fault::Unsupported,
        _ if was_signalled || CRASH.is_match(&log) => Fault::Crash,
        Some(fault) => fault,
        None if reads_text => Fault::Unsupported,
        None if said.as_ref().is_some_and(|line| UNSUPPORTED.is_match(line)) => Fault::Unsupported,
        None => Fault::Rejected,
    };
    let exit = system::describe_exit(status);
    let message = match said {
        Some(line) if was_signalled => format!("{exit}: {line}"),
        Some(line) => line,
        None => exit,
    };
    Err(Stop { fault, message, log })
}

fn clip(line: &str) -> String {
    line.chars().take(400).collect()
}

/// The line of a log that says most about why a program failed.
pub fn gist(log: &str) -> Option<String> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\berror\b"));
    let lines: Vec<&str> = log.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let find = |pattern: &Regex| lines.iter().position(|line| pattern.is_match(line));
    let at = find(&CRASH).or(find(&ERROR)).or(lines.len().checked_sub(1))?;
    // A Rust panic has its message on the next line.
    let count = if lines[at].ends_with(':') { 2 } else { 1 };
    Some(clip(&lines[at..].iter().take(count).copied().collect::<Vec<_>>().join(" ")))
}

#[cfg(test)]
mod tests {
    use super::gist;

    #[test]
    fn the_gist_is_the_cause_and_not_the_noise() {
        let panic =
            "error count: 0\nthread 'main' panicked at a.rs:1:2:\nno such block\nnote: run with";
        assert_eq!(gist(panic).unwrap(), "thread 'main' panicked at a.rs:1:2: no such block");
        assert_eq!(gist("reading\nerror: bad phi\n  %1 = OpPhi\n").unwrap(), "error: bad phi");
        assert_eq!(gist("reading\ngave up\n\n").unwrap(), "gave up");
        assert_eq!(gist("\n"), None);
    }
}
