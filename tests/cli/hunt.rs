//! The bugs in `reports/`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;
use walkdir::WalkDir;

use crate::harness::{Ran, Sandbox, has_tools, is_available, ours};

/// Each report, and each other form of its cause.
fn reports() -> BTreeMap<PathBuf, Value> {
    let files = WalkDir::new(ours("reports")).into_iter().map(|it| it.unwrap().into_path());
    let read = |file: PathBuf| {
        let report = serde_json::from_slice(&std::fs::read(&file).unwrap());
        (file.parent().unwrap().to_owned(), report.unwrap())
    };
    files.filter(|it| it.ends_with("report.json")).map(read).collect()
}

fn causes() -> BTreeMap<PathBuf, Value> {
    let mut all = reports();
    all.retain(|folder, _| folder.parent() == Some(&ours("reports")));
    all
}

#[test]
fn each_still_fails_where_its_compiler_is_installed() {
    if !has_tools() {
        return;
    }
    let (sandbox, mut left) = (Sandbox::equipped(), reports());
    // The set-up script's spirv-opt hides the system's. lavapipe's version names the width of its vectors.
    for (config, variable) in [
        ("", None),
        ("tools.spirv_opt = '/usr/bin/spirv-opt'", None),
        ("", Some(("LP_NATIVE_VECTOR_WIDTH", "512"))),
    ] {
        sandbox.write("isoshade.toml", config);
        let run = |mut command: std::process::Command| Ran::of(command.envs(variable));
        let installed = run(sandbox.command("targets", &[])).stdout;
        let is_installed = |_: &PathBuf, report: &mut Value| {
            let mut versions = report["versions"].as_object().unwrap().iter();
            versions.all(|(name, version)| {
                ["isoshade", "spirv-val"].contains(&&**name)
                    || installed.contains(version.as_str().unwrap())
            })
        };
        let folders = Vec::from_iter(left.extract_if(.., is_installed).map(|it| it.0));
        let mut verify = sandbox.command("verify --json", &[]);
        // A folder's other forms are verified with it, so its own files are copied.
        for (at, folder) in folders.iter().enumerate() {
            let copy = format!("{at}-{}", folder.file_name().unwrap().display());
            for file in ["report.json", "test.amber"] {
                sandbox.write(&format!("{copy}/{file}"), sandbox.read(folder.join(file)));
            }
            verify.arg(copy);
        }
        let mut lines = run(verify).lines();
        assert_eq!(lines.len(), folders.len());
        lines.retain(|it| it["state"] != "still-failing");
        assert!(lines.is_empty(), "{lines:#?}");
    }
    eprintln!("not verified, for want of their compilers: {:?}", left.keys());
    assert!(left.values().all(|report| report["target"] != "naga+interp"));
}

#[test]
fn the_index_has_a_row_for_each_with_its_verdict_and_size() {
    let index = std::fs::read_to_string(ours("reports/README.md")).unwrap();
    let rows = Vec::from_iter(index.lines().filter(|line| line.starts_with("| [")));
    assert_eq!(rows.len(), causes().len());
    for (folder, report) in causes() {
        let link = format!("]({})", folder.file_name().unwrap().display());
        let verdict = report["verdict"].as_str().unwrap();
        let size =
            &report[if report["lines"].is_null() { "instructions" } else { "lines" }]["minimal"];
        let cells = format!("| `{verdict}` | {size} |");
        assert!(
            rows.iter().any(|row| row.contains(&link) && row.contains(&cells)),
            "{link} {cells}"
        );
    }
}

#[test]
fn a_bug_of_naga_is_held_against_the_least_of_it_that_shows_it() {
    for (id, target, naga) in [
        ("c40a3b509a", "wgpu:swiftshader", "naga+interp"),
        ("c40a3b509a", "naga:glsl+interp", "naga+interp"),
        ("1ab1c781ff", "wgpu:gl", "naga:glsl+interp"),
    ] {
        if !has_tools() || !is_available(target) {
            continue;
        }
        let (sandbox, case) =
            (Sandbox::equipped(), format!("reports/mismatch-naga-{id}/test.amber"));
        let line = format!("fuzz {{}} --target {target} --tests 1 --no-others -o out --json");
        let summary = sandbox.run(&line, &[&ours(&case)]).json();
        assert_eq!(sandbox.report(summary["report_folders"][0].as_str().unwrap())["target"], naga);
    }
}

