//! Process control: the only code that differs between Linux, Android, macOS and Windows.

#[cfg(unix)]
mod keeper;
#[cfg(not(any(target_os = "linux", target_os = "android")))]
mod listing;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod procfs;
mod twin;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(not(any(target_os = "linux", target_os = "android")))]
use listing::Tree;
#[cfg(any(target_os = "linux", target_os = "android"))]
use procfs::Tree;
#[cfg(unix)]
use unix as native;
#[cfg(windows)]
use windows as native;

use std::io;
use std::path::Path;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::Finished;

pub use native::{
    catch_interrupts, crash_name, end_own_family, exit_at_once, give_owner, go_on_under_keeper,
    has_record_locks, own_stdin, own_users, owner, take_stdout, use_keepers,
};
pub(crate) use native::{failure_to_start, kept};
pub use twin::{own_command, own_path};

/// What asks a process to stop. A handler stores it as a number, which is never 0.
#[derive(Clone, Copy, Debug)]
pub enum Interrupt {
    /// Ctrl-C.
    Keyboard = 1,
    /// SIGTERM.
    Termination,
    /// The terminal has closed.
    HangUp,
    /// Ctrl-Break, on Windows.
    Break,
}

impl Interrupt {
    /// The name of the one that a handler has stored as `number`.
    pub fn name_of(number: usize) -> Option<&'static str> {
        let names = [
            (Self::Keyboard, "SIGINT"),
            (Self::Termination, "SIGTERM"),
            (Self::HangUp, "SIGHUP"),
            (Self::Break, "SIGBREAK"),
        ];
        names.into_iter().find(|it| it.0 as usize == number).map(|it| it.1)
    }
}

/// What a process that has faulted prints before its stack frames.
pub const STACK_FOLLOWS: &str = "\nStack:\n";

#[cfg(all(unix, any(target_env = "gnu", target_vendor = "apple")))]
pub use native::print_stack_on_fault;

/// This system has no way to.
#[cfg(not(all(unix, any(target_env = "gnu", target_vendor = "apple"))))]
pub fn print_stack_on_fault() {}

/// How long a killed process gets to disappear. One that is stuck in the kernel never does.
const KILL_PATIENCE: Duration = Duration::from_secs(5);

/// A child process together with every process that it starts. Dropping it kills them all.
#[derive(Debug)]
pub struct Family {
    /// The standard input of the first of them, if that is a pipe.
    pub stdin: Option<ChildStdin>,
    /// The same for its standard output.
    pub stdout: Option<ChildStdout>,
    /// The same for its standard error.
    pub stderr: Option<ChildStderr>,
    leader: native::Leader,
    group: Option<native::Group>,
    tree: Mutex<Tree>,
}

impl Family {
    /// Starts `command`, out of reach of the terminal's Ctrl-C.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let (mut child, group) = native::Group::spawn(command)?;
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let tree = Mutex::new(Tree::of(child.id()));
        Ok(Self { stdin, stdout, stderr, tree, leader: native::leader(child), group: Some(group) })
    }

    /// The leader's status, if it has ended. A keeper has then ended the rest.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        let status = self.leader.try_wait()?;
        self.group.take_if(|_| status.is_some());
        Ok(status)
    }

    /// Kills them all. The status is the leader's own if it had already ended.
    pub fn kill(&mut self) -> Option<ExitStatus> {
        if let Some(group) = self.group.take() {
            group.kill();
            let start = Instant::now();
            while matches!(self.leader.try_wait(), Ok(None)) && start.elapsed() < KILL_PATIENCE {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        self.leader.try_wait().ok().flatten()
    }

    /// What they all have taken.
    pub fn usage(&self) -> Usage {
        self.tree.lock().unwrap_or_else(PoisonError::into_inner).usage()
    }
}

/// What the processes of a [`Family`] have taken together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// CPU time, since they started. On Linux it includes that of members that have ended.
    pub cpu: Duration,
    /// Resident bytes.
    pub resident: u64,
    /// Whether any of their threads is running, or waiting for a core.
    pub is_runnable: bool,
}

impl Drop for Family {
    fn drop(&mut self) {
        self.kill();
    }
}

/// How a process ended, in words: `SIGSEGV`, or `exit status 1`.
pub fn describe_exit(status: ExitStatus) -> String {
    crash_name(status).unwrap_or_else(|| format!("exit status {}", status.code().unwrap_or(-1)))
}

/// The command that installs a package, given its name for Debian and for Homebrew.
pub fn install_advice(debian: &str, homebrew: &str) -> String {
    if cfg!(windows) {
        "install the Vulkan SDK".to_owned()
    } else if cfg!(target_os = "macos") {
        format!("brew install {homebrew}")
    } else {
        format!("apt-get install {debian}")
    }
}

/// Whether a program came with the system, and was not put on `PATH` by the user.
pub fn is_from_system(program: &Path) -> bool {
    ["/usr/bin", "/bin"].iter().any(|folder| program.starts_with(folder))
}

/// Splits a command line into words as a shell would, without expanding anything.
pub fn split_words(line: &str) -> Result<Vec<String>, shell_words::ParseError> {
    if cfg!(windows) {
        // There a backslash separates folders and escapes nothing.
        let words = shell_words::split(&line.replace('\\', "\0"))?;
        Ok(words.iter().map(|word| word.replace('\0', "\\")).collect())
    } else {
        shell_words::split(line)
    }
}
