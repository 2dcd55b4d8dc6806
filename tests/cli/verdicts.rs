//! Only a part that is wrong is blamed, and no failure is swallowed.

use serde_json::Value;

use crate::harness::{Sandbox, faulty_compiler, has_tools, is_available, ours, verdict_and_blame};

/// The line of `run` for one of tests/cases/verdicts.
fn run_case(sandbox: &Sandbox, case: &str, target: &str) -> Value {
    let file = ours("tests/cases/verdicts").join(case);
    sandbox.run("run {} -t {} --json --runs 0", &[&file, &target]).json()
}

#[test]
fn each_case_has_its_verdict_and_blame() {
    for (case, target, expected) in [
        ("discard-then-index.spvasm", "spirv-cross+interp", "pass"),
        ("discard-leaves-loop.frag", "naga:wgsl+interp", "mismatch in naga"),
        ("discard-leaves-loop.frag", "dawn", "mismatch in naga"),
        ("wide-remainder.comp", "naga+vulkan:swiftshader", "mismatch in naga"),
        ("scalar-layout.comp", "vulkan:lavapipe-current", "pass"),
        ("wide-integer.comp", "spirv-cross:es+interp", "unsupported"),
        ("mistyped-varying.amber", "nvk", "undefined"),
    ] {
        if has_tools() && is_available(target) {
            let line = run_case(&Sandbox::equipped(), case, target);
            assert_eq!(verdict_and_blame(&line), expected, "{line}");
        }
    }
}

#[test]
fn a_loop_whose_end_is_too_close_to_call_is_no_hang_of_the_driver() {
    if is_available("vulkan:swiftshader") {
        let (file, line) = (
            ours("tests/cases/verdicts/open-loop.spvasm"),
            "run {} -t vulkan:swiftshader --timeout 500ms --json",
        );
        let line = Sandbox::equipped().run(line, &[&file]).ends_with(0).json();
        assert!(
            line["verdict"] == "unsupported" && line.to_string().contains("too close"),
            "{line}"
        );
    }
}

#[test]
fn a_name_that_is_too_long_for_glslang_is_no_fault_of_its_writer() {
    if has_tools() {
        let (sandbox, name) = (Sandbox::equipped(), "n".repeat(1100));
        let code =
            format!("@compute @workgroup_size(1) fn main() {{ var {name} = u; u = {name} + 1; }}");
        sandbox.write(
            "a.wgsl",
            format!("@group(0) @binding(0) var<storage, read_write> u: u32;\n{code}"),
        );
        let line = sandbox.run("run a.wgsl -t naga:glsl+interp --json", &[]).json();
        assert!(
            line["verdict"] == "unsupported" && line.to_string().contains("too long"),
            "{line}"
        );
    }
}

#[test]
fn ill_formed_glsl_is_an_invalid_output_of_its_writer() {
    // The system's SPIRV-Cross has this fault, and that of scripts/setup has not.
    if has_tools() && isoshade_testing::program("spirv-cross").is_some() {
        let line = run_case(&Sandbox::new(), "ill-formed-glsl.spvasm", "spirv-cross+interp");
        assert_eq!(line["verdict"], "invalid-output", "{line}");
        assert!(line["blame"].as_str().unwrap().starts_with("spirv-cross"), "{line}");
    }
}

#[cfg(unix)]
#[test]
fn only_a_named_feature_is_unsupported() {
    let sandbox = Sandbox::new();
    for (log, expected) in [
        ("error: loops are not supported", "unsupported"),
        ("error: unsupported capability Int64", "unsupported"),
        ("unsupported", "rejected"),
        ("internal compiler error: unsupported node in fold", "crash"),
        (
            "Traceback (most recent call last):\n  File \"cc.py\", line 3, in <module>\n    1 + ''\n\
             TypeError: unsupported operand type(s) for +: 'int' and 'str'",
            "crash",
        ),
    ] {
        sandbox.write("log", log);
        let line = sandbox.run(
            "run {} --json --runs 0 --compiler {}",
            &[&ours("tests/data/corner.wgsl"), &"sh -c 'cat log >&2; false' {in} {out}"],
        );
        assert_eq!(line.json()["verdict"], expected, "{log}");
    }
}

