//! The stack of a program that crashes, from gdb.

use std::process::Command;

/// The command that prints the innermost frames.
const BACKTRACE: &str = "backtrace 128";

/// Whether there is a debugger to ask.
pub fn is_there() -> bool {
    which::which("gdb").is_ok()
}

/// The frames of `program` where it dies. There are none if it is a script.
pub fn stack(program: &Command) -> String {
    let mut gdb = Command::new("gdb");
    // Nothing is read from the user's own files, fetched, or handed to a shell.
    gdb.args(["-batch", "-nx", "-iex", "set auto-load off", "-iex", "set startup-with-shell off"]);
    gdb.args(["-ex", "run", "-ex", BACKTRACE, "--args"]).env("DEBUGINFOD_URLS", "");
    gdb.arg(program.get_program()).args(program.get_args());
    gdb.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let log = super::run(gdb).map(|it| it.log).unwrap_or_default();
    log.lines().filter(|line| line.starts_with('#')).flat_map(|line| [line, "\n"]).collect()
}
