//! A folder that the user has named with `--out`, and in which they may have files of their own.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{OpenError, failed, write_file};
use isoshade_tools::hashes::hash;

/// The list of what isoshade has written in the folder: a hash and a name on each line.
const LIST: &str = ".isoshade-files";

/// isoshade writes no file this large, so a larger one is not read.
const MAX_BYTES: u64 = 1 << 30;

/// A folder in which only what isoshade wrote, and nobody has changed since, is replaced.
#[derive(Debug)]
pub struct OutFolder {
    root: PathBuf,
    /// The hash of each of isoshade's files, by its name.
    own: BTreeMap<String, String>,
    /// The list on disk, once something has been written.
    list: Option<File>,
}

impl OutFolder {
    /// Reads the folder, which need not exist. If it has no list, `recognised` names isoshade's files.
    pub fn open(root: &Path, recognised: impl FnOnce() -> Vec<String>) -> Self {
        let mut this = Self { root: root.to_owned(), own: BTreeMap::new(), list: None };
        let present = |name: &str| Some((name.to_owned(), this.hash_of(name)?));
        this.own = match fs::read_to_string(root.join(LIST)) {
            Ok(list) => (list.lines().filter_map(|line| line.split_once(' ')))
                .filter_map(|(listed, name)| present(name).filter(|(_, found)| found == listed))
                .collect(),
            Err(_) => recognised().iter().filter_map(|name| present(name)).collect(),
        };
        this
    }

    fn hash_of(&self, name: &str) -> Option<String> {
        let path = self.root.join(name);
        path.symlink_metadata()
            .ok()
            .filter(|it| it.is_file() && it.len() <= MAX_BYTES && super::is_within(name))?;
        fs::read(&path).ok().map(|bytes| hash(&bytes))
    }

    fn is_own(&self, name: &str) -> bool {
        self.own.get(name).is_some_and(|own| self.hash_of(name).as_ref() == Some(own))
    }

    /// Fails if writing `name` would replace a file of the user's.
    pub fn check(&self, name: &str) -> Result<(), OpenError> {
        let path = self.root.join(name);
        if path.symlink_metadata().is_err() || self.is_own(name) {
            return Ok(());
        }
        Err(OpenError::Refused(format!(
            "{} would be replaced, and isoshade did not write what it holds; move it, or give \
             another --out",
            path.display()
        )))
    }

    /// Writes `files`, or none of them if one would replace a file of the user's.
    pub fn write(&mut self, files: &[(String, Vec<u8>)]) -> Result<(), OpenError> {
        let hashed = files.iter().map(|(name, contents)| (name, contents, hash(contents)));
        let changed: Vec<_> =
            hashed.filter(|(name, _, new)| self.hash_of(name).as_ref() != Some(new)).collect();
        changed.iter().try_for_each(|(name, ..)| self.check(name))?;
        for (name, contents, hash) in changed {
            // The line goes first, so that a kill leaves no file that is not listed.
            self.enter(name, hash)?;
            write_file(&self.root.join(name), contents)?;
        }
        Ok(())
    }

    fn enter(&mut self, name: &str, hash: String) -> Result<(), OpenError> {
        let path = self.root.join(LIST);
        let line = |(name, hash): (&String, &String)| format!("{hash} {name}\n");
        let list = match &mut self.list {
            Some(list) => list,
            None => {
                write_file(&path, self.own.iter().map(line).collect::<String>().as_bytes())?;
                self.list.insert(File::options().append(true).open(&path).map_err(failed(&path))?)
            }
        };
        list.write_all(line((&name.to_owned(), &hash)).as_bytes()).map_err(failed(&path))?;
        self.own.insert(name.to_owned(), hash);
        Ok(())
    }

    /// Removes `name`, if it is isoshade's.
    pub fn remove(&self, name: &str) {
        if self.is_own(name) {
            let _ = fs::remove_file(self.root.join(name));
        }
    }
}
