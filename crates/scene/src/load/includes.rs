//! The other files that a shader or a script names, which decide its scenes as much as it does.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use sha2::{Digest, Sha256};

use super::files;

/// The hashes of what `path` includes or, as a script, names with `FILE`, at any depth. Each is
/// looked for beside the file that names it, and in `folders`. Conditions are not evaluated, so this
/// may have more than the front end reads.
pub fn hashes(path: &Path, bytes: &[u8], folders: &[&Path]) -> Vec<u8> {
    let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending = named_in(path, bytes, folders);
    while let Some(path) = pending.pop() {
        if path.is_file()
            && path.canonicalize().is_ok_and(|real| seen.insert(real))
            && let Ok(bytes) = files::read(&path)
        {
            pending.extend(named_in(&path, &bytes, folders));
            all.extend(Sha256::digest(&bytes));
        }
    }
    all
}

fn named_in(path: &Path, bytes: &[u8], folders: &[&Path]) -> Vec<PathBuf> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let include = r#"#[ \t]*include[ \t]*["<]([^">\r\n]+)[">]"#;
        let file = r"[ \t]FILE[ \t]+(?:(?:PNG|TEXT|BINARY)[ \t]+)?(\S+)";
        isoshade_tools::pattern(&format!("{include}|{file}"))
    });
    let text = files::decode(bytes);
    let names = NAME.captures_iter(&text).map(|found| found.extract::<1>().1[0]);
    let places = || path.parent().into_iter().chain(folders.iter().copied());
    names.flat_map(|name| places().map(move |folder| folder.join(name))).collect()
}