#[test]
fn two_writers_with_a_bug_on_one_trigger_get_a_report_each() {
    if !has_tools() {
        return;
    }
    let (sandbox, case) =
        (Sandbox::equipped(), ours("reports/mismatch-naga-6aac7b7430/test.amber"));
    let line = "fuzz {} -t naga:wgsl+interp -t naga:glsl+interp --language wgsl --tests 1 --no-others -o out --json";
    let summary = sandbox.run(line, &[&case]).json();
    let folders = summary["report_folders"].as_array().unwrap().iter();
    let mut signatures =
        Vec::from_iter(folders.map(|it| {
            sandbox.report(it.as_str().unwrap())["signature"].as_str().unwrap().to_owned()
        }));
    signatures.sort();
    let expected = ["GLSL", "WGSL"].map(|it| format!("mismatch in naga: on `@size`, writing {it}"));
    assert_eq!(signatures, expected);
}

#[test]
fn a_readers_bug_has_one_report_whatever_is_written() {
    if !has_tools() {
        return;
    }
    let (sandbox, case) =
        (Sandbox::equipped(), ours("reports/mismatch-naga-54fdca567e/test.amber"));
    let line =
        "fuzz {} -t spirv-opt:compact-ids+naga:wgsl+interp --tests 1 --no-others -o out --json";
    let summary = sandbox.run(line, &[&case]).json();
    let report = sandbox.report(summary["report_folders"][0].as_str().unwrap());
    assert_eq!(report["signature"], "mismatch in naga: on OpSDiv with unsigned types");
}

#[test]
fn a_wrong_output_of_spirv_opt_is_named_by_its_trigger_and_its_pass() {
    if !has_tools() {
        return;
    }
    for (report, pass, cause) in [
        ("35eddcef6d", "loop-invariant-code-motion", "OpUMod"),
        ("6fcf64f90a", "eliminate-dead-inserts", "OpCompositeInsert"),
        ("b2a2187d4a", "simplify-instructions", "SMax"),
        ("d2b2bdbc11", "ccp", "null"),
    ] {
        let (sandbox, case) =
            (Sandbox::equipped(), ours(&format!("reports/mismatch-spirv-opt-{report}")));
        let line = format!(
            "reduce {{}} --target spirv-opt:inline-entry-points-exhaustive,{pass},compact-ids+interp --out out"
        );
        sandbox.run(&line, &[&case.join("test.amber")]);
        let signature = sandbox.report("out")["signature"].to_string();
        assert!(
            signature.contains(cause) && signature.contains(&format!(", in {pass}")),
            "{signature}"
        );
    }
}

#[test]
fn an_unreachable_block_is_the_cause_whatever_it_cuts_off() {
    if !has_tools() {
        return;
    }
    let (sandbox, case) = (Sandbox::equipped(), ours("tests/data/unreachable_return.spvasm"));
    sandbox.run("reduce {} --target naga+interp --no-others --out out", &[&case]);
    assert_eq!(
        sandbox.report("out")["signature"],
        "mismatch in naga: on OpLabel with no way to reach it"
    );
}

#[test]
fn passes_that_a_crash_does_not_need_keep_nothing_in_its_module() {
    if !has_tools() {
        return;
    }
    // The first pass would remove all that reaches no output.
    let (sandbox, passes) =
        (Sandbox::equipped(), "eliminate-dead-code-aggressive,eliminate-dead-members");
    let line = format!("reduce {{}} --target spirv-opt:{passes}+interp --no-others --out out");
    sandbox.run(&line, &[&ours("tests/data/dead_member.spvasm")]);
    assert_eq!(sandbox.report("out")["target"], "spirv-opt:eliminate-dead-members+interp");
    assert!(!sandbox.text("out/minimal.spvasm").contains("OpStore"));
}

#[test]
fn a_pass_that_crashes_on_what_an_earlier_one_has_spoilt_is_not_blamed() {
    if !has_tools() {
        return;
    }
    let (sandbox, folder) = (Sandbox::equipped(), ours("reports/crash-spirv-opt-6e926dd74d"));
    let passes = sandbox.report(&folder)["passes"].clone();
    let passes = serde_json::from_value::<Vec<String>>(passes).unwrap().join(",");
    let line =
        format!("fuzz {{}} --target spirv-opt:{passes}+interp --tests 1 --no-others -o out --json");
    let summary = sandbox.run(&line, &[&folder.join("test.amber")]).json();
    let report = sandbox.report(summary["report_folders"][0].as_str().unwrap());
    assert_eq!(report["verdict"], "invalid-output");
    assert_eq!(report["target"], "spirv-opt:loop-unroll+interp");
}

