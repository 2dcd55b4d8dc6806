//! Files of work in progress. They hold isoshade's own types as they are, so each starts with the
//! version that wrote it, and no other reads it.

use std::path::Path;
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The first line is this and the version.
const HEADING: &str = "isoshade ";

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The contents of a file that holds `value`.
pub fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let body = postcard::to_stdvec(value).map_err(io::Error::other)?;
    Ok([format!("{HEADING}{VERSION}\n").into_bytes(), body].concat())
}

/// Whether some version of isoshade wrote a file, as far as its first line shows.
pub fn has_heading(path: &Path) -> bool {
    let start = path.is_file().then(|| isoshade_scene::load::read_start(path, 64).ok()).flatten();
    let heading = isoshade_tools::pattern(&format!(r"^{HEADING}\d+\.\d+\.\d+\S*\n"));
    start.is_some_and(|start| heading.is_match(&String::from_utf8_lossy(&start)))
}

/// What a file holds, unless it is missing or damaged. The error names another version that wrote it.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, String> {
    let bytes = fs::read(path).unwrap_or_default();
    let Some(rest) = bytes.strip_prefix(HEADING.as_bytes()) else { return Ok(None) };
    let Some(end) = rest.iter().position(|&byte| byte == b'\n') else { return Ok(None) };
    let version = String::from_utf8_lossy(&rest[..end]);
    if version != VERSION {
        let path = path.display();
        return Err(format!("{path}: isoshade {version} wrote it, and this is {VERSION}"));
    }
    Ok(postcard::from_bytes(&rest[end + 1..]).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_version_is_told_from_damage() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let holding = |bytes: &[u8]| {
            fs::write(&path, bytes).unwrap();
            read::<u32>(&path)
        };
        assert_eq!(holding(&encode(&10u32).unwrap()), Ok(Some(10)));
        assert_eq!(holding(b"isoshade 9"), Ok(None));
        assert!(holding(b"isoshade 99.0.0\n\x07").unwrap_err().contains("99.0.0 wrote it"));
    }
}
