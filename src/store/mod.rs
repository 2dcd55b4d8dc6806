//! What a campaign keeps on disk: a SQLite store, and a folder for each report.

mod database;
mod flight;
mod history;
mod identity;
mod ledger;
mod merge;
mod reports;
pub mod snapshot;

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

pub use self::database::{Database, Notes, Part};
pub use self::flight::{Errand, Flight};
pub use self::history::{Sample, history};
pub use self::identity::{Identity, Shard, hash, hash_file};
pub use self::ledger::{Activity, Count, Counts, Ledger, Total};
pub use self::reports::{REPORT_JSON, REPORT_VERSION, StoredReport};
use crate::oracle::Signature;
use isoshade_targets::Unavailable;

/// How the folders are named in which others are put together.
const PARTIAL: &str = ".partial-";

/// The file that a process locks to have a folder to itself.
pub const LOCK: &str = ".lock";

/// The files of one folder: each name with its contents.
pub type Files = Vec<(String, Vec<u8>)>;

/// A campaign's folder.
#[derive(Debug)]
pub struct Store {
    root: PathBuf,
    /// The system lets go of it when this process ends, however it does.
    _lock: Option<File>,
}

/// The folders of a campaign that hold a folder for each thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shelf {
    /// One for each bucket.
    Reports,
    /// Failures that never came back.
    Unconfirmed,
    /// isoshade's own mistakes.
    SelfChecks,
    /// Tests that were in flight when the machine went down.
    Suspects,
}

impl Shelf {
    const ALL: [Self; 4] = [Self::Reports, Self::Unconfirmed, Self::SelfChecks, Self::Suspects];
}

/// Why a campaign's folder cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// It is not what the command needs.
    #[error("{0}")]
    Refused(String),
    /// The environment is at fault.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
}

fn failed(path: &Path) -> impl Fn(io::Error) -> Unavailable {
    move |error| Unavailable(format!("cannot write {}: {error}", path.display()))
}

/// Writes a file, and the folders above it. A file that was there is replaced whole or not at all.
pub fn write_file(path: &Path, contents: &[u8]) -> Result<(), Unavailable> {
    let write = || {
        // A device or a link must be written through, and not replaced.
        if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
            return fs::write(path, contents);
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let partial = path.with_added_extension(format!("partial-{}", std::process::id()));
        let written = fs::write(&partial, contents).and_then(|()| fs::rename(&partial, path));
        written.inspect_err(|_| _ = fs::remove_file(&partial))
    };
    write().map_err(failed(path))
}

/// Whether `folder` is that of a campaign.
pub fn is_campaign(folder: &Path) -> bool {
    folder.join(database::FILE_NAME).is_file()
}

/// Keeps other processes of isoshade out of `folder`, which is made if need be, while the result lives.
pub fn lock(folder: &Path) -> Result<File, OpenError> {
    let open = || fs::create_dir_all(folder).and_then(|()| File::create(folder.join(LOCK)));
    let file = open().map_err(failed(folder))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(OpenError::Refused(format!(
            "another isoshade is at work in {}; give this one its own --out",
            folder.display()
        ))),
        // Some file systems of clusters have no locks.
        _ => Ok(file),
    }
}

impl Store {
    /// Takes a folder for this process alone, or makes it.
    pub fn open(root: &Path) -> Result<Self, OpenError> {
        let this = Self { root: root.to_owned(), _lock: Some(lock(root)?) };
        fs::create_dir_all(this.shelf(Shelf::Reports)).map_err(failed(root))?;
        let entries = fs::read_dir(root).map_err(failed(root))?.flatten();
        for entry in entries.filter(|it| it.file_name().to_string_lossy().starts_with(PARTIAL)) {
            fs::remove_dir_all(entry.path()).map_err(failed(root))?;
        }
        Ok(this)
    }

    /// A folder that is only read, and in which a campaign may be running.
    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), _lock: None }
    }

    /// The folder itself.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The path of a shelf.
    pub fn shelf(&self, shelf: Shelf) -> PathBuf {
        self.root.join(match shelf {
            Shelf::Reports => "reports",
            Shelf::Unconfirmed => "unconfirmed",
            Shelf::SelfChecks => "self-checks",
            Shelf::Suspects => "suspects",
        })
    }

    /// The folders on a shelf, by name.
    pub fn folders(&self, shelf: Shelf) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.shelf(shelf)).into_iter().flatten().flatten();
        let mut all: Vec<_> = entries.map(|it| it.path()).filter(|it| it.is_dir()).collect();
        all.sort();
        all
    }

    /// The folder of a bucket's report.
    pub fn report(&self, signature: &Signature) -> PathBuf {
        self.shelf(Shelf::Reports).join(signature.id())
    }

    fn partial(&self) -> io::Result<TempDir> {
        TempDir::with_prefix_in(PARTIAL, &self.root)
    }

    /// Removes the folder `path`, if it is there, all at once.
    pub fn remove_folder(&self, path: &Path) -> Result<(), Unavailable> {
        let remove = || fs::rename(path, self.partial()?.path().join("removed"));
        if path.exists() { remove().map_err(failed(path)) } else { Ok(()) }
    }

    /// Makes the folder `path`, which appears complete or not at all. One that exists is replaced.
    pub fn add_folder(&self, path: &Path, files: &Files) -> Result<(), Unavailable> {
        let write = || {
            let partial = self.partial()?;
            // A temporary folder is private to its owner, and one made inside it is not.
            let folder = partial.path().join("folder");
            fs::create_dir(&folder)?;
            for (name, contents) in files {
                let mut file = File::create(folder.join(name))?;
                file.write_all(contents)?;
                // Otherwise a reset of the machine could leave it empty.
                file.sync_data()?;
            }
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            if path.is_dir() {
                fs::rename(path, partial.path().join("replaced"))?;
            }
            fs::rename(folder, path)
        };
        write().map_err(failed(path))
    }
}
