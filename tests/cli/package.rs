//! What `cargo install` gets from a registry.

use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;
use walkdir::WalkDir;

fn files_under(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(path).into_iter().map(Result::unwrap);
    entries.filter(|it| it.file_type().is_file()).map(|it| it.path().canonicalize().unwrap())
}

#[test]
fn every_source_and_every_file_that_one_embeds_is_packaged() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let crates = root.join("crates").read_dir().unwrap().map(|it| it.unwrap().path());
    let mut embedded = Vec::new();
    for folder in crates.chain(["", "corpus", "reducer"].map(|it| root.join(it))) {
        let list = Command::new(env!("CARGO"))
            .args(["package", "--list", "--allow-dirty"])
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(list.status.success(), "{}", String::from_utf8_lossy(&list.stderr));
        let list = String::from_utf8(list.stdout).unwrap();
        let packaged: Vec<_> =
            list.lines().filter_map(|it| folder.join(it).canonicalize().ok()).collect();

        let sources = Some(folder.join("src")).filter(|it| it.exists()).unwrap_or(folder.clone());
        let mut needed: Vec<_> = files_under(&sources).collect();
        needed.extend(needed.clone().iter().flat_map(|source| embedded_by(source, &folder)));
        embedded.extend(needed.iter().filter(|it| it.extension() != Some("rs".as_ref())).cloned());
        needed.retain(|it| !packaged.contains(it));
        assert!(needed.is_empty(), "{needed:?}");
    }
    assert!(embedded.iter().any(|it| it.ends_with("corpus/julia.spvasm")));
}

/// The files that a source of the crate in `folder` embeds, but for those of its tests.
fn embedded_by(source: &Path, folder: &Path) -> Vec<PathBuf> {
    let name = source.strip_prefix(folder.canonicalize().unwrap()).unwrap_or(source);
    if source.extension() != Some("rs".as_ref()) || name.to_string_lossy().contains("tests") {
        return Vec::new();
    }
    let text = std::fs::read_to_string(source).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let embeds = Regex::new(r#"include_(?:str|bytes|dir)!\(\s*"([^"]+)""#).unwrap();
    let paths = embeds.captures_iter(code).map(|found| {
        source.with_file_name(found[1].replace("$CARGO_MANIFEST_DIR", &folder.to_string_lossy()))
    });
    paths.flat_map(|path| files_under(&path)).collect()
}
