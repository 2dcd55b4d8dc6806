//! A campaign is resumed, split and joined, and nothing is lost or counted twice.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::harness::{Ran, Sandbox, faulty_compiler, has_tools, ours};

/// A campaign with a crash, a miscompilation, and a reference that fails.
fn fuzz(sandbox: &Sandbox, options: &str) -> Command {
    let line = format!(
        "fuzz {{}} {{}} --compiler {{}} --transformations 20 --only access-chain,copy-value,\
         invert-comparison,split-block --no-adapt --no-others --json {options}"
    );
    let compiler = faulty_compiler("abort-on-in-bounds drop-not fract-in-compute");
    sandbox.write(
        "fract.wgsl",
        "@group(0) @binding(0) var<storage, read_write> x: f32;
         @compute @workgroup_size(1) fn main() { x = fract(x); }",
    );
    sandbox.command(&line, &[&ours("tests/data/stripes.frag"), &"fract.wgsl", &compiler])
}

/// The counts of a summary, and each report's count of duplicates once it is seen to be whole.
fn results(sandbox: &Sandbox, folder: &str, ran: &Ran) -> (Vec<Value>, BTreeMap<String, Value>) {
    let summary = ran.json();
    let counts = ["tests", "findings", "reports", "self_check_failures", "verdicts"];
    let reports = sandbox.path(folder).join("reports").read_dir().unwrap().map(|entry| {
        let folder = entry.unwrap().path();
        let report = sandbox.report(&folder);
        for name in report["files"].as_array().unwrap() {
            assert!(!sandbox.read(folder.join(name.as_str().unwrap())).is_empty());
        }
        assert_eq!(report["cut_short"], false, "{report}");
        (report["signature"].to_string(), report["duplicates"].clone())
    });
    (counts.map(|key| summary[key].clone()).into(), reports.collect())
}

