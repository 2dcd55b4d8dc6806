//! Each bug gets one blame and one signature, and no bug hides another.

use std::collections::BTreeSet;
use std::process::Command;

use isoshade_testing::rounds;
use serde_json::Value;

use crate::harness::{Ran, Sandbox, faulty_compiler, has_tools, ours, verdict_and_blame};

/// Shaders that each set off one of the faulty compiler's twins.
const TWINS: [(&str, &str); 4] = [
    ("add-vectors", "u[0] = (u[0] | vec2(1)) + (u[1] | vec2(3));"),
    ("add-signed", "s[0] = (s[0] | 1) + (s[1] | 3);"),
    ("hang-on-reverse", "u[0].x = reverseBits(u[1].x) + 1;"),
    ("hang-on-weights", "if u[1].x > 1 { u[0].x = 1; }"),
];

fn with_twins() -> Option<Sandbox> {
    let sandbox = has_tools().then(Sandbox::new)?;
    for (name, statement) in TWINS {
        let source = format!(
            "@group(0) @binding(0) var<storage, read_write> u: array<vec2u, 2>;
             @group(0) @binding(1) var<storage, read_write> s: array<i32, 2>;
             @compute @workgroup_size(1) fn main() {{ {statement} }}"
        );
        sandbox.write("a.wgsl", source);
        sandbox.run("convert a.wgsl -o a.spvasm", &[]).ends_with(0);
        let weigh = |line: &str| match line.starts_with("OpBranchConditional") {
            true => format!("{line} 1 9\n"),
            false => format!("{line}\n"),
        };
        sandbox.write(
            &format!("{name}.spvasm"),
            String::from_iter(sandbox.text("a.spvasm").lines().map(weigh)),
        );
    }
    Some(sandbox)
}

fn signatures(sandbox: &Sandbox, summary: &Value) -> BTreeSet<String> {
    let folders = summary["report_folders"].as_array().unwrap().iter();
    folders.map(|it| sandbox.report(it.as_str().unwrap())["signature"].to_string()).collect()
}

/// The `first` bug is accepted and then fixed. The `second` must fail the campaign all along.
fn one_does_not_hide_the_other([first, second]: [&str; 2], config: &str, options: &str) {
    let Some(sandbox) = with_twins() else { return };
    sandbox.write("isoshade.toml", config);
    let fuzz = |shaders: &[&str], faults: &str, out: &str| -> Ran {
        let line = format!("fuzz --tests 2 --seed 1 --no-others --json -o {out} {options}");
        let mut command = sandbox.command(&line, &[]);
        command.args(shaders.iter().map(|it| format!("{it}.spvasm")));
        if config.is_empty() {
            command.args(["--compiler", &faulty_compiler(faults)]);
        }
        Ran::of(command.env("FAULTS", faults))
    };
    let both = format!("{first} {second}");
    let own = signatures(&sandbox, &fuzz(&[first], &both, "first").ends_with(1).json());
    sandbox.run("triage first --accept", &[]).ends_with(0);
    assert_eq!(fuzz(&[first], &both, "known").ends_with(0).json()["known"], 1);

    let summary = fuzz(&[first, second], &both, "both").ends_with(1).json();
    assert_eq!((&summary["reports"], &summary["known"]), (&2.into(), &1.into()), "{summary}");
    let ran = fuzz(&[second], second, "fixed").ends_with(1);
    assert!(ran.stderr.contains("this known bug looks fixed"), "{ran:?}");
    assert_eq!(&signatures(&sandbox, &ran.json()) | &own, signatures(&sandbox, &summary));
}

#[test]
fn two_miscompilations_of_one_opcode_are_two_bugs() {
    one_does_not_hide_the_other(["add-vectors", "add-signed"], "", "--jobs 1");
}

#[cfg(unix)]
#[test]
fn two_miscompilations_in_one_pass_are_two_bugs() {
    use std::os::unix::fs::PermissionsExt;
    // A spirv-opt whose pass `ccp` has the faults that the variable FAULTS names.
    let tools = Sandbox::new();
    let program = faulty_compiler("").replace("{in} {out}", "");
    let script = format!(
        r#"#!/bin/sh
        [ "$1" = --version ] && exec echo SPIRV-Tools v2026.1
        for word; do case $word in --ccp) faults=$FAULTS ;; -*) ;; *) [ "$in" ] && out=$word || in=$word ;; esac; done
        exec {program} "$in" "$out" $faults"#
    );
    tools.write("opt", script);
    std::fs::set_permissions(tools.path("opt"), PermissionsExt::from_mode(0o755)).unwrap();
    let config = format!("tools.spirv_opt = {:?}\n", tools.path("opt"));
    let target = "-t spirv-opt:compact-ids,ccp+interp";
    one_does_not_hide_the_other(["add-vectors", "add-signed"], &config, target);
}

#[test]
fn two_hangs_are_two_bugs() {
    one_does_not_hide_the_other(["hang-on-reverse", "hang-on-weights"], "", "--timeout 200ms");
}

