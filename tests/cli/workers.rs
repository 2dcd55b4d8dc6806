//! Whatever a compiler does, it ends as the right verdict, and leaves nothing running.

use std::fs::File;
use std::process::Stdio;

use crate::harness::{Ran, Sandbox, comes_true, faulty_compiler, has_tools, ours, swiftshader};

fn verdict_on(faults: &str, options: &str) -> (String, String) {
    let (shader, compiler) = (ours("tests/data/stripes.frag"), faulty_compiler(faults));
    let line = Sandbox::new()
        .run(&format!("run {{}} --compiler {{}} --json --runs 0 {options}"), &[&shader, &compiler])
        .json();
    (line["verdict"].as_str().unwrap().to_owned(), line["detail"].as_str().unwrap().to_owned())
}

#[test]
fn each_misbehaviour_has_its_verdict() {
    if !has_tools() {
        return;
    }
    for (faults, options, verdict, detail) in [
        ("flood", "-t cmd+none", "pass", ""),
        ("refuse", "-t cmd+none", "rejected", "error: <b>`no`</b> thanks"),
        ("flood refuse", "-t cmd+none", "rejected", "error: <b>`no`</b> thanks"),
        ("admit", "-t cmd+none", "unsupported", "error: loops are not supported"),
        ("silent", "-t cmd+none", "invalid-output", "it succeeded, but wrote no output"),
        ("truncate", "-t cmd+none", "invalid-output", "the module"),
        ("garble", "-t cmd+interp", "invalid-output", "opcode"),
        ("rebind", "-t cmd+interp", "invalid-output", "it uses set 0 binding 1"),
        ("swap-store", "-t cmd+naga+interp", "invalid-output", "OpStore Pointer"),
        ("hang", "-t cmd+none --timeout 300ms", "hang", "it did not end within 300ms"),
        (
            "eat-memory",
            "-t cmd+none --memory 300 --timeout 2m",
            "crash",
            "it took more than 300 MiB of memory",
        ),
    ] {
        let found = verdict_on(faults, options);
        assert!(found.0 == verdict && found.1.contains(detail), "{faults}: {found:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_campaign_outlives_its_programs_file() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let mut copy = std::process::Command::new("cp");
    Ran::of(copy.arg(env!("CARGO_BIN_EXE_isoshade")).arg(sandbox.path("old"))).ends_with(0);
    sandbox.write_script("cc", "rm -f old; echo 'error: no'; exit 1");
    sandbox.write("a.frag", std::fs::read(ours("tests/data/stripes.frag")).unwrap());
    let mut command = std::process::Command::new(sandbox.path("old"));
    command.args(["run", "a.frag", "--json", "--compiler", "./cc {in} {out}"]);
    // The refusal is confirmed by a new worker.
    let line = Ran::of(command.current_dir(sandbox.path(""))).ends_with(1).json();
    assert!(line["signature"].is_string() && !sandbox.path("old").exists(), "{line}");
}

#[test]
fn an_endless_shader_is_killed_and_blames_nobody() {
    let Some(driver) = swiftshader().filter(|_| has_tools()) else { return };
    let files = ["tests/data/endless.amber", "tests/data/corner.wgsl"].map(ours);
    let target = format!("vulkan:{driver}");
    let ran =
        Sandbox::new().run("run {} {} -t {} --timeout 2s --json", &[&files[0], &files[1], &target]);
    let verdicts: Vec<_> =
        ran.ends_with(0).lines().iter().map(|line| line["verdict"].clone()).collect();
    assert_eq!(verdicts, ["unsupported", "pass"], "a new worker takes the next scene");
}

#[test]
fn a_compiler_does_not_outlive_a_killed_campaign() {
    let sandbox = Sandbox::new();
    let lock = File::create(sandbox.path("lock")).unwrap();
    let is_held = || lock.try_lock().map(|()| lock.unlock().unwrap()).is_err();
    let becomes = |wanted: bool| comes_true(|| is_held() == wanted);
    let mut command =
        sandbox.command("fuzz -j 1 --timeout 1h --compiler {}", &[&faulty_compiler("hang")]);
    command.env("FAULTY_LOCK", sandbox.path("lock")).env("TMPDIR", sandbox.path(""));
    let mut campaign = command.stderr(Stdio::null()).spawn().unwrap();
    let has_started = becomes(true);
    campaign.kill().unwrap();
    campaign.wait().unwrap();
    assert!(has_started && becomes(false));
}

#[test]
fn a_target_that_cannot_start_is_the_environments_fault() {
    let (sandbox, shader) = (Sandbox::new(), ours("tests/data/corner.wgsl"));
    let ran = sandbox
        .run("run {} --compiler {}", &[&shader, &"no-such-compiler {in} {out}"])
        .ends_with(3);
    assert!(ran.stderr.contains("`no-such-compiler` is not a program"), "{ran:?}");
    sandbox.run("run {} --compiler {}", &[&shader, &faulty_compiler("missing")]).ends_with(3);
    let ran = sandbox.run("fuzz --target vulkan:gone.json", &[]).ends_with(3);
    assert!(ran.stderr.contains("gone.json gives no adapter"), "{ran:?}");
    let ran =
        Ran::of(sandbox.command("fuzz --target spirv-opt+none", &[]).env("PATH", "")).ends_with(3);
    assert!(ran.stderr.contains("spirv-opt is not on PATH; to get it: "), "{ran:?}");
}

#[cfg(unix)]
#[test]
fn a_process_that_a_compiler_leaves_behind_is_no_hang() {
    let compiler = r#"sh -c 'cp "$0" "$1"; sleep 600 & exit 0' {in} {out}"#;
    Sandbox::new()
        .run("run {} --compiler {}", &[&ours("tests/data/corner.wgsl"), &compiler])
        .ends_with(0);
}

#[cfg(unix)]
#[test]
fn a_validator_that_dies_vouches_for_nothing() {
    use std::os::unix::fs::symlink;
    let sandbox = Sandbox::new();
    symlink(which::which("false").unwrap(), sandbox.path("spirv-val")).unwrap();
    let mut command = sandbox.command("check {}", &[&ours("tests/data/corner.wgsl")]);
    let ran = Ran::of(command.env("PATH", sandbox.path(""))).ends_with(3);
    assert!(ran.stdout.contains("spirv-val: it gave no answer"), "{ran:?}");
}
