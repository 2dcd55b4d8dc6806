//! Linux and macOS: a family is a process group.
#![expect(unsafe_code, reason = "the standard library has no process groups and no `dup2`")]

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

#[derive(Debug)]
pub struct Group(libc::pid_t);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = shield(command).spawn()?;
        let group = Self(child.id() as libc::pid_t);
        Ok((child, group))
    }

    pub fn kill(self) {
        // SAFETY: this touches no memory. The leader has not been waited for, so the group's id
        // cannot have passed to another process.
        unsafe { libc::killpg(self.0, libc::SIGKILL) };
    }
}

/// Keeps the terminal's Ctrl-C from `command`.
fn shield(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Ends this process, which leads a [`Family`](super::Family), and all that it started.
pub fn end_own_family() -> ! {
    // SAFETY: these touch no memory. The group has this process's id only if it leads one.
    unsafe {
        libc::killpg(libc::getpid(), libc::SIGKILL);
        libc::_exit(0)
    }
}

/// Takes standard output for the caller alone. Whatever else prints there goes to standard error.
pub fn take_stdout() -> io::Result<File> {
    let private = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: both descriptors are open, and stay so.
    match unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(private.into()),
    }
}

/// The signal that ended a process, if one did.
pub fn crash_name(status: ExitStatus) -> Option<String> {
    let name = match status.signal()? {
        libc::SIGABRT => "SIGABRT",
        libc::SIGBUS => "SIGBUS",
        libc::SIGFPE => "SIGFPE",
        libc::SIGILL => "SIGILL",
        libc::SIGKILL => "SIGKILL",
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGTERM => "SIGTERM",
        libc::SIGTRAP => "SIGTRAP",
        other => return Some(format!("signal {other}")),
    };
    Some(name.to_owned())
}
