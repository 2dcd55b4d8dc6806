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
    let list = Command::new(env!("CARGO"))
        .args(["package", "--list", "--allow-dirty", "--package", "isoshade"])
        .current_dir(root)
        .output()
        .unwrap();
    assert!(list.status.success(), "{}", String::from_utf8_lossy(&list.stderr));
    let list = String::from_utf8(list.stdout).unwrap();
    let packaged: Vec<_> =
        list.lines().filter_map(|it| root.join(it).canonicalize().ok()).collect();

    let embeds = Regex::new(r#"include_(?:str|bytes|dir)!\(\s*"([^"]+)""#).unwrap();
    let mut needed: Vec<_> = files_under(&root.join("src")).collect();
    for source in needed.clone().iter().filter(|it| it.extension() == Some("rs".as_ref())) {
        for found in embeds.captures_iter(&std::fs::read_to_string(source).unwrap()) {
            let path = found[1].replace("$CARGO_MANIFEST_DIR", &root.to_string_lossy());
            needed.extend(files_under(&source.with_file_name(path)));
        }
    }
    assert!(needed.iter().any(|it| it.ends_with("corpus/julia.spvasm")));
    needed.retain(|it| !packaged.contains(it));
    assert!(needed.is_empty(), "{needed:?}");
}
