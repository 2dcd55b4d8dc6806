//! What a campaign keeps on disk: one folder for each report and for each self-check failure.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::{Map, Value};

use crate::target::Unavailable;

/// The files of one folder: each name with its contents.
pub type Files = Vec<(String, Vec<u8>)>;

/// The file of a report that holds its count of duplicates.
pub const REPORT_JSON: &str = "report.json";

/// A campaign's folder.
#[derive(Debug)]
pub struct Store {
    root: PathBuf,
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

impl Store {
    /// Opens a folder, or makes it. Reports that it has already are kept.
    pub fn open(root: &Path) -> Result<Self, Unavailable> {
        let this = Self { root: root.to_owned() };
        fs::create_dir_all(this.reports()).map_err(failed(root))?;
        Ok(this)
    }

    /// The folder of all the reports.
    pub fn reports(&self) -> PathBuf {
        self.root.join("reports")
    }

    /// The folder of all the self-check failures.
    pub fn self_checks(&self) -> PathBuf {
        self.root.join("self-checks")
    }

    /// Whether there is a report with this id, other than one whose reduction was cut short.
    pub fn has_report(&self, id: &str) -> bool {
        let is_unfinished = |json: Map<String, Value>| json.get("cut_short") == Some(&true.into());
        self.reports().join(id).exists() && !self.report_json(id).is_some_and(is_unfinished)
    }

    fn report_json(&self, id: &str) -> Option<Map<String, Value>> {
        serde_json::from_slice(&fs::read(self.reports().join(id).join(REPORT_JSON)).ok()?).ok()
    }

    /// Makes the folder `path`, which appears complete or not at all. One that exists is replaced.
    pub fn add_folder(&self, path: &Path, files: &Files) -> Result<(), Unavailable> {
        let write = || {
            let partial = tempfile::TempDir::with_prefix_in(".partial-", &self.root)?;
            // A temporary folder is private to its owner, and one made inside it is not.
            let folder = partial.path().join("folder");
            fs::create_dir(&folder)?;
            files.iter().try_for_each(|(name, contents)| fs::write(folder.join(name), contents))?;
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            if path.is_dir() {
                fs::rename(path, partial.path().join("replaced"))?;
            }
            fs::rename(folder, path)
        };
        write().map_err(failed(path))
    }

    /// Adds to the count of duplicates of a report, unless somebody has taken its JSON apart.
    pub fn add_duplicates(&self, id: &str, count: u64) -> Result<(), Unavailable> {
        let path = self.reports().join(id).join(REPORT_JSON);
        let Some(mut json) = self.report_json(id) else { return Ok(()) };
        let before = json.get("duplicates").and_then(Value::as_u64).unwrap_or(0);
        json.insert("duplicates".to_owned(), before.saturating_add(count).into());
        write_file(&path, format!("{:#}\n", Value::Object(json)).as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_stays_unless_its_reduction_was_cut_short() {
        let root = tempfile::tempdir().unwrap();
        for text in [r#"{"cut_short": true}"#, r#"{"duplicates": 2}"#, r#"{"note": "third"}"#] {
            let store = Store::open(root.path()).unwrap();
            if !store.has_report("a") {
                let files = vec![(REPORT_JSON.to_owned(), text.into())];
                store.add_folder(&store.reports().join("a"), &files).unwrap();
            }
            store.add_duplicates("a", 3).unwrap();
        }
        let json = fs::read_to_string(root.path().join("reports/a/report.json")).unwrap();
        assert_eq!(json, "{\n  \"duplicates\": 8\n}\n");
        assert_eq!(root.path().read_dir().unwrap().count(), 1, "nothing partial is left");
    }
}
