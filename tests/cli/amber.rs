//! Amber scripts: ours in `tests/scripts`, and a sample of Amber's own tests and of the Vulkan CTS.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;

use crate::harness::{self, Ran, Sandbox, ours};
use isoshade_testing as testing;

/// The option of `vulkan:` that picks the newest lavapipe there is, and whether that is a recent one.
fn lavapipe() -> Option<(String, bool)> {
    let recent = harness::sound_drivers().into_iter().find(|it| it.contains("lvp"));
    recent.map(|it| (it, true)).or_else(|| Some((harness::lavapipe()?.0, false)))
}

fn script(name: &str) -> PathBuf {
    ours(&format!("tests/scripts/{name}.amber"))
}

#[test]
fn our_scripts_pass_on_drivers_and_on_the_judge_also_once_converted() {
    let Some((lavapipe, _)) = lavapipe().filter(|_| harness::has_tools()) else { return };
    let (sandbox, target) = (Sandbox::new(), format!("vulkan:{lavapipe}"));
    for name in ["graphicsfuzz", "buffers", "draws", "unjudged"] {
        sandbox.run("convert {} -o converted.amber", &[&script(name)]).ends_with(0);
        let ran = sandbox.run(
            "run {} converted.amber --json --target {} --target interp",
            &[&script(name), &target],
        );
        let lines = ran.ends_with(0).lines();
        assert_eq!(lines.len(), 4);
        for line in lines {
            let is_refused = name == "unjudged" && line["target"] == "interp";
            assert_eq!(
                line["verdict"],
                if is_refused { "unsupported" } else { "pass" },
                "{name}: {line}"
            );
        }
    }
}

#[test]
fn a_wrong_expectation_between_commands_is_a_mismatch() {
    let Some((lavapipe, _)) = lavapipe().filter(|_| harness::has_tools()) else { return };
    let sandbox = Sandbox::new();
    let text = std::fs::read_to_string(script("buffers")).unwrap();
    sandbox.write("wrong.amber", text.replace("IDX 4 GT 2", "IDX 4 GT 3"));
    let line = "run wrong.amber --expect-only --json --target {} --target interp";
    for line in sandbox.run(line, &[&format!("vulkan:{lavapipe}")]).ends_with(1).lines() {
        assert_eq!(line["detail"], "EXPECT numbers: byte 4 holds 3, not more than 3");
    }
}

#[test]
fn a_script_with_all_that_graphicsfuzz_uses_is_fuzzed() {
    let Some((lavapipe, _)) = lavapipe().filter(|_| harness::has_tools()) else { return };
    let sandbox = Sandbox::new();
    let line = "fuzz {} --target {} --target interp --tests 12 --transformations 20 --seed 1 --out out --json";
    let ran =
        sandbox.run(line, &[&script("graphicsfuzz"), &format!("vulkan:{lavapipe}")]).ends_with(0);
    assert_eq!((&ran.json()["tests"], &ran.json()["self_check_failures"]), (&12.into(), &0.into()));
}

#[test]
fn a_script_reads_files_beside_it_and_no_others() {
    let sandbox = Sandbox::new();
    let script = |file: &str| {
        format!("BUFFER b DATA_TYPE uint8 SIZE 3 FILE {file}\nEXPECT b IDX 0 EQ 49 50 51")
    };
    sandbox.write("secret", "123");
    sandbox.write("inner/bytes", "123");
    sandbox.write("inner/a list", "49 50\n51 # the last");
    sandbox.write("inner/binary.amber", script("BINARY bytes"));
    sandbox.write("inner/text.amber", script("TEXT \"a list\""));
    let lines = sandbox.run("run inner --target interp --json", &[]).ends_with(0).lines();
    assert_eq!(Vec::from_iter(lines.iter().map(|it| &it["verdict"])), ["pass", "pass"]);
    sandbox.write("inner/prying.amber", script("BINARY ../secret"));
    let ran = sandbox.run("run inner/prying.amber --target interp", &[]).ends_with(2);
    assert!(ran.stderr.contains("is not a file in or below the script's folder"), "{ran:?}");
}

/// The scripts in which the judge finds undefined behaviour, as `docs/amber.md` explains.
const TRACED: [&str; 7] = [
    "amber__compute_push_constant_and_ssbo.amber",
    "amber__struct_compare.amber",
    "cts__logical_copy__initialized_struct.amber",
    "cts__logical_copy__undefined_memory.amber",
    "cts__non_robust_buffer_access__unexecuted_oob_overflow.amber",
    "cts__non_robust_buffer_access__unexecuted_oob_underflow.amber",
    "cts__spirv_assembly__instruction__compute__signed_op__uint_umulextended.amber",
];

/// The verdicts on each target, by the name of the script.
fn verdicts(ran: &Ran) -> BTreeMap<(String, bool), String> {
    let entry = |line: &serde_json::Value| {
        let file = PathBuf::from(line["file"].as_str().unwrap());
        let name = file.file_name().unwrap().to_str().unwrap().to_owned();
        ((name, line["target"] == "interp"), line["verdict"].as_str().unwrap().to_owned())
    };
    ran.lines().iter().map(entry).collect()
}

/// Each script is converted first, so that glslang runs only once. That the converted one is the
/// same scene is a test of the reader's.
#[test]
fn most_public_scripts_get_upstreams_verdict_and_none_gets_a_wrong_one() {
    let Some(folder) = testing::shared("public/amber") else { return };
    let Some((lavapipe, is_recent)) = lavapipe().filter(|_| harness::has_tools()) else { return };
    let manifest = std::fs::read_to_string(folder.join("MANIFEST.tsv")).unwrap();
    let rows = manifest.lines().skip(1).map(|row| Vec::from_iter(row.split('\t')));
    let scripts: Vec<_> = rows.map(|row| (row[0], row[3] == "pass")).collect();
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("converted")).unwrap();
    let mut right = [0; 2];
    for &(name, passes) in &scripts {
        let values: [&dyn AsRef<OsStr>; 2] = [&folder.join(name), &format!("converted/{name}")];
        let ran = sandbox.run("convert {} -o {}", &values);
        if ran.status != 0 && !ran.stderr.contains("unsupported") {
            assert!(!passes, "{ran:?}");
            right = right.map(|count| count + 1);
        }
    }
    let line = "run converted --expect-only --runs 0 --json --target {} --target interp";
    let verdicts = verdicts(&sandbox.run(line, &[&format!("vulkan:{lavapipe}")]));
    for ((name, is_interp), verdict) in verdicts {
        let passes = scripts.contains(&(&name, true));
        if verdict == if passes { "pass" } else { "mismatch" } {
            right[usize::from(is_interp)] += 1;
        } else if is_interp || is_recent {
            let is_traced = is_interp && verdict == "undefined" && TRACED.contains(&&*name);
            assert!(verdict == "unsupported" || is_traced, "{name}: {verdict}");
        }
    }
    // These are the figures of docs/amber.md. The system's lavapipe lacks some features.
    assert_eq!((scripts.len(), right[1]), (166, 102), "on interp");
    assert!(!is_recent || right[0] == 164, "{} on vulkan", right[0]);
}
