//! `isoshade reduce` on the files that libFuzzer saves.

use crate::harness::{Ran, Sandbox, faulty_compiler, ours};
use isoshade_testing as testing;

const NO_FAILURE: &str = "shows no failure that is not known";

fn bytes(seed: u8) -> Vec<u8> {
    (1..=u8::MAX).map(|at| at.wrapping_mul(at ^ seed).wrapping_add(seed)).collect()
}

#[test]
fn an_artefact_becomes_a_report_unless_its_bug_is_known() {
    let Some(_) = testing::program("spirv-val") else { return };
    let (sandbox, compiler) = (Sandbox::new(), faulty_compiler("likely-arm-first"));
    let reduce = |out: &str| {
        let line = "reduce --artefact pass crash-1 --compiler {} --no-others --runs 60 --out {}";
        sandbox.run(line, &[&compiler, &out])
    };
    let is_reported = |seed| {
        sandbox.write("crash-1", bytes(seed));
        let Ran { status, stderr, .. } = reduce("report");
        assert!(status == 0 || stderr.contains(NO_FAILURE), "{stderr}");
        status == 0
    };
    assert!((0..100).any(is_reported));

    let report = sandbox.report("report");
    assert_eq!(report["verdict"], "mismatch");
    let kinds = report["transformations"].as_array().unwrap();
    assert!(kinds.len() <= 3 && kinds.contains(&"branch-weights".into()), "{kinds:?}");
    let size = |name: &str| report["instructions"][name].as_u64().unwrap();
    assert!(size("minimal") < size("reference"), "{report}");

    sandbox
        .write("isoshade.toml", "[[known]]\nsignature = 'mismatch in pass: after branch-weights'");
    let known = reduce("again");
    assert!(known.status == 2 && known.stderr.contains(NO_FAILURE), "{known:?}");
}

#[test]
fn an_artefact_that_is_wgsl_becomes_a_report() {
    let (sandbox, file) = (Sandbox::new(), "fuzz/artifacts/naga_wgsl/crash-1");
    sandbox.write(file, std::fs::read(ours("reports/crash-naga-e5fdf82b9a/minimal.wgsl")).unwrap());
    sandbox.run("reduce {} --out report --runs 5 --no-others", &[&file]).ends_with(0);
    let report = sandbox.report("report");
    assert!(report["signature"].as_str().unwrap().contains("is not cached!"), "{report}");
}

#[test]
fn the_folder_of_an_artefact_names_its_fuzz_target() {
    let sandbox = Sandbox::new();
    for (folder, says) in [
        ("naga_crashes", NO_FAILURE),
        ("naga_wgsl", "it has no entry point"),
        ("naga_round_trip", NO_FAILURE),
        ("transformations", NO_FAILURE),
        ("pass", "give the pass as --compiler"),
    ] {
        let file = format!("fuzz/artifacts/{folder}/crash-1");
        sandbox.write(&file, "");
        let ran = sandbox.run("reduce {} --out report", &[&file]);
        assert!(ran.status == 2 && ran.stderr.contains(says), "{ran:?}");
    }
}
