//! A campaign spends its time on what is new: the queue, known and described bugs, and what is left out.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::harness::{Ran, Sandbox, faulty_compiler, has_tools, is_available, ours};

/// It has the trigger of the fault `add-vectors`.
const SUM: &str = "@group(0) @binding(0) var<storage, read_write> u: array<vec2u, 2>;
    @compute @workgroup_size(1) fn main() { u[0] = (u[0] | vec2(1)) + (u[1] | vec2(3)); }";

fn only_report(sandbox: &Sandbox, summary: &Value) -> (String, Value) {
    let [folder] = &summary["report_folders"].as_array().unwrap()[..] else { panic!("{summary}") };
    (folder.as_str().unwrap().to_owned(), sandbox.report(folder.as_str().unwrap()))
}

#[cfg(unix)]
#[test]
fn what_waits_at_the_end_is_reported_unreduced_and_the_next_run_reduces_it() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    // While `stall` is there, the compiler does not return once the campaign has a report.
    let compiler = faulty_compiler("drop-not").replace("{in} {out}", r#""$1" "$2""#);
    let stall =
        "[ -e stall ] && ls o/reports/*/report.json >/dev/null 2>&1 && : >stalled && sleep 600";
    sandbox.write("cc.sh", format!("{stall}\n{compiler}"));
    sandbox.write("stall", "");
    let fuzz = |limit: &str| {
        let line = format!(
            "fuzz {{}} --compiler {{}} --only invert-comparison --seed 1 --jobs 1 --timeout 10m --no-others -o o --json {limit}"
        );
        sandbox.command(&line, &[&ours("tests/data/stripes.frag"), &"sh cc.sh {in} {out}"])
    };
    let first = fuzz("--duration 1h").stdout(std::process::Stdio::piped()).spawn().unwrap();
    while !sandbox.path("stalled").exists() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    Ran::of(Command::new("sh").args(["-c", &format!("kill -TERM {}", first.id())])).ends_with(0);
    let summary: Value = serde_json::from_slice(&first.wait_with_output().unwrap().stdout).unwrap();
    let (unreduced, report) = only_report(&sandbox, &summary);
    assert!(
        summary["waiting"] == 1 && summary["findings"] == 1 && report["cut_short"] == true,
        "{summary}"
    );

    std::fs::remove_file(sandbox.path("stall")).unwrap();
    let later = Ran::of(&mut fuzz(&format!("--tests {}", summary["tests"]))).ends_with(1).json();
    let (_, report) = only_report(&sandbox, &later);
    assert_eq!(
        (&later["tests"], &later["findings"], &later["waiting"]),
        (&summary["tests"], &1.into(), &0.into())
    );
    assert!(
        report["cut_short"] == false && report["cause"]["trigger"]["operation"] == "OpLogicalNot",
        "{report}"
    );
    assert!(!sandbox.path(unreduced).exists());
}

#[test]
fn a_known_bug_is_steered_off_and_its_reference_is_rewritten() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("sum.wgsl", SUM);
    let fuzz = |options: &str| {
        let line = format!(
            "fuzz sum.wgsl --compiler {{}} --transformations 6 --seed 2 --tests 64 --no-others {options}"
        );
        sandbox.run(&line, &[&faulty_compiler("add-vectors")])
    };
    assert_eq!(fuzz("-o first --json").ends_with(1).json()["tests"], 0);
    sandbox.run("triage first --accept", &[]).ends_with(0);

    let ran = fuzz("-o second --json").ends_with(0);
    let summary = ran.json();
    // The reference fails, and so do the variants that are not steered.
    assert!(
        summary["tests"] == 64 && summary["known"] == 1 && summary["self_check_failures"] == 0,
        "{summary}"
    );
    assert!((2..=7).contains(&summary["findings"].as_u64().unwrap()), "{summary}");
    assert!(ran.stderr.contains("known bug second/reports/"), "{ran:?}");
    assert!(!ran.stderr.contains("new report") && !ran.stderr.contains("retired"), "{ran:?}");
    assert!(sandbox.text("second/index.html").contains("rewritten in its variants"));
    assert!(fuzz("-o second").ends_with(0).stdout.contains("1 report (1 known)"));
    // The campaign that has found it goes on too.
    assert_eq!(fuzz("-o first --json").ends_with(0).json()["tests"], 64);
}

#[test]
fn a_bug_that_is_already_described_fails_the_run_and_is_listed_after_new_ones() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::equipped();
    sandbox.write("sum.wgsl", SUM);
    let (case, compiler) =
        (ours("tests/data/pairs/fall-through.amber"), faulty_compiler("add-vectors"));
    let line = "fuzz {} -t naga+interp --language spv --tests 1 --seed 1 --no-others -o o --json";
    let summary = sandbox.run(line, &[&case]).ends_with(1).json();
    let (folder, report) = only_report(&sandbox, &summary);
    assert!(summary["described"] == 1 && summary["new"] == 0, "{summary}");
    assert!(
        report["described"].as_str().is_some_and(|it| ours("reports").join(it).is_dir()),
        "{report}"
    );
    assert!(sandbox.text(format!("{folder}/README.md")).contains("already described"));

    let line = "fuzz {} sum.wgsl -t naga+interp -t cmd+interp --compiler {} --language spv --only dead-load \
        --tests 8 --seed 1 --no-others -o both";
    let stdout = sandbox.run(line, &[&case, &compiler]).ends_with(1).stdout;
    let listed = Vec::from_iter(stdout.lines().filter(|it| it.starts_with("* ")));
    assert!(
        listed[0].starts_with("* cmd: wrong result on OpIAdd")
            && listed[1].contains("already described"),
        "{stdout}"
    );
    assert!(stdout.lines().count() <= 10, "{stdout}");
}