#[test]
fn reports_of_one_bug_share_a_bucket_or_are_linked() {
    for (group, targets) in [
        (&["15b43ccaed", "5e0c44dbaf", "d599a6fa1b"][..], "naga+interp"),
        (&["863ee3c6a1", "38d6caa53c"], "naga+interp"),
        (&["c9cad2aa34", "d080b22688", "fb57098a98"], "naga+interp"),
        (&["600d3b96be", "6e926dd74d"], "spirv-opt+interp -t vulkan:swiftshader"),
    ] {
        if !has_tools() || !is_available("vulkan:swiftshader") {
            return;
        }
        let folders = reports()
            .into_keys()
            .filter(|it| group.iter().any(|id| it.to_string_lossy().ends_with(id)));
        let sandbox = Sandbox::equipped();
        let mut triage = sandbox.command(&format!("triage --json -t {targets}"), &[]);
        let buckets = Ran::of(triage.args(folders.map(|it| it.join("test.amber")))).lines();
        let count: u64 = buckets.iter().map(|it| it["count"].as_u64().unwrap()).sum();
        let is_linked = |it: &Value| it["related"].as_array().unwrap().len() == buckets.len() - 1;
        assert!(count >= group.len() as u64 && buckets.iter().all(is_linked), "{buckets:?}");
    }
}

#[test]
fn the_forms_of_one_bug_get_one_report_that_lists_them() {
    if !has_tools() {
        return;
    }
    let is_form = |(folder, report): &(PathBuf, Value)| {
        folder.to_string_lossy().contains("c9cad2aa34") && report["verdict"] == "mismatch"
    };
    let scripts = reports().into_iter().filter(is_form).map(|it| it.0.join("test.amber"));
    let (scripts, sandbox) = (Vec::from_iter(scripts), Sandbox::equipped());
    let run = |line: &str| Ran::of(sandbox.command(line, &[]).args(&scripts));
    let buckets = run("triage --json -t naga+interp").lines();
    assert_eq!((buckets.len(), &buckets[0]["count"]), (1, &scripts.len().into()), "{buckets:?}");

    // A resumed campaign knows the forms, and keeps them.
    for tests in [12, 24] {
        let line = format!("fuzz -t naga+interp --only commute --tests {tests} --no-others --json");
        let summary = run(&line).json();
        assert_eq!(summary["reports"], 1, "{summary}");
        let report = sandbox.report(summary["report_folders"][0].as_str().unwrap());
        assert!(report["forms"].as_array().unwrap().len() >= 2, "{report}");
    }
}

#[test]
fn a_known_bug_does_not_look_fixed_on_a_target_without_its_writer() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::equipped();
    sandbox.run("triage {} --accept", &[&ours("reports/mismatch-naga-6aac7b7430")]);
    let ran = sandbox.run("fuzz -t naga+interp --tests 1 --no-others", &[]);
    assert!(ran.stderr.contains("none of these targets tests its witness"), "{ran:?}");
}

#[test]
fn the_refusals_of_a_described_bug_get_one_report_whatever_they_say() {
    let is_form = |(folder, report): &(PathBuf, Value)| {
        folder.to_string_lossy().contains("72bb3101e4") && report["verdict"] == "rejected"
    };
    let scripts = reports().into_iter().filter(is_form).map(|it| it.0.join("test.amber"));
    let (scripts, sandbox) = (Vec::from_iter(scripts), Sandbox::equipped());
    let fuzz = |out: &str, scripts: &[PathBuf]| {
        let line = format!(
            "fuzz -t naga+interp --only add-comment --tests {} --seed 1 -j1 --no-others --json -o {out}",
            4 * scripts.len()
        );
        Ran::of(sandbox.command(&line, &[]).args(scripts)).json()
    };
    let summary = fuzz("all", &scripts);
    assert_eq!([&summary["reports"], &summary["described"]], [1, 1], "{summary}");
    let report = sandbox.report(summary["report_folders"][0].as_str().unwrap());
    assert_eq!(report["described"], "rejected-naga-72bb3101e4");
    assert_eq!(report["forms"].as_array().unwrap().len(), scripts.len() - 1, "{report}");

    // Once it is known, so is each form, and the report shows the failure that its signature names.
    sandbox.run("triage all --accept", &[]);
    for (at, script) in scripts.chunks(1).enumerate().step_by(4) {
        let summary = fuzz(&format!("one-{at}"), script);
        assert_eq!([&summary["reports"], &summary["known"]], [1, 1], "{summary}");
        let again = sandbox.report(summary["report_folders"][0].as_str().unwrap());
        assert_eq!(
            [&again["signature"], &again["detail"]],
            [&report["signature"], &report["detail"]]
        );
    }
}

#[test]
fn a_trigger_names_a_zero_vector_and_a_kind_of_texture() {
    for (folder, target, trigger) in [
        ("rejected-naga-72bb3101e4", "naga+interp", "a zero vector inside a vector"),
        ("mismatch-wgpu-gl-59832ca478", "wgpu:gl", "`textureStore` of a `texture_storage_3d`"),
    ] {
        if !is_available(target) {
            continue;
        }
        let (sandbox, case) = (Sandbox::equipped(), ours(&format!("reports/{folder}/test.amber")));
        sandbox.run(&format!("reduce {{}} --target {target} --no-others --out out"), &[&case]);
        let readme = sandbox.text("out/README.md");
        assert!(readme.contains(&format!("The failure needs this: {trigger}.")), "{readme}");
    }
}