#[cfg(unix)]
#[test]
fn a_flaky_wrong_output_is_not_put_down_to_a_known_one() {
    let Some(sandbox) = with_twins() else { return };
    // The fault on signed scalars shows in one run of two.
    let script = format!(
        "if rm on 2>/dev/null; then more=add-signed; else touch on; fi; exec {} $more",
        faulty_compiler("add-vectors").replace("{in} {out}", r#""$1" "$2""#)
    );
    sandbox.write("cc.sh", script);
    let fuzz = |shader: &str| {
        let line = format!(
            "fuzz {shader}.spvasm -o {shader} --tests 2 -j 1 --no-others --json --compiler {{}}"
        );
        sandbox.write("on", "");
        sandbox.run(&line, &[&"sh cc.sh {in} {out}"])
    };
    fuzz("add-vectors").ends_with(1);
    sandbox.run("triage add-vectors --accept", &[]).ends_with(0);
    let summary = fuzz("add-signed").ends_with(1).json();
    assert!(summary["report_folders"][0].as_str().unwrap().contains("flaky-cmd"), "{summary}");
}

#[test]
fn a_later_steps_invalid_output_does_not_hide_an_earlier_steps_wrong_one() {
    let Some(sandbox) = with_twins() else { return };
    let step = |(name, fault)| format!("[steps.{name}]\ncommand = {:?}\n", faulty_compiler(fault));
    sandbox.write("isoshade.toml", [("one", "add-vectors"), ("two", "garble")].map(step).concat());
    let line = sandbox.run("run add-vectors.spvasm -t one+two+interp --json --runs 0", &[]).json();
    assert_eq!(verdict_and_blame(&line), "mismatch in one");
}

#[cfg(unix)]
#[test]
fn a_confirmed_failure_is_kept_when_its_compiler_vanishes_during_the_reduction() {
    let Some(sandbox) = with_twins() else { return };
    let compiler = faulty_compiler("add-vectors").replace("{in} {out}", r#""$1" "$2""#);
    sandbox.write("cc.sh", format!("[ -d o/reports/mismatch-* ] && exit 127; exec {compiler}"));
    let line = "fuzz add-vectors.spvasm -o o -j 1 --no-others --compiler {}";
    sandbox.run(line, &[&"sh cc.sh {in} {out}"]).ends_with(3);
    let folder = sandbox.path("o/reports").read_dir().unwrap().next().unwrap().unwrap().path();
    assert_eq!(sandbox.report(folder)["cut_short"], true);
}

#[test]
fn every_command_gives_one_blame_and_one_signature() {
    let Some(sandbox) = with_twins() else { return };
    let compiler = faulty_compiler("add-vectors");
    for (case, option, value) in [
        (sandbox.path("add-vectors.spvasm"), "--compiler", &*compiler),
        (ours("reports/mismatch-naga-c40a3b509a/test.amber"), "-t", "naga:wgsl+interp"),
        (
            ours("reports/mismatch-naga-863ee3c6a1/also/rejected-naga-38d6caa53c/test.amber"),
            "-t",
            "naga+interp",
        ),
    ] {
        let sandbox = Sandbox::equipped();
        let run = |line: &str| {
            sandbox.run(&format!("{line} {{}} --json {option} {{}}"), &[&case, &value]).json()
        };
        let fuzzed = run("fuzz --tests 1 --no-others")["report_folders"][0].clone();
        let (ran, bucket) = (run("run"), run("triage"));
        run("reduce --no-others --out r");
        let all = [sandbox.report(fuzzed.as_str().unwrap()), sandbox.report("r"), bucket, ran];
        let names =
            BTreeSet::from_iter(all.map(|it| format!("{} {}", it["blame"], it["signature"])));
        assert!(names.len() == 1 && !names.iter().any(|it| it.contains("null")), "{names:?}");
    }
}

/// Fuzzes the faulty compiler with a whole `set` of faults on. Each must get a report, and at least
/// 95% of the reports must be of distinct faults.
fn each_fault_gets_one_report(set: &str, seeds: std::ops::Range<u32>, tests: &str) {
    let program = shell_words::split(&faulty_compiler("")).unwrap().remove(0);
    let list = Ran::of(Command::new(program).arg("--list").args((set != "all").then_some(set)));
    let faults = Vec::from_iter(list.stdout.lines().map(|line| line.split(' ').next().unwrap()));
    let mut reports = 0;
    for seed in seeds.clone() {
        let sandbox = Sandbox::equipped();
        let line =
            format!("fuzz --compiler {{}} --seed {seed} --tests {tests} -j 1 --no-others --json");
        let summary = sandbox.run(&line, &[&faulty_compiler(set)]).ends_with(1).json();
        assert_eq!(summary["self_check_failures"], 0);
        reports += summary["reports"].as_u64().unwrap() as usize;
        for fault in &faults {
            let ran =
                sandbox.run("verify isoshade-out --json --compiler {}", &[&faulty_compiler(fault)]);
            assert!(ran.stdout.contains("still-failing"), "seed {seed}: no report of {fault}");
        }
    }
    assert!(100 * faults.len() * seeds.len() >= 95 * reports, "{reports} reports");
}

#[test]
fn with_all_faults_on_each_gets_one_report() {
    if has_tools() {
        each_fault_gets_one_report("all", rounds(2..3, 1..6), rounds("150", "600"));
        each_fault_gets_one_report("second", rounds(1..1, 1..6), "1000");
    }
}
