//! The folder of a reduction, which has the best result so far at every moment.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::Task;
use crate::cli::status::Error;
use crate::report;
use crate::store::{Files, Lock, OutFolder, REPORT_JSON, snapshot};
use isoshade_judge::Case;
use isoshade_scene::{Scene, amber};
use isoshade_tools::Unavailable;
use isoshade_tools::hashes;

/// The file that says whose the folder is, and from which a reduction is resumed.
/// Only the version that wrote it reads it.
const PROGRESS: &str = ".reduction";

/// The least time between two lines of progress.
const LINE_INTERVAL: Duration = Duration::from_secs(2);

pub struct Folder {
    path: PathBuf,
    /// Stands for the input, and for what makes a candidate interesting.
    key: String,
    /// The files of the report that an earlier reduction of this input has left.
    earlier: Vec<String>,
    last_line: Instant,
    files: OutFolder,
    lock: Lock,
}

impl Folder {
    /// Takes the folder for a reduction under `test`, unless it holds something else.
    pub fn open(task: &Task, test: &str) -> Result<Self, Error> {
        let path = task.arguments.out.clone();
        let key = hashes::hash(format!("{} {test}", task.start.scene.fingerprint()).as_bytes());
        let report: Option<Value> =
            fs::read(path.join(REPORT_JSON)).ok().and_then(|it| serde_json::from_slice(&it).ok());

        let mut entries = fs::read_dir(&path).into_iter().flatten().flatten();
        let is_empty = entries.all(|it| it.file_name().to_string_lossy().starts_with('.'));
        let is_ours = progress(&path)
            .map_err(|why| Error::Usage(format!("{why}; give --out a folder of its own")))?
            .is_some_and(|(its, _)| its == key);
        if !is_empty && !is_ours {
            let path = path.display();
            return Err(Error::Usage(format!(
                "{path} holds other files; give --out a folder of its own"
            )));
        }
        let earlier: Vec<String> = report
            .and_then(|mut it| serde_json::from_value(it.get_mut("files")?.take()).ok())
            .unwrap_or_default();
        let lock = Lock::take(&path)?;
        let mut files = OutFolder::open(&path, || {
            let kept = [
                PROGRESS,
                REPORT_JSON,
                "minimal.wgsl",
                "minimal.spv",
                "minimal.spvasm",
                "test.amber",
            ];
            let names = kept.map(str::to_owned).into_iter().chain(earlier.clone());
            if snapshot::has_heading(&path.join(PROGRESS)) { names.collect() } else { Vec::new() }
        });
        earlier.iter().try_for_each(|name| files.check(name))?;
        if !is_ours {
            files.write(&[(PROGRESS.to_owned(), saved(&key, &task.start.scene)?)])?;
        }
        Ok(Self { path, key, earlier, last_line: Instant::now(), files, lock })
    }

    /// The best case of a reduction that was stopped.
    pub fn best(&self) -> Option<Case> {
        let (_, scene) = progress(&self.path).ok()?.filter(|_| {
            ["minimal.spv", "minimal.wgsl"].iter().any(|it| self.path.join(it).exists())
        })?;
        isoshade_tools::note(&format!("resuming from {}", size(&scene)));
        Some(Case::new(scene))
    }

    /// Keeps a case that is the best so far.
    pub fn keep(&mut self, Case { scene, .. }: &Case) -> Result<(), Unavailable> {
        let mut files = vec![(PROGRESS.to_owned(), saved(&self.key, scene)?)];
        files.extend(report::shader("minimal", &scene[report::survivor(scene, "")]));
        let script = amber::write(scene, "The best scene so far of a reduction.");
        files.extend(script.map(|it| ("test.amber".to_owned(), it.into())));
        self.write(&files)?;
        if self.last_line.elapsed() >= LINE_INTERVAL {
            self.last_line = Instant::now();
            isoshade_tools::note(&format!("down to {}", size(scene)));
        }
        Ok(())
    }

    /// Writes the report.
    pub fn finish(mut self, files: &Files) -> Result<(), Unavailable> {
        self.write(files)?;
        let is_stale = |old: &&String| files.iter().all(|(name, _)| name != *old);
        self.earlier.iter().filter(is_stale).for_each(|name| self.files.remove(name));
        self.lock.remove();
        Ok(())
    }

    fn write(&mut self, files: &Files) -> Result<(), Unavailable> {
        self.files.write(files).map_err(|error| Unavailable(error.to_string()))
    }
}

fn saved(key: &str, scene: &Scene) -> Result<Vec<u8>, Unavailable> {
    Ok(snapshot::encode(&(key, scene))?)
}

/// The key and the best scene that `folder` has; or why this version cannot read them.
fn progress(folder: &Path) -> Result<Option<(String, Scene)>, String> {
    snapshot::read(&folder.join(PROGRESS))
}

fn size(scene: &Scene) -> String {
    let sizes = Vec::from_iter(scene.subjects().into_iter().map(|id| report::size(&scene[id])));
    format!(
        "{} {}",
        sizes.iter().map(|it| it.0).sum::<usize>(),
        sizes.first().map_or("", |it| it.1)
    )
}
