//! Windows: a family is a job object, which dies with its last handle.
#![expect(unsafe_code, reason = "the standard library has no job objects")]

use std::fs::{File, Metadata};
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::Finished;

use windows_sys::Win32::System::Console::{self as console, STD_OUTPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::JobObjects as jobs;
use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;

pub type Leader = Child;

pub fn leader(child: Child) -> Leader {
    child
}

#[derive(Debug)]
pub struct Group(OwnedHandle);

fn checked(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        // SAFETY: both arguments may be null.
        let raw = unsafe { jobs::CreateJobObjectW(ptr::null(), ptr::null()) };
        checked((!raw.is_null()).into())?;
        // SAFETY: the handle is open, and nothing else owns it.
        let group = Self(unsafe { OwnedHandle::from_raw_handle(raw) });
        let mut limits = jobs::JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // The second flag keeps a crash from waiting on a dialog box.
        limits.BasicLimitInformation.LimitFlags = jobs::JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            | jobs::JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        let (class, size) = (jobs::JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: `limits` has the type that `class` names, and the size given.
        checked(unsafe {
            jobs::SetInformationJobObject(raw, class, (&raw const limits).cast(), size)
        })?;
        // A worker starts nothing before its first request, so nothing escapes the job.
        let mut child = shield(command).spawn()?;
        // SAFETY: both handles are open.
        checked(unsafe { jobs::AssignProcessToJobObject(raw, child.as_raw_handle()) })
            .inspect_err(|_| _ = child.kill())?;
        Ok((child, group))
    }

    pub fn kill(self) {
        // SAFETY: the handle is open.
        unsafe { jobs::TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}

/// Keeps the terminal's Ctrl-C from `command`.
fn shield(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP)
}

/// A job needs no keeper.
pub fn use_keepers() {}

/// A job needs no keeper.
pub fn go_on_under_keeper() -> io::Result<()> {
    Ok(())
}

pub(crate) fn kept(command: Command) -> io::Result<Command> {
    Ok(command)
}

pub(crate) fn failure_to_start(_finished: &Finished) -> Option<io::Error> {
    None
}

/// Has Ctrl-C and Ctrl-Break set `pending` to their [`Interrupt`](super::Interrupt). The
/// console is asked, since not every C library here can tell a signal's earlier handler.
pub fn catch_interrupts(pending: &Arc<AtomicUsize>) {
    static PENDING: OnceLock<Arc<AtomicUsize>> = OnceLock::new();
    extern "system" fn handle(event: u32) -> i32 {
        let interrupt = match event {
            console::CTRL_C_EVENT => super::Interrupt::Keyboard,
            console::CTRL_BREAK_EVENT => super::Interrupt::Break,
            _ => return 0,
        };
        PENDING.get().inspect(|it| it.store(interrupt as usize, Ordering::Relaxed)).is_some().into()
    }
    PENDING.get_or_init(|| Arc::clone(pending));
    // SAFETY: the handler lives as long as the process.
    unsafe { console::SetConsoleCtrlHandler(Some(handle), 1) };
}

pub use std::process::exit as exit_at_once;

/// A file's metadata names no owner here.
pub fn owner(_file: &Metadata) -> Option<u32> {
    None
}

/// No user has a number here.
pub fn own_users() -> Vec<u32> {
    Vec::new()
}

/// A new file takes its rights from its folder here.
pub fn give_owner(_file: &File, _model: &Metadata) -> io::Result<()> {
    Ok(())
}

/// Whether the file system of `file` has locks.
pub fn has_record_locks(file: File) -> bool {
    !matches!(file.try_lock_shared(), Err(std::fs::TryLockError::Error(_)))
}

/// Ends this process. Its job ends the rest of the [`Family`](super::Family).
pub fn end_own_family() -> ! {
    std::process::abort()
}

/// Standard input, without a buffer.
pub fn own_stdin() -> io::Result<File> {
    io::stdin().as_handle().try_clone_to_owned().map(File::from)
}

/// Takes standard output for the caller alone. Whatever else prints there goes to standard error.
pub fn take_stdout() -> io::Result<File> {
    unsafe extern "C" {
        fn _dup2(from: i32, to: i32) -> i32;
    }
    let private = io::stdout().as_handle().try_clone_to_owned()?;
    // SAFETY: standard error is open, and stays so. The C runtime keeps descriptors of its own,
    // which drivers print through.
    unsafe {
        checked((_dup2(2, 1) == 0).into())?;
        checked(SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle()))?;
    }
    Ok(private.into())
}

/// The exception that ended a process, if one did.
pub fn crash_name(status: ExitStatus) -> Option<String> {
    let name = match status.code()? as u32 {
        0xC000_0005 => "access violation",
        0xC000_001D => "illegal instruction",
        0xC000_00FD => "stack overflow",
        0xC000_0409 => "abort",
        other @ 0x8000_0000..0xFFFF_0000 => return Some(format!("exception {other:X}")),
        _ => return None,
    };
    Some(name.to_owned())
}
