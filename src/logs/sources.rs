//! Finding files, and telling logs from shaders and reports.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Apart;
use super::{Reading, Signature};
use crate::store::{self, REPORT_JSON, StoredReport};
use isoshade_scene::load;

/// The name of standard input.
const STDIN: &str = "-";

/// A file that no name shows to be a shader is not tried as one if it is larger than this.
const MAX_GUESSED: u64 = 16 << 20;

/// A file, or a report's folder.
#[derive(Debug)]
pub struct Entry {
    pub path: PathBuf,
    /// Whether the user named it, and not just a folder above it.
    pub is_named: bool,
}

/// What an entry is.
#[derive(Debug)]
pub enum Source {
    /// The log of a failure.
    Log(Signature),
    /// With its number of findings.
    Report(Signature, u64),
    Shader,
    /// Any other log.
    Apart(Apart),
    /// Something that lies among them, such as an image.
    Other,
}

/// What `paths` stand for, each once. Of a campaign, only the reports count.
pub fn all(paths: &[PathBuf]) -> Vec<Result<Entry, String>> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    let mut add = |entry: Result<Entry, String>| {
        let path = entry.as_ref().ok().and_then(|it| it.path.canonicalize().ok());
        if path.is_none_or(|path| seen.insert(path)) {
            all.push(entry);
        }
    };
    for path in paths {
        if !path.is_dir() {
            let folder = path.parent().filter(|_| path.ends_with(REPORT_JSON) && path.exists());
            add(Ok(Entry { path: folder.map_or(path.clone(), |it| it.join("")), is_named: true }));
            continue;
        }
        let is_wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name();
            let is_aside =
                || name != "reports" && entry.path().parent().is_some_and(store::is_campaign);
            entry.depth() == 0 || !(name.as_encoded_bytes().starts_with(b".") || is_aside())
        };
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
        let mut walk = walk.into_iter().filter_entry(is_wanted);
        while let Some(entry) = walk.next() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() && is_report(entry.path()) => {
                    walk.skip_current_dir();
                    add(Ok(Entry { path: entry.into_path(), is_named: false }));
                }
                // A pipe that nobody writes to would never end.
                Ok(entry) if !entry.file_type().is_file() => {}
                Ok(entry) => add(Ok(Entry { path: entry.into_path(), is_named: false })),
                Err(cause) => add(Err(format!("{}: {cause}", path.display()))),
            }
        }
    }
    all
}

/// Other tools write a `report.json` too, but not beside a README or a test.
fn is_report(folder: &Path) -> bool {
    let has = |name| folder.join(name).is_file();
    has(REPORT_JSON)
        && (has("README.md") || has("test.amber") || StoredReport::read(folder).is_ok())
}

impl Entry {
    /// What it is; or its name, and why it cannot be read.
    pub fn read(&self) -> Result<Source, String> {
        if self.path.join(REPORT_JSON).is_file() {
            let report = StoredReport::read(&self.path)?;
            return Ok(Source::Report(report.signature, report.duplicates.saturating_add(1)));
        }
        self.read_file()
            .map_err(|cause| format!("{}: cannot read it: {cause}", self.path.display()))
    }

    fn read_file(&self) -> io::Result<Source> {
        let path = &*self.path;
        let has_extension = |wanted: &str| path.extension().is_some_and(|it| it == wanted);
        if is_shader(path)? {
            return Ok(Source::Shader);
        }
        let reading = match path == STDIN {
            true => Signature::of_log(io::stdin().lock())?,
            false => Signature::of_log(File::open(path)?)?,
        };
        let is_small = || path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_GUESSED);
        Ok(match reading {
            // A shader's inputs or recipe.
            _ if !self.is_named && has_extension("json") => Source::Other,
            Reading::Failure(signature) => Source::Log(signature),
            _ if self.is_named && is_small() && load::unvalidated_file(path).is_ok() => {
                Source::Shader
            }
            Reading::Binary if !self.is_named => Source::Other,
            // Where a test of Tint's passes, its file holds only the generated code.
            Reading::Unrecognised
                if path.with_extension("").to_string_lossy().contains(".expected") =>
            {
                Source::Apart(Apart::Passing)
            }
            Reading::Passed => Source::Apart(Apart::Passing),
            Reading::Unrecognised | Reading::Binary => Source::Apart(Apart::Unrecognised),
        })
    }
}

/// Whether a file has a shader's name, and is not one of the logs that the test suites of Tint and
/// glslang keep under such names.
pub fn is_shader(path: &Path) -> io::Result<bool> {
    if !load::has_shader_name(path) {
        return Ok(false);
    }
    let start = load::read_start(path, 1024)?;
    let is_of_log = |line: &str| {
        let line = line.trim_start_matches(['|', ' ']);
        line.starts_with("SKIP: ") || line.starts_with("ERROR: ")
    };
    Ok(!load::decode(&start).lines().any(is_of_log))
}
