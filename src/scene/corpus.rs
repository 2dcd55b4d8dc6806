//! The reference shaders in `corpus/`, embedded in the binary.

use include_dir::{Dir, include_dir};

use super::load::{self, LoadError, Loaded};

static CORPUS: Dir = include_dir!("$CARGO_MANIFEST_DIR/corpus");

/// Every built-in reference, by name. Reading them takes no outside tool.
pub fn corpus() -> Result<Vec<Loaded>, LoadError> {
    let mut files: Vec<_> = CORPUS.files().collect();
    files.retain(|file| file.path().extension().is_some_and(|extension| extension != "md"));
    files.sort_by_key(|file| file.path());
    let mut all = Vec::new();
    for file in files {
        let name = format!("corpus/{}", file.path().display());
        all.extend(load::contents(name.as_ref(), file.contents())?);
    }
    Ok(all)
}
