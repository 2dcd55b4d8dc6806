//! `docs/transformations.md`, written from the catalogue and the opening comment of each kind.

use std::fmt::Write;
use std::path::Path;

use crate::transform::Kind;

const INTRODUCTION: &str = "\
# Transformations

Each kind of transformation, with its rewrite and why that is safe. `--only KIND,...` limits a
variant to the kinds named. [Adding a transformation](adding-a-transformation.md) explains the words
*exact*, *dead*, *guard* and *region*.

This page is generated: `ISOSHADE_UPDATE_DOCS=1 cargo test --workspace manual` writes it.
";

fn source(root: &Path, kind: Kind) -> String {
    let file = format!("src/transform/{}/{}.rs", kind.family(), kind.name().replace('-', "_"));
    std::fs::read_to_string(root.join(file)).unwrap()
}

fn opening_comment(source: &str) -> String {
    let lines = source.lines().map_while(|line| line.strip_prefix("//!"));
    lines.map(|line| format!("{}\n", line.trim_start())).collect()
}

fn manual(root: &Path) -> Result<String, std::fmt::Error> {
    let mut page = String::from(INTRODUCTION);
    let families = Kind::ALL.chunk_by(|a, b| a.family() == b.family());
    let about = |kinds: &[Kind]| {
        let module = root.join(format!("src/transform/{}/mod.rs", kinds[0].family()));
        opening_comment(&std::fs::read_to_string(module).unwrap()).trim().replace('\n', " ")
    };
    writeln!(page, "\n| Family | Kinds | Works on |\n|---|---|---|")?;
    for kinds in families.clone() {
        let family = kinds[0].family();
        writeln!(page, "| [{family}](#{family}) | {} | {} |", kinds.len(), about(kinds))?;
    }
    writeln!(page, "| all | {} | |", Kind::ALL.len())?;
    for kinds in families {
        writeln!(page, "\n## {}", kinds[0].family())?;
        for &kind in kinds {
            let comment = opening_comment(&source(root, kind));
            write!(page, "\n### `{kind}`\n\n{}.\n\n{comment}", kind.summary())?;
        }
    }
    Ok(page)
}

#[test]
fn the_manual_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (path, page) = (root.join("../../docs/transformations.md"), manual(root).unwrap());
    if std::env::var_os("ISOSHADE_UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    let written = std::fs::read_to_string(path).unwrap_or_default().replace('\r', "");
    assert!(written == page, "run `ISOSHADE_UPDATE_DOCS=1 cargo test --workspace manual`");
}

#[test]
fn each_kind_shows_its_rewrite_and_a_refusal() {
    for &kind in Kind::ALL {
        let source = source(Path::new(env!("CARGO_MANIFEST_DIR")), kind);
        assert!(source.contains("assert_snapshot!"), "{kind} has no before-and-after test");
        assert!(source.contains("refuses(&["), "{kind} has no test of a refusal");
    }
}
