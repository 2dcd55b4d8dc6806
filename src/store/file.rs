//! Writing one file, whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;

use super::{PARTIAL, failed};
use isoshade_tools::Unavailable;
use isoshade_tools::system;

/// Writes a file, and the folders above it. A file that was there is replaced whole or not at all,
/// and keeps its mode and its owner.
pub fn write_file(path: &Path, contents: &[u8]) -> Result<(), Unavailable> {
    let write = || match fs::metadata(path) {
        // A device must be written through, and /dev/stdout may lead to a plain file.
        Ok(found) if !found.is_file() || is_descriptor(path) => fs::write(path, contents),
        // A link stays a link.
        Ok(found) => replace(&path.canonicalize()?, contents, Some(&found)),
        Err(_) if path.is_symlink() => fs::write(path, contents),
        Err(_) => replace(path, contents, None),
    };
    write().map_err(failed(path))
}

fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|it| path.starts_with(it))
}

fn replace(path: &Path, contents: &[u8], old: Option<&Metadata>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder)?;
    let mut partial =
        tempfile::Builder::new().prefix(PARTIAL).make_in(folder, |it| File::create_new(it))?;
    if let Some(old) = old {
        // The old file may be private, so the new one is before it has any contents.
        partial.as_file().set_permissions(old.permissions())?;
    }
    partial.as_file_mut().write_all(contents)?;
    if old.is_some_and(|old| system::give_owner(partial.as_file(), old).is_err()) {
        // Only root may give a file away. The copy has shown that there is room to write in place.
        drop(partial);
        let mut file = File::options().write(true).open(path)?;
        return file.write_all(contents).and_then(|()| file.set_len(contents.len() as u64));
    }
    partial.persist(path).map(drop).map_err(|failure| failure.error)
}
