//! The bugs in `reports/`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::harness::{Sandbox, has_tools, ours};

fn reports() -> BTreeMap<PathBuf, Value> {
    let folders = ours("reports").read_dir().unwrap().map(|it| it.unwrap().path());
    let read = |folder: PathBuf| {
        let report = serde_json::from_slice(&std::fs::read(folder.join("report.json")).unwrap());
        (folder, report.unwrap())
    };
    folders.filter(|it| it.is_dir()).map(read).collect()
}

#[test]
fn each_still_fails_where_its_compiler_is_installed() {
    if !has_tools() {
        return;
    }
    let (sandbox, mut left) = (Sandbox::equipped(), reports());
    // The set-up script's spirv-opt hides the system's.
    for config in ["", "tools.spirv_opt = '/usr/bin/spirv-opt'"] {
        sandbox.write("isoshade.toml", config);
        let installed = sandbox.run("targets", &[]).stdout;
        let is_installed = |_: &PathBuf, report: &mut Value| {
            let mut versions = report["versions"].as_object().unwrap().iter();
            versions.all(|(name, version)| {
                ["isoshade", "spirv-val"].contains(&&**name)
                    || installed.contains(version.as_str().unwrap())
            })
        };
        for (folder, _) in left.extract_if(.., is_installed) {
            let line = sandbox.run("verify {} --json", &[&folder]).json();
            assert_eq!(line["state"], "still-failing", "{line}");
        }
    }
    eprintln!("not verified, for want of their compilers: {:?}", left.keys());
    assert!(left.values().all(|report| report["target"] != "naga+interp"));
}

#[test]
fn the_index_has_a_row_for_each_with_its_verdict_and_size() {
    let index = std::fs::read_to_string(ours("reports/README.md")).unwrap();
    let rows = Vec::from_iter(index.lines().filter(|line| line.starts_with("| [")));
    assert_eq!(rows.len(), reports().len());
    for (folder, report) in reports() {
        let link = format!("]({})", folder.file_name().unwrap().display());
        let (verdict, size) =
            (report["verdict"].as_str().unwrap(), &report["instructions"]["minimal"]);
        let cells = format!("| `{verdict}` | {size} |");
        assert!(
            rows.iter().any(|row| row.contains(&link) && row.contains(&cells)),
            "{link} {cells}"
        );
    }
}
