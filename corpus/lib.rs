//! The reference shaders of this folder, embedded in the binary.

use include_dir::{Dir, include_dir};

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR");

/// The name and the contents of each shader, sorted by name.
pub fn shaders() -> Vec<(String, &'static [u8])> {
    let each = FOLDER.files().map(|file| (file.path().display().to_string(), file.contents()));
    let mut all: Vec<_> = each.collect();
    all.retain(|(name, _)| name.ends_with(".spvasm") || name.ends_with(".wgsl"));
    all.sort();
    all
}
