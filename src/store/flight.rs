//! What is being run on hardware, kept on disk in case it takes the machine down.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::{Shelf, Store, failed, snapshot};
use isoshade_scene::Scene;
use isoshade_tools::Unavailable;

/// How the file of a flight is named.
const PREFIX: &str = "flight-";

/// The test on whose behalf something is run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestId {
    /// The key of the campaign's part.
    pub part: String,
    /// The test's turn.
    pub turn: u64,
    /// The name of its reference.
    pub reference: String,
    /// Whether it is the reference itself that is being tried.
    pub is_reference: bool,
}

/// A run that has begun. Only the version that wrote one reads it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Flight {
    /// What it is for.
    pub test: TestId,
    /// The name of the target.
    pub target: String,
    /// What is run.
    pub scene: Scene,
}

impl Flight {
    /// Puts it on the disk itself, until the result is dropped.
    pub fn record(&self, folder: &Path) -> Result<NamedTempFile, Unavailable> {
        let write = || {
            fs::create_dir_all(folder)?;
            let mut file = NamedTempFile::with_prefix_in(PREFIX, folder)?;
            file.write_all(&snapshot::encode(self)?)?;
            file.as_file().sync_all()?;
            // Not every system can do this to a folder.
            let _ = File::open(folder).and_then(|folder| folder.sync_all());
            Ok(file)
        };
        write().map_err(failed(folder))
    }
}

impl Store {
    /// The folder of the runs that are in flight.
    pub fn flights(&self) -> PathBuf {
        self.root.join("in-flight")
    }

    /// The folder of a scene that a machine or a connection has gone down in.
    pub fn suspect(&self, seed: u64, test: u64) -> PathBuf {
        self.shelf(Shelf::Suspects).join(format!("{seed}-{test}"))
    }

    /// The runs that were in flight when the machine last went down, each with its file. Those that
    /// only a killed process has left are removed.
    pub fn crashed_flights(&self) -> Vec<(PathBuf, Flight)> {
        let since_boot = Duration::from_secs(sysinfo::System::uptime().unwrap_or(0));
        // The uptime is in whole seconds.
        let boot = SystemTime::now() - since_boot - Duration::from_secs(1);
        let files = fs::read_dir(self.flights()).into_iter().flatten().flatten();
        let files = files.filter(|it| {
            it.file_name().to_string_lossy().starts_with(PREFIX)
                && snapshot::has_heading(&it.path())
        });
        let read = |file: fs::DirEntry| {
            if file.metadata().and_then(|it| it.modified()).ok()? >= boot {
                let _ = fs::remove_file(file.path());
                return None;
            }
            let flight = snapshot::read::<Flight>(&file.path()).unwrap_or_else(|why| {
                isoshade_tools::note(&format!(
                    "warning: a test that was in flight is passed over: {why}"
                ));
                None
            });
            Some((file.path(), flight?))
        };
        files.filter_map(read).collect()
    }
}
