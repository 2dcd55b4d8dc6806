//! Linux and macOS: a family is a process, its group and its descendants.
#![expect(unsafe_code, reason = "the standard library has no process groups and no `dup2`")]

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

pub(crate) use super::keeper::{failure_to_start, kept};
pub use super::keeper::{go_on_under_keeper, use_keepers};
use super::{Interrupt, Tree};

/// How long a leader whose descendants were killed gets to reap them, and to end as a keeper does.
const REAPING_PATIENCE: Duration = Duration::from_millis(250);

/// A child that was spawned or forked, and its status once it has been waited for.
#[derive(Debug)]
pub struct Leader(pub(super) libc::pid_t, pub(super) Option<ExitStatus>);

pub fn leader(child: Child) -> Leader {
    Leader(child.id() as libc::pid_t, None)
}

impl Leader {
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        let mut status = 0;
        if self.1.is_none() {
            // SAFETY: the pointer is to a local.
            match unsafe { libc::waitpid(self.0, &mut status, libc::WNOHANG) } {
                -1 => return Err(io::Error::last_os_error()),
                0 => {}
                _ => self.1 = Some(ExitStatus::from_raw(status)),
            }
        }
        Ok(self.1)
    }
}

#[derive(Debug)]
pub struct Group(pub(super) libc::pid_t);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = shield(command).spawn()?;
        let group = Self(child.id() as libc::pid_t);
        Ok((child, group))
    }

    pub fn kill(self) {
        // The leader goes last, since its orphans could no longer be found.
        if kill_descendants(self.0 as u32) {
            let start = Instant::now();
            while !has_ended(self.0) && start.elapsed() < REAPING_PATIENCE {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        // SAFETY: this touches no memory. The leader has not been waited for, so the group's id
        // cannot have passed to another process.
        unsafe { libc::killpg(self.0, libc::SIGKILL) };
    }
}

/// Whether a child has ended. It is not reaped.
fn has_ended(child: libc::pid_t) -> bool {
    let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: zeros are a valid `siginfo_t`, and the pointer is to a local.
    unsafe {
        let mut ended: libc::siginfo_t = std::mem::zeroed();
        libc::waitid(libc::P_PID, child as libc::id_t, &mut ended, options) != 0
            || ended.si_pid() != 0
    }
}

/// Kills every process below `root`, and says whether there was one.
pub(super) fn kill_descendants(root: u32) -> bool {
    let (mut tree, mut killed) = (Tree::of(root), std::collections::HashSet::new());
    // A process may start another before it is killed. A root that lives on may do so for ever.
    for _ in 0..64 {
        let mut found = tree.descendants();
        found.retain(|&id| killed.insert(id));
        if found.is_empty() {
            break;
        }
        for id in found {
            // SAFETY: this touches no memory. Ids are given out in turn, so one that was listed a
            // moment ago has not passed to another process.
            unsafe { libc::kill(id as libc::pid_t, libc::SIGKILL) };
        }
    }
    !killed.is_empty()
}

/// Has Ctrl-C, SIGTERM and SIGHUP set `pending` to their [`Interrupt`].
/// One that this process was told to ignore stays ignored.
pub fn catch_interrupts(pending: &Arc<AtomicUsize>) {
    for (signal, interrupt) in [
        (libc::SIGINT, Interrupt::Keyboard),
        (libc::SIGTERM, Interrupt::Termination),
        (libc::SIGHUP, Interrupt::HangUp),
    ] {
        if !is_ignored(signal) {
            let _ =
                signal_hook::flag::register_usize(signal, Arc::clone(pending), interrupt as usize);
        }
    }
}

pub use signal_hook::low_level::exit as exit_at_once;

/// Whether this process ignores `signal`, as it does SIGHUP under `nohup`.
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action this only reads the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// The user who owns a file.
pub fn owner(file: &Metadata) -> Option<u32> {
    Some(file.uid())
}

/// This process's user; and, for root, the one who has called `sudo`.
pub fn own_users() -> Vec<u32> {
    // SAFETY: this touches no memory.
    let user = unsafe { libc::geteuid() };
    let caller = std::env::var("SUDO_UID").ok().and_then(|it| it.parse().ok());
    [user].into_iter().chain(caller.filter(|_| user == 0)).collect()
}

/// Gives `file` the owner and the group of `model`.
pub fn give_owner(file: &File, model: &Metadata) -> io::Result<()> {
    let own = file.metadata()?;
    if (own.uid(), own.gid()) == (model.uid(), model.gid()) {
        return Ok(());
    }
    std::os::unix::fs::fchown(file, Some(model.uid()), Some(model.gid()))
}

/// Whether the file system of `file` has the locks of `fcntl`. Closing the file lets go of the one
/// that this takes.
pub fn has_record_locks(file: File) -> bool {
    // SAFETY: zeros are a valid `flock`, which covers the whole file; the descriptor is open.
    let status = unsafe {
        let mut lock: libc::flock = std::mem::zeroed();
        lock.l_type = libc::F_RDLCK as _;
        libc::fcntl(file.as_raw_fd(), libc::F_SETLK, &lock)
    };
    let is_held =
        |error: io::Error| matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES));
    status == 0 || is_held(io::Error::last_os_error())
}

/// Keeps the terminal's Ctrl-C from `command`.
fn shield(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Ends this process, which is a worker, and all that it started.
pub fn end_own_family() -> ! {
    kill_descendants(std::process::id());
    // SAFETY: these touch no memory. The group has this process's id only if it leads one.
    unsafe {
        libc::killpg(libc::getpid(), libc::SIGKILL);
        libc::_exit(0)
    }
}

/// Standard input, without the buffer that a forked child would inherit.
pub fn own_stdin() -> io::Result<File> {
    io::stdin().as_fd().try_clone_to_owned().map(File::from)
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

/// Has this process print [`STACK_FOLLOWS`](super::STACK_FOLLOWS) and its frames when it faults.
#[cfg(any(target_env = "gnu", target_vendor = "apple"))]
pub fn print_stack_on_fault() {
    use std::ptr::null_mut;

    const STACK_BYTES: usize = 256 << 10;

    extern "C" fn print(signal: libc::c_int) {
        let (mut frames, heading) = ([null_mut(); 128], super::STACK_FOLLOWS);
        // SAFETY: each pointer comes with its length. None of these allocates, once `backtrace` has
        // been called before. The handler has been reset, so the signal then ends the process.
        unsafe {
            libc::write(libc::STDERR_FILENO, heading.as_ptr().cast(), heading.len());
            let count = libc::backtrace(frames.as_mut_ptr(), frames.len() as libc::c_int);
            // The first frame is this handler's.
            libc::backtrace_symbols_fd(frames[1..].as_ptr(), count - 1, libc::STDERR_FILENO);
            libc::raise(signal);
        }
    }

    // A stack of its own, since the fault may be that the thread's has overflowed.
    let stack = Vec::leak(vec![0u8; STACK_BYTES]);
    let stack =
        libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: STACK_BYTES };
    // SAFETY: the stack is never freed, zeros are a valid `sigaction`, and `print` is fit to be a
    // handler.
    unsafe {
        libc::backtrace([null_mut()].as_mut_ptr(), 1);
        libc::sigaltstack(&stack, null_mut());
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = print as *const () as libc::sighandler_t;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND | libc::SA_NODEFER;
        for signal in
            [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGTRAP]
        {
            libc::sigaction(signal, &action, null_mut());
        }
    }
}
