//! Joining campaigns.

use std::fs;
use std::path::{Path, PathBuf};

use super::reports::Condition;
use super::{Database, Files, OpenError, Part, Shelf, Store, Total, failed};
use isoshade_tools::Unavailable;

impl Store {
    /// Takes in the campaigns in `sources`, and gives all the parts that it then has.
    ///
    /// Of a part that several have, the one that has gone furthest is kept; of a report, the first
    /// that is neither damaged nor cut short. So merging one again changes nothing.
    pub fn merge(&self, sources: &[PathBuf]) -> Result<Vec<Part>, OpenError> {
        let database = Database::create(&self.root)?;
        let mut parts = database.parts()?;
        let mut taken = Vec::new();
        for source in sources {
            let theirs = Database::open(source)?;
            for part in theirs.parts()? {
                if take(&mut parts, &part, source)? {
                    taken.push((theirs.notes(&part.identity.key())?, part));
                }
            }
        }
        // The reports go first, so that the store never counts one that is not there.
        sources.iter().try_for_each(|source| self.take_folders(&Store::at(source)))?;
        taken.iter().try_for_each(|(notes, part)| database.put(part, notes))?;
        self.settle(&parts)?;
        Ok(parts)
    }

    fn take_folders(&self, source: &Store) -> Result<(), Unavailable> {
        for shelf in Shelf::ALL {
            for theirs in source.folders(shelf) {
                let ours = self.shelf(shelf).join(theirs.file_name().unwrap_or_default());
                if !ours.exists() || Condition::of(&ours) < Condition::of(&theirs) {
                    self.add_folder(&ours, &files(&theirs).map_err(failed(&ours))?)?;
                }
            }
        }
        Ok(())
    }
}

/// Adds `part` to `parts` unless they have as much of it, and says whether it did.
fn take(parts: &mut Vec<Part>, part: &Part, source: &Path) -> Result<bool, OpenError> {
    let shard = part.identity.shard;
    let mut related = parts.iter().filter(|it| it.identity.is_same_campaign(&part.identity));
    if let Some(other) = related.find(|it| !it.identity.shard.is_sibling(shard)) {
        return Err(OpenError::Refused(format!(
            "{} has shard {shard} of a campaign of which shard {} is there already; they share tests",
            source.display(),
            other.identity.shard
        )));
    }
    let progress = |part: &Part| (Total::of([&part.ledger]).tests, part.ledger.elapsed);
    if parts.iter().any(|it| it.identity == part.identity && progress(it) >= progress(part)) {
        return Ok(false);
    }
    parts.retain(|it| it.identity != part.identity);
    parts.push(part.clone());
    Ok(true)
}

fn files(folder: &Path) -> std::io::Result<Files> {
    let mut files = Files::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            files.push((entry.file_name().to_string_lossy().into_owned(), fs::read(entry.path())?));
        }
    }
    Ok(files)
}