#[test]
fn a_described_bug_of_one_pass_is_recognised_among_the_usual_passes() {
    if !has_tools() || isoshade_testing::program("gdb").is_none() {
        return;
    }
    let (sandbox, case) = (Sandbox::equipped(), ours("tests/data/null_insert.amber"));
    let line = "fuzz {} -t spirv-opt+interp --tests 1 --no-others -o o --json";
    let (_, report) = only_report(&sandbox, &sandbox.run(line, &[&case]).json());
    assert_eq!(report["described"], "crash-spirv-opt-98489df8aa");
}

#[test]
fn a_described_bug_of_naga_is_recognised_where_it_is_met_through_wgpu() {
    if !has_tools() || !is_available("wgpu:lavapipe") {
        return;
    }
    let (sandbox, name) = (Sandbox::equipped(), "invalid-output-naga-f7f083bcf0");
    // The driver only refuses what naga writes.
    let line = "fuzz {} -t wgpu:lavapipe --tests 1 --no-others -o o --json";
    let case = ours(&format!("reports/{name}/test.amber"));
    let (_, report) = only_report(&sandbox, &sandbox.run(line, &[&case]).json());
    assert_eq!(report["described"], name);
}

#[test]
fn what_is_excluded_never_reaches_the_compiler() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let fuzz = |out: &str, exclude: &str| {
        let line = format!(
            "fuzz {{}} --compiler {{}} --only invert-comparison,split-block --tests 6 --seed 1 --no-others --json -o {out} --exclude {exclude}"
        );
        sandbox.run(&line, &[&ours("tests/data/stripes.frag"), &faulty_compiler("drop-not")])
    };
    fuzz("other", "atomics,fall-through,f16").ends_with(1);
    for name in ["invert-comparison", "instructions", "OpLogicalNot"] {
        assert_eq!(fuzz(name, name).ends_with(0).json()["tests"], 6, "{name}");
    }
    assert!(fuzz("none", "lops").ends_with(2).stderr.contains("'lops'"));
}

#[test]
fn the_inputs_of_a_fuzz_target_are_references() {
    let sandbox = Sandbox::new();
    let program = std::fs::read(ours("corpus/murmur_hash.wgsl")).unwrap();
    let spelt = [3, 9, 27, 0xf0, 81, 5, 0xf1, 7, 7, 7];
    for (target, input) in [("naga_wgsl", &program[..]), ("transformations", &spelt)] {
        sandbox.write(&format!("corpus/{target}/4f"), input);
        let line = format!(
            "fuzz corpus/{target} -t interp --tests 3 --transformations 4 -o {target} --json"
        );
        assert_eq!(sandbox.run(&line, &[]).ends_with(0).json()["verdicts"]["interp"]["pass"], 3);
    }
    sandbox.write("elsewhere", program);
    sandbox.run("fuzz elsewhere --artefact naga_wgsl -t interp --tests 1 -o a", &[]).ends_with(0);
}

#[cfg(unix)]
#[test]
fn the_commands_that_a_report_prints_show_its_failure() {
    if !has_tools() {
        return;
    }
    let program = Path::new(env!("CARGO_BIN_EXE_isoshade")).parent().unwrap();
    let path = format!("{}:{}", program.display(), std::env::var("PATH").unwrap());
    for (fault, said) in [("abort-on-in-bounds", "Assertion"), ("spoil-on-in-bounds", "error")] {
        let sandbox = Sandbox::new();
        let line = "fuzz {} -t cmd+none --compiler {} --only access-chain --tests 12 --seed 1 --no-others --json";
        let ran = sandbox.run(line, &[&ours("tests/data/stripes.frag"), &faulty_compiler(fault)]);
        let (folder, report) = only_report(&sandbox, &ran.ends_with(1).json());
        let commands: Vec<String> = serde_json::from_value(report["commands"].clone()).unwrap();
        let readme = sandbox.text(format!("{folder}/README.md"));
        assert!(commands.len() == 2 && commands.iter().all(|it| readme.contains(it)), "{readme}");
        let [own, ours] = [0, 1].map(|at| {
            let mut shell = Command::new("sh");
            Ran::of(
                shell
                    .args(["-ec", &commands[at]])
                    .current_dir(sandbox.path(&folder))
                    .env("PATH", &path),
            )
        });
        assert!(own.status != 0 && own.stderr.contains(said), "{own:?}");
        assert!(ours.ends_with(1).stdout.contains(report["verdict"].as_str().unwrap()));
    }
}

#[test]
fn source_text_is_shown_only_if_it_fails_too() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("sum.wgsl", SUM);
    sandbox
        .run("reduce sum.wgsl --compiler {} --no-others -o a", &[&faulty_compiler("add-vectors")])
        .ends_with(0);
    let readme = sandbox.text("a/README.md");
    assert!(readme.starts_with("# cmd: wrong result on OpIAdd with "), "{readme}");
    assert!(
        readme.contains("specification defines `OpIAdd`")
            && readme.contains("| Expected | Actual |"),
        "{readme}"
    );
    assert!(sandbox.report("a")["written"] == true && sandbox.text("a/written.wgsl").contains('+'));

    // No source language has a block that nothing reaches.
    let case = ours("tests/data/unreachable_return.spvasm");
    sandbox.run("reduce {} -t naga+interp --no-others -o b", &[&case]).ends_with(0);
    assert_eq!(sandbox.report("b")["written"], false);
    assert!(
        ["b/minimal.wgsl", "b/minimal.glsl", "b/written.wgsl", "b/written.glsl"]
            .iter()
            .all(|it| !sandbox.path(it).exists())
    );
}
