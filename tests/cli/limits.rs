//! `--timeout`, `--memory`, `--duration` and Ctrl-C hold for all work.
//!
//! Nothing is timed: work that is not held to its limit does not end, or ends otherwise.

use crate::harness::{Sandbox, faulty_compiler, has_tools, ours};

#[test]
fn the_judge_gives_a_result_or_names_the_limit() {
    for (case, limits, expected) in [
        ("many-dispatches.amber", "--timeout 1m", "pass: "),
        ("large-frame.wgsl", "--timeout 500ms", "`--timeout` raises it"),
        ("large-frame.wgsl", "--timeout 1h --memory 64", "`--memory` raises it"),
    ] {
        if has_tools() {
            let file = ours("tests/cases/limits").join(case);
            let ran = Sandbox::new().run(&format!("run {{}} -t interp {limits}"), &[&file]);
            assert!(ran.stdout.contains(expected), "{ran:?}");
        }
    }
}

#[test]
fn a_report_is_written_though_naga_hangs_on_its_shader() {
    if !has_tools() {
        return;
    }
    let (sandbox, file) = (Sandbox::new(), ours("tests/cases/limits/long-chain.spvasm"));
    let line = "reduce {} -t naga:glsl+interp --runs 0 --no-others --out r --timeout 500ms";
    sandbox.run(line, &[&file]).ends_with(0);
    assert_eq!(sandbox.report("r")["blame"], "naga");
}

#[test]
fn a_campaign_ends_at_its_duration_though_its_compiler_may_take_hours() {
    let line = "fuzz {} --duration 100ms --timeout 10h --compiler {}";
    let ran =
        Sandbox::new().run(line, &[&ours("tests/data/corner.wgsl"), &faulty_compiler("hang")]);
    assert!(ran.ends_with(3).stderr.contains("no test was taken"));
}

#[cfg(unix)]
#[test]
fn an_output_past_its_limit_is_not_read() {
    let compiler = r#"sh -c 'dd if=/dev/zero of="$1" bs=1 count=0 seek=500G' {in} {out}"#;
    let ran = Sandbox::new()
        .run("run {} --compiler {}", &[&ours("tests/data/corner.wgsl"), &compiler])
        .ends_with(0);
    assert!(ran.stdout.contains("unsupported: an output of more than 16 MiB"), "{ran:?}");
}

#[test]
fn a_known_bug_whose_reduction_the_deadline_cuts_fails_no_campaign() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let fuzz = |faults: &str, options: &str| {
        let line = format!(
            "fuzz {{}} --compiler {{}} --seed 1 --only invert-comparison --no-others --json {options}"
        );
        sandbox.run(&line, &[&ours("tests/data/stripes.frag"), &faulty_compiler(faults)])
    };
    fuzz("drop-not", "--tests 3 -o first").ends_with(1);
    sandbox.run("triage first --accept", &[]).ends_with(0);
    // No reduction ends within the campaign at this pace.
    let summary = fuzz("drop-not dawdle", "--duration 9s -o night").ends_with(0).json();
    assert_eq!(summary["known"], summary["reports"], "{summary}");
}
