//! Keeping a second process out of a folder.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use super::{OpenError, failed};

/// The file that a process locks to have a folder to itself. Nothing is ever written in it.
pub(super) const LOCK: &str = ".lock";

/// The file that a process keeps changing instead, where the file system has no locks.
const HEARTBEAT: &str = ".isoshade-heartbeat";

/// The time between two changes.
const BEAT: Duration = Duration::from_millis(200);

/// After this many missed beats, the process is taken for dead.
const MISSED_BEATS: usize = 10;

/// A folder that this process has to itself, until this is dropped or the process ends.
#[derive(Debug)]
pub struct Lock {
    path: PathBuf,
    file: File,
    _heartbeat: Option<Heartbeat>,
}

impl Lock {
    /// Takes `folder`, which is made if need be.
    pub fn take(folder: &Path) -> Result<Self, OpenError> {
        let path = folder.join(LOCK);
        let open = || File::options().create(true).append(true).open(&path);
        let file = fs::create_dir_all(folder).and_then(|()| open()).map_err(failed(&path))?;
        let taken = || {
            let folder = folder.display();
            OpenError::Refused(format!(
                "another isoshade is at work in {folder}; give this one its own --out"
            ))
        };
        let _heartbeat = match file.try_lock() {
            Ok(()) => None,
            Err(TryLockError::WouldBlock) => return Err(taken()),
            Err(TryLockError::Error(_)) => {
                Some(Heartbeat::start(folder).map_err(failed(folder))?.ok_or_else(taken)?)
            }
        };
        Ok(Self { path, file, _heartbeat })
    }

    /// Lets go, and removes the file unless the user has something in it.
    pub fn remove(self) {
        if self.file.metadata().is_ok_and(|it| it.len() == 0) && !self.path.is_symlink() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// A file that changes shows a live process, on whichever machine of a cluster it runs.
#[derive(Debug)]
struct Heartbeat {
    path: PathBuf,
    /// The beats end when this is dropped.
    _alive: Sender<()>,
}

impl Heartbeat {
    /// Starts beating, unless another process does.
    fn start(folder: &Path) -> io::Result<Option<Self>> {
        let path = folder.join(HEARTBEAT);
        if let Ok(first) = fs::read(&path) {
            for _ in 0..MISSED_BEATS {
                thread::sleep(BEAT);
                if fs::read(&path).is_ok_and(|now| now != first) {
                    return Ok(None);
                }
            }
            let _ = fs::remove_file(&path);
        }
        let mut file = match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(None),
            file => file?,
        };
        let (_alive, dropped) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let mut count = 0u64;
            while dropped.recv_timeout(BEAT) == Err(RecvTimeoutError::Timeout) {
                count += 1;
                // Other machines see only what has been flushed.
                let _ = (file.rewind(), writeln!(file, "{count}"), file.sync_data());
            }
        })?;
        Ok(Some(Self { path, _alive }))
    }
}

impl Drop for Heartbeat {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
