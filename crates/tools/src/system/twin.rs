//! Starting this program once more, also where a loader or an emulator has started it.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use super::Family;

/// If a dynamic loader was run by name, it is this process's executable, and these are its options and
/// this program's path. Linux lists them before the program's own arguments.
static LOADER_WORDS: LazyLock<Vec<OsString>> = LazyLock::new(|| {
    let line = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    let words =
        Vec::from_iter(String::from_utf8_lossy(&line).split_terminator('\0').map(Into::into));
    let count = words.len().saturating_sub(env::args_os().len());
    words.into_iter().skip(1).take(count).collect()
});

/// The file that this process runs. Linux keeps it when a build or an upgrade has taken its path.
fn running_file() -> io::Result<PathBuf> {
    let path = env::current_exe()?;
    let is_replaced = cfg!(target_os = "linux") && !path.exists();
    Ok(if is_replaced { format!("/proc/{}/exe", std::process::id()).into() } else { path })
}

/// This program's file.
pub fn own_path() -> io::Result<PathBuf> {
    LOADER_WORDS.last().map_or_else(running_file, std::path::absolute)
}

/// The command that starts this program as this process was started.
pub fn own_command() -> io::Result<Command> {
    let mut command = Command::new(running_file()?);
    command.args(&*LOADER_WORDS);
    Ok(command)
}

impl Family {
    /// Starts this program's `subcommand` on three pipes, with `environment` added to its own.
    pub fn of_subcommand(
        subcommand: &str,
        environment: &BTreeMap<String, String>,
    ) -> io::Result<Self> {
        let mut command = own_command()?;
        command.arg(subcommand).envs(environment);
        Self::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))
    }

    /// The same for a process that has one thread, and whose `subcommand` does nothing but `work`. On Linux
    /// it forks, since a new program would leave an emulator or a profiler behind. Only a new program
    /// obeys the variables of the dynamic loader, though, and of a library that the loader has preloaded.
    pub fn of_twin(
        (subcommand, work): (&str, fn() -> io::Result<()>),
        environment: &BTreeMap<String, String>,
    ) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if LOADER_WORDS.is_empty()
            && !environment.keys().any(|it| it.starts_with("LD_") || it == "GLIBC_TUNABLES")
        {
            return fork(work, environment);
        }
        let _ = work;
        Self::of_subcommand(subcommand, environment)
    }
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the standard library has no `fork`")]
fn fork(
    work: fn() -> io::Result<()>,
    environment: &BTreeMap<String, String>,
) -> io::Result<Family> {
    use std::os::fd::{AsRawFd, OwnedFd};

    use super::{Tree, unix};

    let (input, output, log) = (io::pipe()?, io::pipe()?, io::pipe()?);
    // SAFETY: the process has one thread, so the child may do anything, and each descriptor is open. Both
    // processes make the child's group, so that it is there whichever goes on first.
    let child = unsafe {
        match libc::fork() {
            -1 => return Err(io::Error::last_os_error()),
            0 => {
                libc::setpgid(0, 0);
                for (own, standard) in
                    [input.0.as_raw_fd(), output.1.as_raw_fd(), log.1.as_raw_fd()]
                        .into_iter()
                        .zip(0..)
                {
                    libc::dup2(own, standard);
                }
                drop((input, output, log));
                environment.iter().for_each(|(name, value)| env::set_var(name, value));
                libc::_exit(work().is_err().into())
            }
            child => {
                libc::setpgid(child, child);
                child
            }
        }
    };
    Ok(Family {
        stdin: Some(OwnedFd::from(input.1).into()),
        stdout: Some(OwnedFd::from(output.0).into()),
        stderr: Some(OwnedFd::from(log.0).into()),
        leader: unix::Leader(child, None),
        group: Some(unix::Group(child)),
        tree: Tree::of(child as u32).into(),
    })
}
