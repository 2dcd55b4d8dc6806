//! The bugs in `reports/`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::harness::{Sandbox, has_tools, is_available, ours};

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

#[test]
fn a_bug_of_naga_that_shows_through_wgpu_is_held_against_naga() {
    if !has_tools() || !is_available("wgpu:swiftshader") {
        return;
    }
    let (sandbox, bucket) = (Sandbox::equipped(), "reports/mismatch-naga-c40a3b509a");
    let line = "fuzz {} --target wgpu:swiftshader --tests 1 --no-others -o out";
    sandbox.run(line, &[&ours(bucket).join("test.amber")]);
    assert_eq!(sandbox.report(format!("out/{bucket}"))["target"], "naga+interp");
}

#[test]
fn a_division_that_a_step_makes_undefined_has_one_bucket_whatever_its_opcode() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::equipped();
    let line = "reduce {} --target spirv-opt:loop-invariant-code-motion+interp --out out";
    sandbox.run(line, &[&ours("reports/mismatch-spirv-opt-462a77d440/test.amber")]);
    let signature = "mismatch in spirv-opt: it adds a division that has no result";
    assert_eq!(sandbox.report("out")["signature"], signature);
}

#[test]
fn verify_finds_a_compiler_in_the_folder_of_the_set_up_script() {
    if !has_tools() || !is_available("spirv-opt") {
        return;
    }
    let (sandbox, folder) = (Sandbox::equipped(), ours("reports/crash-spirv-opt-98489df8aa"));
    let mut report = sandbox.report(&folder);
    report["target"] = "cmd+interp".into();
    report["compiler"] = "$ISOSHADE_DRIVERS/tools/bin/spirv-opt {in} -o {out}".into();
    sandbox.write("one/report.json", report.to_string());
    sandbox.write("one/test.amber", sandbox.read(folder.join("test.amber")));
    assert_eq!(sandbox.run("verify one --json", &[]).json()["state"], "fixed");
}
