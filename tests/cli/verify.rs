//! `verify` calls a bug fixed only when it has seen that, and runs only what its user allows.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, faulty_compiler, has_tools, is_available, ours, swiftshader};

/// A sandbox with a copy `r` of one of reports/, whose report.json has other values for `keys`.
fn with_report(name: &str, keys: &Value) -> Sandbox {
    let (sandbox, folder) = (Sandbox::equipped(), ours("reports").join(name));
    let mut report = sandbox.report(&folder);
    keys.as_object().unwrap().iter().for_each(|(key, value)| report[key] = value.clone());
    sandbox.write("r/report.json", report.to_string());
    sandbox.write("r/test.amber", sandbox.read(folder.join("test.amber")));
    sandbox
}

#[test]
fn a_report_gets_to_run_nothing_of_its_own() {
    let Some(driver) = swiftshader().filter(|_| has_tools()) else { return };
    let compiler = "sh -c 'touch ran' {in} {out}";
    for (keys, words) in [
        (json!({ "target": "cmd+interp", "compiler": compiler }), "--compiler 'sh -c "),
        (json!({ "target": "vulkan:theirs.json" }), "--target vulkan:theirs.json"),
        (
            json!({ "target": "vulkan:swiftshader", "environment": { "GALLIVM_PERF": "nopt" } }),
            "GALLIVM_PERF=nopt",
        ),
    ] {
        let sandbox = with_report("crash-spirv-opt-98489df8aa", &keys);
        sandbox.write("theirs.json", std::fs::read(&driver).unwrap());
        let ran = sandbox.run("verify r", &[]).ends_with(3);
        assert!(ran.stdout.contains(words) && !sandbox.path("ran").exists(), "{ran:?}");
    }
}

#[test]
fn a_compiler_in_the_folder_of_the_set_up_script_is_offered_by_its_path_here() {
    let compiler = "$ISOSHADE_DRIVERS/tools/bin/spirv-opt {in} -o {out}";
    let keys = json!({ "target": "cmd+interp", "compiler": compiler });
    if has_tools() && is_available("spirv-opt") {
        let sandbox = with_report("crash-spirv-opt-98489df8aa", &keys);
        let line = sandbox.run("verify r --json", &[]).json();
        let (_, words) = line["detail"].as_str().unwrap().split_once(" give ").unwrap();
        let mut allowed = sandbox.command("verify r --json", &[]);
        allowed.args(shell_words::split(words).unwrap());
        assert_eq!(Ran::of(&mut allowed).json()["state"], "fixed");
    }
}

#[test]
fn an_invalid_output_is_not_fixed_for_want_of_a_validator_as_new_as_the_reports() {
    if !has_tools() {
        return;
    }
    let sandbox = with_report("invalid-output-spirv-opt-6dbe02d0d2", &json!({}));
    sandbox.write("old", "#!/bin/sh\necho SPIRV-Tools v2019.1");
    std::fs::set_permissions(sandbox.path("old"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut without = sandbox.command("verify r -t interp --json", &[]);
    without.env("PATH", "").env("ISOSHADE_DRIVERS", "");
    assert_eq!(Ran::of(&mut without).ends_with(3).json()["state"], "untested");
    sandbox.write("isoshade.toml", "tools.spirv_val = './old'");
    assert_eq!(sandbox.run("verify r -t interp --json", &[]).json()["state"], "untested");
}

#[test]
fn another_wrong_output_is_not_the_reports() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.wgsl",
        "@group(0) @binding(0) var<storage, read_write> data: array<u32, 4>;
         @compute @workgroup_size(1) fn main() { data[2] = u32(!(data[0] < data[1])); }",
    );
    let run = |line, faults| sandbox.run(line, &[&faulty_compiler(faults)]);
    run("reduce a.wgsl --out r --no-others --compiler {}", "drop-not").ends_with(0);
    for (faults, state) in [("drop-not", "still-failing"), ("drop-stores", "failing-otherwise")] {
        assert_eq!(run("verify r --json --compiler {}", faults).json()["state"], state);
    }
    let line = run("verify r --json -t cmd+none --compiler {}", "drop-not").ends_with(3).json();
    assert_eq!((&line["state"], &line["outputs_checked"]), (&"untested".into(), &false.into()));
}
