//! `docs/transformations.md`, written from the catalogue and the opening comment of each kind.

use std::path::Path;

use crate::transform::Kind;

const INTRODUCTION: &str = "\
# Transformations

Each kind of transformation of SPIR-V, with its rewrite and why that is safe. `--only KIND,...` limits a
variant to the kinds named. [Adding a transformation](adding-a-transformation.md) explains the words
*exact*, *dead*, *guard* and *region*.

This page is generated: `ISOSHADE_UPDATE_DOCS=1 cargo test --workspace manual` writes it.
";

const FOLDER: &str = "src/transform";

fn read(path: &Path) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn source(folder: &Path, kind: Kind) -> String {
    read(&folder.join(format!("{}/{}.rs", kind.family(), kind.name().replace('-', "_"))))
}

fn opening_comment(source: &str) -> String {
    let lines = source.lines().map_while(|line| line.strip_prefix("//!"));
    lines.map(|line| format!("{}\n", line.trim_start())).collect()
}

/// Adds a table of the families of `all`, whose files are in `folder`, and a section for each kind. `more`
/// ends that section.
pub fn write_kinds(
    page: &mut String,
    folder: &Path,
    all: &[Kind],
    more: impl Fn(&mut String, Kind),
) {
    let families = all.chunk_by(|a, b| a.family() == b.family());
    *page += "\n| Family | Kinds | Works on |\n|---|---|---|\n";
    for kinds in families.clone() {
        let family = kinds[0].family();
        let about = opening_comment(&read(&folder.join(format!("{family}/mod.rs"))));
        *page += &format!(
            "| [{family}](#{family}) | {} | {} |\n",
            kinds.len(),
            about.trim().replace('\n', " ")
        );
    }
    *page += &format!("| all | {} | |\n", all.len());
    for kinds in families {
        *page += &format!("\n## {}\n", kinds[0].family());
        for &kind in kinds {
            *page += &format!(
                "\n### `{kind}`\n\n{}.\n\n{}",
                kind.summary(),
                opening_comment(&source(folder, kind))
            );
            more(page, kind);
        }
    }
}

/// Fails unless the page of `docs/` with this `name` is `page`.
pub fn check(name: &str, page: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name);
    if std::env::var_os("ISOSHADE_UPDATE_DOCS").is_some() {
        std::fs::write(&path, page).unwrap();
    }
    let written = std::fs::read_to_string(path).unwrap_or_default().replace('\r', "");
    assert!(written == page, "run `ISOSHADE_UPDATE_DOCS=1 cargo test --workspace manual`");
}

#[test]
fn the_manual_is_current() {
    let mut page = String::from(INTRODUCTION);
    write_kinds(&mut page, FOLDER.as_ref(), Kind::OF_MODULES, |_, _| {});
    check("transformations.md", &page);
}

#[test]
fn each_kind_shows_its_rewrite_and_a_refusal() {
    for &kind in Kind::OF_MODULES {
        let source = source(FOLDER.as_ref(), kind);
        assert!(source.contains("assert_snapshot!"), "{kind} has no before-and-after test");
        assert!(source.contains("refuses(&["), "{kind} has no test of a refusal");
    }
}
