//! The keeper: a process that stands between isoshade and one helper program.
//!
//! Linux hands the helper's orphans to the keeper, so the whole family stays below one process, even
//! a member that calls `setsid`. The keeper ends them all when the helper ends or isoshade dies, and
//! then ends as the helper did.
#![expect(unsafe_code, reason = "the standard library has no `fork`, `prctl` or `waitid`")]

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, parent_id};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, io, mem, thread};

use super::{Finished, unix};

/// The hidden subcommand: `keeper PARENT PROGRAM ARGUMENTS...`.
const SUBCOMMAND: &str = "keeper";

/// What a keeper prints, before the system's error number, if its helper cannot be started.
const UNSTARTED: &str = "isoshade's keeper cannot start its program: error ";

/// How often a keeper looks whether isoshade is still there.
const INTERVAL: Duration = Duration::from_millis(20);

/// Whether this process's program can be run as a keeper.
static IS_OFFERED: AtomicBool = AtomicBool::new(false);

/// Has this process run its helpers under keepers; or, if it was started as a keeper, does that work
/// and never returns. The program calls this before it starts any thread.
pub fn use_keepers() {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    if let [subcommand, parent, program, arguments @ ..] = &arguments[..]
        && subcommand == SUBCOMMAND
        && let Some(parent) = parent.to_str().and_then(|it| it.parse().ok())
    {
        let error = match fork(Some(parent)) {
            Ok(()) => Command::new(program).args(arguments).exec(),
            Err(error) => error,
        };
        crate::note(&format!("{UNSTARTED}{}", error.raw_os_error().unwrap_or(libc::EINVAL)));
        std::process::exit(127);
    }
    IS_OFFERED.store(true, Ordering::Relaxed);
}

/// Goes on in a child, and leaves this process as its keeper. This is for a worker, which notices
/// the death of isoshade by itself, and which calls this before it starts any thread.
pub fn go_on_under_keeper() -> io::Result<()> {
    // One keeper serves all that the worker starts.
    IS_OFFERED.store(false, Ordering::Relaxed);
    fork(None)
}

/// `command` under a keeper, if this process has keepers. Its standard streams are not carried over.
pub(crate) fn kept(command: Command) -> io::Result<Command> {
    if !IS_OFFERED.load(Ordering::Relaxed) {
        return Ok(command);
    }
    let mut keeper = super::own_command()?;
    keeper.args([SUBCOMMAND, &std::process::id().to_string()]);
    keeper.arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => keeper.env(name, value),
            None => keeper.env_remove(name),
        };
    }
    if let Some(folder) = command.get_current_dir() {
        keeper.current_dir(folder);
    }
    Ok(keeper)
}

/// The error with which a keeper failed to start its helper, if it did.
pub(crate) fn failure_to_start(finished: &Finished) -> Option<io::Error> {
    let number = finished.log.strip_prefix(UNSTARTED)?.trim().parse().ok()?;
    Some(io::Error::from_raw_os_error(number))
}

/// Returns in a child that leads a process group. The parent keeps it, for as long as `owner` lives.
fn fork(owner: Option<u32>) -> io::Result<()> {
    // SAFETY: these touch no memory, and the process has one thread, so the child may do anything.
    unsafe {
        #[cfg(any(target_os = "linux", target_os = "android"))]
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong);
        // With this signal ignored, no child could be waited for.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        let keeper = libc::getpid();
        match libc::fork() {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                libc::setpgid(0, 0);
                #[cfg(any(target_os = "linux", target_os = "android"))]
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
                if libc::getppid() != keeper {
                    libc::_exit(1);
                }
                Ok(())
            }
            helper => keep(helper, owner),
        }
    }
}

fn keep(helper: libc::pid_t, owner: Option<u32>) -> ! {
    // A scheduler signals every process of a job, and the keeper must be the last to go.
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
        // SAFETY: this touches no memory.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    if let Some(owner) = owner {
        let _ = thread::Builder::new().spawn(move || {
            while parent_id() == owner {
                thread::sleep(INTERVAL);
            }
            unix::kill_descendants(std::process::id());
        });
    }
    let status = wait_for(helper);
    // SAFETY: the status may be null.
    let reap = || unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) };
    // Most helpers leave nothing behind, and then no process need be looked for.
    for _ in 0..super::KILL_PATIENCE.as_millis() {
        if std::iter::repeat_with(reap).find(|&reaped| reaped <= 0) != Some(0) {
            break;
        }
        unix::kill_descendants(std::process::id());
        thread::sleep(Duration::from_millis(1));
    }
    end_with(status)
}

/// Reaps orphans until `helper` ends. Then it kills the helper's group, and gives its status.
fn wait_for(helper: libc::pid_t) -> libc::c_int {
    loop {
        // SAFETY: zeros are a valid `siginfo_t`, and both pointers are to locals. The helper is not
        // reaped before its group is killed, so the group's id cannot have passed on.
        unsafe {
            let (mut ended, mut status) = (mem::zeroed::<libc::siginfo_t>(), 0);
            if libc::waitid(libc::P_ALL, 0, &mut ended, libc::WEXITED | libc::WNOWAIT) != 0 {
                continue;
            }
            if ended.si_pid() == helper {
                libc::killpg(helper, libc::SIGKILL);
                libc::waitpid(helper, &mut status, 0);
                return status;
            }
            libc::waitpid(ended.si_pid(), &mut status, 0);
        }
    }
}

/// Ends this process with the helper's exit status, or by the helper's signal.
fn end_with(status: libc::c_int) -> ! {
    // SAFETY: the one pointer is to a temporary that outlives the call.
    unsafe {
        if libc::WIFSIGNALED(status) {
            // The keeper's core must not take the place of the helper's.
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            #[cfg(any(target_os = "linux", target_os = "android"))]
            libc::prctl(libc::PR_SET_DUMPABLE, 0 as libc::c_ulong);
            libc::signal(libc::WTERMSIG(status), libc::SIG_DFL);
            libc::raise(libc::WTERMSIG(status));
            libc::_exit(128 + libc::WTERMSIG(status));
        }
        libc::_exit(libc::WEXITSTATUS(status))
    }
}