#[test]
fn a_module_that_breaks_a_rule_of_vulkan_is_not_held_against_a_compiler_that_refuses_it() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.comp",
        "#version 450\nlayout(binding = 0) buffer B { float x; };\nvoid main() { x = -x; }",
    );
    sandbox.run("convert a.comp -o a.spvasm", &[]).ends_with(0);
    let module = sandbox.text("a.spvasm");
    let offset = module.lines().find(|line| line.contains("OpMemberDecorate")).unwrap();
    let read_only = format!("{offset}\n{}", offset.replace("Offset 0", "NonWritable"));
    for (text, expected) in [
        (module.clone(), "rejected in cmd"),
        (module.replace(offset, &read_only), "undefined"),
        (module.replace("OpFNegate", "OpDPdx"), "undefined"),
    ] {
        sandbox.write("b.spvasm", &text);
        let ran = sandbox.run("run b.spvasm --json --compiler {}", &[&faulty_compiler("refuse")]);
        // A later spirv-val knows these rules itself.
        if !ran.stderr.contains("it is not valid") {
            assert_eq!(verdict_and_blame(&ran.json()), expected, "{text}");
        }
    }
}

#[test]
fn a_campaign_in_which_a_target_takes_no_test_has_not_passed() {
    let line = "fuzz {} -t interp -t cmd+interp --tests 3 --compiler {}";
    let ran = Sandbox::new()
        .run(line, &[&ours("tests/data/corner.wgsl"), &faulty_compiler("admit")])
        .ends_with(3);
    assert!(ran.stderr.contains("no test was taken by cmd+interp"), "{ran:?}");
}

#[cfg(unix)]
#[test]
fn a_front_ends_fault_is_reported_bucketed_and_verified() {
    let (sandbox, file) = (Sandbox::new(), "a.fx");
    sandbox.write(file, "float4 main() : COLOR { return 1; }");
    let command =
        "['sh', '-c', 'echo internal compiler error: no semantic; false', '{in}', '{out}']";
    sandbox.write("isoshade.toml", format!("[[front_ends]]\nfiles = '*.fx'\ncommand = {command}"));
    let line = "fuzz {} {} -t interp --tests 4 --json -o o";
    let summary = sandbox.run(line, &[&file, &ours("tests/data/corner.wgsl")]).ends_with(1).json();
    let report = sandbox.report(summary["report_folders"][0].as_str().unwrap());
    assert_eq!(verdict_and_blame(&report), "crash in sh");
    let bucket = sandbox.run("triage {} o -t interp --json", &[&file]).json();
    assert_eq!((&bucket["signature"], &bucket["count"]), (&report["signature"], &2.into()));
    assert_eq!(sandbox.run("verify o --json", &[]).ends_with(1).json()["state"], "still-failing");
}

#[cfg(unix)]
#[test]
fn a_line_of_progress_is_no_cause() {
    let sandbox = Sandbox::new();
    // Only the plainest shaders are spared.
    let compiler = r#"sh -c 'echo Compiling the shader...; [ $(wc -c <"$0") -lt 400 ] &&
        exec cp "$0" "$1"; kill -ABRT $$' {in} {out}"#;
    let line = "triage {} --json --runs 0 --accept --compiler {}";
    let ran = sandbox.run(line, &[&ours("tests/data/corner.wgsl"), &compiler]);
    assert!(!ran.stdout.contains("Compiling"), "{ran:?}");
    assert!(ran.stderr.contains("it would hide other bugs"), "{ran:?}");
    assert!(!sandbox.path("isoshade.toml").exists());
}
