//! Adding, replacing and removing the folders on a shelf, in which users may keep notes.
//!
//! A user's file never leaves its folder. A change to a folder that exists is first put together
//! beside the shelves, with a [`Plan`], so that the next process can finish what a kill interrupts.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::{Files, PARTIAL, REPORT_JSON, Store, failed, is_within, reports};
use isoshade_tools::Unavailable;

/// The folder of the new files, in a partial folder.
const STAGED: &str = "folder";

/// The file of the [`Plan`], in a partial folder. It is written last.
const PLAN: &str = "plan.json";

/// What is to become of a folder that exists.
#[derive(Serialize, Deserialize)]
struct Plan {
    /// The folder, from the campaign's.
    folder: PathBuf,
    /// isoshade's files that no new one replaces.
    stale: Vec<String>,
}

impl Store {
    /// Makes the folder `path`, which appears complete or not at all. In one that exists, isoshade's
    /// files are replaced, and the user's stay.
    pub fn add_folder(&self, path: &Path, files: &Files) -> Result<(), Unavailable> {
        let write = || {
            let partial = self.stage(files)?;
            if path.exists() {
                return self.change(path, files, partial);
            }
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::rename(partial.path().join(STAGED), path)
        };
        write().map_err(failed(path))
    }

    /// Removes the files of the report in `path`, and then the folder, unless the user has files there.
    pub fn remove_folder(&self, path: &Path) -> Result<(), Unavailable> {
        let remove = || self.change(path, &Files::new(), self.stage(&Files::new())?);
        if path.exists() { remove().map_err(failed(path)) } else { Ok(()) }
    }

