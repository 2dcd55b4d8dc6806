//! A compiler that is a program of its own.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, io};

use regex::Regex;

use crate::spirv::Binary;
use crate::target::{Fault, Stop};
use crate::tool::{self, Finished, system};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is fixed")
}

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

/// Writes `module` to `input`, runs `command`, and reads `output`. A compiler with no output leaves
/// the module as it is.
pub fn compile(
    command: Command,
    module: &Binary,
    input: &Path,
    output: Option<&Path>,
) -> Result<Binary, Stop> {
    let line = tool::quote(&command);
    let broken =
        |error: io::Error| Fault::Environment.because(format!("cannot run `{line}`: {error}"));
    fs::write(input, module.to_bytes()).map_err(broken)?;
    if let Some(stale) = output.filter(|output| output.exists()) {
        fs::remove_file(stale).map_err(broken)?;
    }
    let mut finished = tool::run(command).map_err(broken)?;
    // The scratch folder's name is new in every run.
    if let Some(folder) = input.parent() {
        finished.log = finished.log.replace(&folder.join("").display().to_string(), "");
    }
    if !finished.status.success() {
        return Err(failure(finished));
    }
    let Some(output) = output else { return Ok(module.clone()) };
    let invalid =
        |message| Stop { fault: Fault::InvalidOutput, message, log: finished.log.clone() };
    let bytes =
        fs::read(output).map_err(|_| invalid("it succeeded, but wrote no output".to_owned()))?;
    Binary::from_bytes(&bytes).map_err(|error| invalid(error.cause))
}

fn failure(Finished { status, log }: Finished) -> Stop {
    // A wrapper script passes on its child's signal as a status above 128.
    let was_signalled =
        system::crash_name(status).is_some() || matches!(status.code(), Some(129..160));
    let said = gist(&log);
    let fault = match &said {
        _ if log.contains("No space left on device") => Fault::Environment,
        // A shell or the loader could not start the compiler.
        _ if matches!(status.code(), Some(126 | 127)) => Fault::Environment,
        _ if was_signalled || CRASH.is_match(&log) => Fault::Crash,
        Some(line) if UNSUPPORTED.is_match(line) => Fault::Unsupported,
        _ => Fault::Rejected,
    };
    let exit = system::describe_exit(status);
    let message = match said {
        Some(line) if was_signalled => format!("{exit}: {line}"),
        Some(line) => line,
        None => exit,
    };
    Stop { fault, message, log }
}

/// The line of a log that says most about why a program failed.
pub fn gist(log: &str) -> Option<String> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\berror\b"));
    let lines: Vec<&str> = log.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let find = |pattern: &Regex| lines.iter().position(|line| pattern.is_match(line));
    let at = find(&CRASH).or(find(&ERROR)).or(lines.len().checked_sub(1))?;
    // A Rust panic has its message on the next line.
    let count = if lines[at].ends_with(':') { 2 } else { 1 };
    let line = lines[at..].iter().take(count).copied().collect::<Vec<_>>().join(" ");
    Some(line.chars().take(400).collect())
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
