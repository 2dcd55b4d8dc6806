//! What a campaign keeps on disk: a SQLite store, and a folder for each report.

mod database;
mod file;
mod flight;
mod folders;
mod history;
mod identity;
mod journal;
mod ledger;
mod lock;
mod merge;
mod out_folder;
mod queue;
mod reports;
pub mod snapshot;

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

pub use self::database::{Database, Notes, Part};
pub use self::file::write_file;
pub use self::flight::{Flight, TestId};
pub use self::history::{Sample, history};
pub use self::identity::{Identity, Shard};
pub use self::journal::{Journal, Remark, RemarkKind, Run};
pub use self::ledger::{Activity, Count, Counts, Ledger, Total};
pub use self::lock::Lock;
pub use self::out_folder::OutFolder;
pub use self::queue::{Stage, Waiting};
pub use self::reports::{
    REPORT_JSON, REPORT_VERSION, SCRIPT, StoredReport, case_of_script, script,
};
use crate::logs::Signature;
use isoshade_tools::Unavailable;

/// How the files and folders are named in which others are put together.
const PARTIAL: &str = ".isoshade-partial-";

/// The files of one folder: each name with its contents.
pub type Files = Vec<(String, Vec<u8>)>;

/// A campaign's folder.
#[derive(Debug)]
pub struct Store {
    root: PathBuf,
    _lock: Option<Lock>,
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

/// Whether a path that was read from a file stays below the folder from which it starts.
fn is_within(path: impl AsRef<Path>) -> bool {
    let mut parts = path.as_ref().components().peekable();
    parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(_)))
}

/// Whether `folder` is that of a campaign.
pub fn is_campaign(folder: &Path) -> bool {
    folder.join(database::FILE_NAME).is_file()
}

impl Store {
    /// Takes a folder for this process alone, or makes it.
    pub fn open(root: &Path) -> Result<Self, OpenError> {
        let this = Self { root: root.to_owned(), _lock: Some(Lock::take(root)?) };
        fs::create_dir_all(this.shelf(Shelf::Reports)).map_err(failed(root))?;
        this.tidy().map_err(failed(root))?;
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

    /// The folders on a shelf, by name. One that has only the notes on a removed report is left out.
    pub fn folders(&self, shelf: Shelf) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.shelf(shelf)).into_iter().flatten().flatten();
        let mut all: Vec<_> = entries.map(|it| it.path()).filter(|it| it.is_dir()).collect();
        if shelf == Shelf::Reports {
            all.retain(|it| [REPORT_JSON, "recipe.json"].iter().any(|name| it.join(name).exists()));
        }
        all.sort();
        all
    }

    /// The folder of a bucket's report.
    pub fn report(&self, signature: &Signature) -> PathBuf {
        self.shelf(Shelf::Reports).join(signature.id())
    }
}