    /// Finishes or drops the changes that a killed process has left.
    pub(super) fn tidy(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.root)?.flatten() {
            if !entry.file_name().to_string_lossy().starts_with(PARTIAL) {
                continue;
            }
            if entry.file_type()?.is_dir() {
                self.carry_out(&entry.path())?;
                fs::remove_dir_all(entry.path())?;
            } else {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    fn stage(&self, files: &Files) -> io::Result<TempDir> {
        let partial = TempDir::with_prefix_in(PARTIAL, &self.root)?;
        // A temporary folder is private to its owner, and one made inside it is not.
        let folder = partial.path().join(STAGED);
        fs::create_dir(&folder)?;
        files.iter().try_for_each(|(name, bytes)| write_durably(&folder.join(name), bytes))?;
        Ok(partial)
    }

    fn change(&self, path: &Path, files: &Files, mut partial: TempDir) -> io::Result<()> {
        let names = || files.iter().map(|(name, _)| name.clone());
        let is_only_the_users =
            names().any(|it| it == REPORT_JSON) && !path.join(REPORT_JSON).exists();
        let mut own = match reports::own_files(path) {
            Some(listed) => listed,
            None if is_only_the_users => Vec::new(),
            // With no list to go by, a file is isoshade's if it has one of isoshade's names.
            None => names().collect(),
        };
        for (name, contents) in files.iter().filter(|(name, _)| !own.contains(name)) {
            set_aside(&path.join(name), contents)?;
        }
        own.retain(|old| !names().any(|new| new == *old));
        let folder = path.strip_prefix(&self.root).map_err(io::Error::other)?.to_owned();
        let plan = serde_json::to_vec(&Plan { folder, stale: own })?;
        write_durably(&partial.path().join(PLAN), &plan)?;
        // After an error too, the next process finishes the change.
        partial.disable_cleanup(true);
        self.carry_out(partial.path())?;
        fs::remove_dir_all(partial.path())
    }

    /// Carries out the plan in `partial`, if it has a whole one. Doing so twice does no harm.
    fn carry_out(&self, partial: &Path) -> io::Result<()> {
        let plan =
            fs::read(partial.join(PLAN)).ok().and_then(|it| serde_json::from_slice(&it).ok());
        let Some(Plan { folder, stale }) = plan.filter(|it: &Plan| is_within(&it.folder)) else {
            return Ok(());
        };
        let folder = self.root.join(folder);
        fs::create_dir_all(&folder)?;
        let mut staged: Vec<_> =
            fs::read_dir(partial.join(STAGED)).into_iter().flatten().flatten().collect();
        staged.sort_by_key(|file| file.file_name() == REPORT_JSON);
        staged
            .iter()
            .try_for_each(|file| fs::rename(file.path(), folder.join(file.file_name())))?;
        for name in stale.iter().filter(|name| is_within(name)) {
            let _ = fs::remove_file(folder.join(name));
        }
        // Only an empty folder can be removed in this way.
        let _ = fs::remove_dir(&folder);
        Ok(())
    }
}

/// Without the flush, a reset of the machine could leave the file empty.
fn write_durably(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(contents).and_then(|()| file.sync_data())
}

/// Gives another name to a file of the user's whose name a report needs for other `contents`.
fn set_aside(path: &Path, contents: &[u8]) -> io::Result<()> {
    let Ok(found) = path.symlink_metadata() else { return Ok(()) };
    if found.is_file() && found.len() == contents.len() as u64 && fs::read(path)? == contents {
        return Ok(());
    }
    let mut free = path.with_added_extension("kept");
    while free.symlink_metadata().is_ok() {
        free = free.with_added_extension("kept");
    }
    fs::rename(path, &free)?;
    let (path, free) = (path.display(), free.display());
    isoshade_tools::note(&format!("{path} is now {free}, since the report needs its name"));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(names: &[&str], text: &str) -> Files {
        let mut files: Files = names.iter().map(|&it| (it.to_owned(), text.into())).collect();
        let json = serde_json::json!({ "files": names }).to_string();
        files.push((REPORT_JSON.to_owned(), json.into()));
        files
    }

    fn contents(folder: &Path) -> Vec<String> {
        let files = fs::read_dir(folder).unwrap().map(Result::unwrap);
        let line = |it: fs::DirEntry| {
            format!("{}: {}", it.file_name().display(), fs::read_to_string(it.path()).unwrap())
        };
        let mut all: Vec<_> = files.filter(|it| it.file_name() != REPORT_JSON).map(line).collect();
        all.sort();
        all
    }

    #[test]
    fn a_users_files_outlast_replacement_and_removal() {
        let root = tempfile::tempdir().unwrap();
        let (store, folder) = (Store::open(root.path()).unwrap(), root.path().join("reports/a"));
        store.add_folder(&folder, &report(&["a", "b"], "old")).unwrap();
        ["c", "notes"].iter().for_each(|name| fs::write(folder.join(name), "mine").unwrap());
        store.add_folder(&folder, &report(&["b", "c"], "new")).unwrap();
        assert_eq!(contents(&folder), ["b: new", "c.kept: mine", "c: new", "notes: mine"]);
        store.remove_folder(&folder).unwrap();
        assert_eq!(contents(&folder), ["c.kept: mine", "notes: mine"]);
        assert!(store.folders(crate::store::Shelf::Reports).is_empty());
    }

    #[test]
    fn the_next_process_finishes_a_replacement_that_was_killed() {
        let root = tempfile::tempdir().unwrap();
        let (store, folder) = (Store::open(root.path()).unwrap(), root.path().join("reports/a"));
        store.add_folder(&folder, &report(&["a", "b"], "old")).unwrap();
        fs::write(folder.join("notes"), "mine").unwrap();
        let partial = store.stage(&report(&["b", "c"], "new")).unwrap().keep();
        fs::write(partial.join(PLAN), r#"{ "folder": "reports/a", "stale": ["a"] }"#).unwrap();
        fs::rename(partial.join("folder/c"), folder.join("c")).unwrap();
        drop(store);
        Store::open(root.path()).unwrap();
        assert_eq!(contents(&folder), ["b: new", "c: new", "notes: mine"]);
        assert!(!partial.exists());
    }
}
