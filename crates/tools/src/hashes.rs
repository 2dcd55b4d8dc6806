//! Hashes by which a change is noticed.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};

/// A hash that is long enough to tell a change.
pub fn hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..10].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The same for a file of any size, if it can be read.
pub fn hash_file(path: &Path) -> Option<String> {
    let (mut file, mut hasher) = (BufReader::new(File::open(path).ok()?), Sha256::new());
    while let piece @ [_, ..] = file.fill_buf().ok()? {
        hasher.update(piece);
        let length = piece.len();
        file.consume(length);
    }
    Some(hash(&hasher.finalize()))
}

/// What changes when a program or a library is rebuilt. The system's own are many and large, and their
/// packages give them the same time on every machine.
pub fn hash_build(file: &Path) -> Option<String> {
    if !file.starts_with("/usr/lib") {
        return hash_file(file);
    }
    let found = file.metadata().ok()?;
    Some(hash(format!("{} {:?}", found.len(), found.modified().ok()?).as_bytes()))
}