#[test]
fn killed_or_split_a_campaign_finds_what_one_run_finds() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let run =
        |options: &str| Ran::of(&mut fuzz(&sandbox, &format!("--tests 40 --seed 3 {options}")));
    let whole = results(&sandbox, "whole", &run("--out whole").ends_with(1));
    assert!(whole.0[0] == 40 && whole.1.len() >= 3, "{whole:?}");

    for round in 0..isoshade_testing::rounds(6, 40u64) {
        let mut command = fuzz(&sandbox, "--tests 40 --seed 3 --out killed");
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let deadline = Instant::now() + Duration::from_millis(round * 7919 % 1500);
        while Instant::now() < deadline && child.try_wait().unwrap().is_none() {
            sleep(Duration::from_millis(5));
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert_eq!(results(&sandbox, "killed", &run("--out killed").ends_with(1)), whole);
    let names = sandbox.path("killed").read_dir().unwrap().map(|it| it.unwrap().file_name());
    assert!(names.into_iter().all(|name| !name.to_string_lossy().contains("partial-")));

    (0..4).for_each(|index| _ = run(&format!("--shard {index}/4 --out {index}")).ends_with(1));
    let partly = sandbox.run("merge 3 1 --out all --json", &[]).ends_with(0);
    assert!(
        partly.json()["tests"] == 20 && partly.stderr.contains("lacks shard 0/4, 2/4"),
        "{partly:?}"
    );
    for line in ["merge 0 1 2 3 --out all --json", "merge 2 all 0 --out all --json"] {
        assert_eq!(results(&sandbox, "all", &sandbox.run(line, &[]).ends_with(0)), whole);
    }
    let twice = sandbox.run("merge whole --out all", &[]).ends_with(2);
    assert!(twice.stderr.contains("they share tests"), "{twice:?}");
}

#[test]
fn a_campaign_goes_on_with_its_seed_and_explains_a_change() {
    let sandbox = Sandbox::new();
    let shader =
        |colour| format!("@fragment fn main() -> @location(0) vec4f {{ return vec4f({colour}); }}");
    sandbox.write("a.wgsl", shader(1));
    let run = |options: &str| {
        sandbox.run(&format!("fuzz a.wgsl --transformations 3 --json {options}"), &[])
    };
    let first = run("-t interp --tests 5").ends_with(0).json();
    let second = run("-t interp --tests 8").ends_with(0);
    assert!(second.stderr.contains("resuming after 5 tests"), "{second:?}");
    assert_eq!(
        (&second.json()["seed"], &second.json()["verdicts"]["interp"]["pass"]),
        (&first["seed"], &8.into())
    );

    sandbox.write("a.wgsl", shader(0));
    let refused = run("-t none --tests 2").ends_with(2).stderr;
    for change in ["--target was interp, and is now none", "a.wgsl has changed", "--accept-changes"]
    {
        assert!(refused.contains(change), "{refused}");
    }
    assert_eq!(run("-t none --tests 2 --accept-changes").ends_with(0).json()["tests"], 2);
    sandbox.write("a.wgsl", shader(1));
    assert_eq!(run("-t interp --tests 8").ends_with(0).json()["tests"], 8);
}

#[cfg(unix)]
#[test]
fn a_second_process_is_refused_and_the_first_ends_in_good_order() {
    let sandbox = Sandbox::new();
    let line = "fuzz {} -t interp --transformations 3 --jobs 1 --json";
    let mut first = sandbox.command(line, &[&ours("tests/data/corner.wgsl")]);
    let first = first.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !sandbox.path("isoshade-out/campaign.sqlite").exists() {
        sleep(Duration::from_millis(20));
    }
    let second = sandbox.run(line, &[&ours("tests/data/corner.wgsl")]).ends_with(2);
    assert!(second.stderr.contains("another isoshade is at work in isoshade-out"), "{second:?}");
    Ran::of(Command::new("sh").args(["-c", &format!("kill -TERM {}", first.id())])).ends_with(0);
    let ended = first.wait_with_output().unwrap();
    let summary: Value = serde_json::from_slice(&ended.stdout).unwrap();
    assert_eq!((&summary["cut_short_by"], &summary["findings"]), (&"SIGTERM".into(), &0.into()));
}

#[cfg(unix)]
#[test]
fn a_disk_that_takes_no_more_ends_it_with_3_and_it_resumes() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    Ran::of(&mut fuzz(&sandbox, "--tests 1 --seed 3 --exit-zero")).ends_with(0);
    let command = fuzz(&sandbox, "--tests 6 --seed 3");
    let mut limited = Command::new("sh");
    limited
        .args(["-c", r#"trap '' XFSZ; ulimit -f 16; exec "$@""#, "sh"])
        .current_dir(sandbox.path(""));
    limited.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let stopped = Ran::of(limited.arg(command.get_program()).args(command.get_args())).ends_with(3);
    assert!(stopped.stderr.contains("cannot write isoshade-out"), "{stopped:?}");
    let resumed = Ran::of(&mut fuzz(&sandbox, "--tests 6 --seed 3 --exit-zero")).ends_with(0);
    assert_eq!(results(&sandbox, "isoshade-out", &resumed).0[0], 6);
}

#[test]
fn a_compiler_that_fails_everything_ends_it_with_3_and_no_report() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("fuzz --json --compiler {}", &[&faulty_compiler("refuse")]).ends_with(3);
    assert!(ran.stderr.contains("cmd+interp fails even the plainest shaders: rejected"), "{ran:?}");
    assert_eq!(ran.json()["findings"], 0);
}

#[test]
fn a_reference_that_fails_on_the_baseline_too_is_no_failure() {
    let sandbox = Sandbox::new();
    let compiler = faulty_compiler("abort-on-fragment");
    let line = "fuzz {} -t cmd+interp --baseline cmd+none --json --compiler {}";
    for _ in 0..2 {
        let ran = sandbox.run(line, &[&ours("tests/data/corner.wgsl"), &compiler]).ends_with(0);
        assert_eq!((&ran.json()["findings"], &ran.json()["on_baseline"]), (&0.into(), &1.into()));
    }
}

#[cfg(unix)]
#[test]
fn a_rebuilt_compiler_is_noticed() {
    let sandbox = Sandbox::new();
    let run = |script: &str| {
        sandbox.write("cc.sh", script);
        sandbox.run(
            "fuzz {} --tests 1 --compiler {}",
            &[&ours("tests/data/corner.wgsl"), &"sh cc.sh {in} {out}"],
        )
    };
    run(r#"cp "$1" "$2""#).ends_with(0);
    assert!(run(r#"cat "$1" >"$2""#).ends_with(2).stderr.contains("the hash of cc.sh was"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_rebuilt_library_of_the_compiler_is_noticed() {
    let sandbox = Sandbox::new();
    let build = |line: &str| {
        Ran::of(Command::new("cc").args(line.split(' ')).current_dir(sandbox.path(""))).ends_with(0)
    };
    let build_library = |answer: u8| {
        sandbox.write("own.c", format!("int own(void) {{ return {answer}; }}"));
        build("-shared own.c -o libown.so");
    };
    build_library(1);
    let main = r#"int own(void), execvp(char *, char **);
        int main(int count, char **words) { return own() && execvp("cp", words); }"#;
    sandbox.write("main.c", main);
    build("-w main.c -L. -lown -Wl,-rpath,$ORIGIN -o copier");
    let fuzz = || {
        let line = "fuzz {} --tests 1 --compiler {}";
        sandbox.run(line, &[&ours("tests/data/corner.wgsl"), &"./copier {in} {out}"])
    };
    (0..2).for_each(|_| _ = fuzz().ends_with(0));
    build_library(2);
    assert!(fuzz().ends_with(2).stderr.contains("libown.so"));
}
