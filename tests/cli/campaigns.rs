//! Campaigns find what is there, reduce it, and report nothing else.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::harness::{Ran, Sandbox, faulty_compiler, has_tools, ours, swiftshader};

/// Other kinds find SwiftShader's own bugs, which would stand among the planted ones.
const KINDS: &str = "access-chain,commute,copy-value,dead-block,dead-load,duplicate-constant,equation,\
    hide-index,invert-comparison,split-block,swap-arms,use-synonym";

/// Fuzzes the faulty compiler in front of a real driver.
fn campaign(sandbox: &Sandbox, faults: &str, options: &str) -> Option<Ran> {
    let target = format!("cmd+vulkan:{}", swiftshader().filter(|_| has_tools())?);
    let line = format!(
        "fuzz {{}} --target {{}} --compiler {{}} --out o --seed 1 --only {KINDS} --no-others --json {options}"
    );
    Some(sandbox.run(&line, &[&ours("tests/data/stripes.frag"), &target, &faulty_compiler(faults)]))
}

/// The reports of a campaign that must have found failures of one kind, each reduced.
fn reports(sandbox: &Sandbox, ran: Ran, verdict: &str) -> Vec<PathBuf> {
    let summary = ran.ends_with(1).json();
    assert_eq!(summary["self_check_failures"], 0);
    let folders: Vec<_> =
        sandbox.path("o/reports").read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!folders.is_empty() && summary["reports"] == folders.len(), "{summary}");
    for folder in &folders {
        let report = sandbox.report(folder);
        assert_eq!(
            (&report["verdict"], &report["blame"]),
            (&verdict.into(), &"cmd".into()),
            "{report}"
        );
        assert!((1..=5).contains(&report["transformations"].as_array().unwrap().len()), "{report}");
        sandbox
            .run(
                "replay {} {} -o again.spv",
                &[&folder.join("reference.amber"), &folder.join("recipe.json")],
            )
            .ends_with(0);
        assert_eq!(sandbox.read("again.spv"), sandbox.read(folder.join("variant.spv")));
        assert_eq!(follow_readme(folder), verdict);
    }
    folders
}

/// Runs the README's `isoshade run` command in its folder, and gives the verdict.
fn follow_readme(folder: &Path) -> String {
    let readme = std::fs::read_to_string(folder.join("README.md")).unwrap();
    let line = readme.lines().find(|line| line.starts_with("isoshade run ")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_isoshade"));
    command.args(&shell_words::split(line).unwrap()[1..]).arg("--json").current_dir(folder);
    Ran::of(&mut command).json()["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn a_miscompilation_is_found_and_reduced() {
    let sandbox = Sandbox::new();
    let Some(ran) = campaign(&sandbox, "drop-not", "--tests 30 --transformations 40") else {
        return;
    };
    let driver = format!("vulkan:{}", swiftshader().unwrap());
    let mut with_images = 0;
    for folder in reports(&sandbox, ran, "mismatch") {
        let scripts = [folder.join("test.amber"), folder.join("pair.amber")];
        let run = |target: &str| {
            let mut command = sandbox.command("run --expect-only --json --target {}", &[&target]);
            if target.starts_with("cmd") {
                command.args(["--compiler", &faulty_compiler("drop-not")]);
            }
            Ran::of(command.args(&scripts))
        };
        assert!(run(&driver).lines().iter().all(|line| line["verdict"] == "pass"));
        // Where the fault makes a wrong image, the driver draws it and the scripts' own lines fail.
        if folder.join("diff.png").exists() {
            with_images += 1;
            assert!(
                run(&format!("cmd+{driver}"))
                    .lines()
                    .iter()
                    .all(|line| line["verdict"] == "mismatch")
            );
            assert_ne!(
                sandbox.read(folder.join("expected.png")),
                sandbox.read(folder.join("actual.png"))
            );
        }
        assert!(
            sandbox
                .text(folder.join("README.md"))
                .lines()
                .any(|it| it.starts_with('+') && it.contains("OpLogicalNot"))
        );
    }
    assert!(with_images > 0);
}

#[test]
fn an_abort_is_found_and_reduced_to_one_report() {
    let sandbox = Sandbox::new();
    let Some(ran) = campaign(&sandbox, "abort-on-in-bounds", "--tests 30") else { return };
    let findings = ran.json()["findings"].as_u64().unwrap();
    let [folder] = &reports(&sandbox, ran, "crash")[..] else { panic!("one fault is one report") };
    let report = sandbox.report(folder);
    assert!(findings > 1 && report["duplicates"] == findings - 1, "{report}");
    assert!(
        report["signature"]
            .as_str()
            .unwrap()
            .ends_with("lower.cc:N: Assertion `chain %ID is plain' failed.")
    );
    assert!(sandbox.text(folder.join("log.txt")).contains("Assertion"));
}

#[test]
fn a_hang_is_found_and_reduced() {
    let sandbox = Sandbox::new();
    let Some(ran) =
        campaign(&sandbox, "hang-on-select", "--tests 12 --transformations 30 --timeout 300ms")
    else {
        return;
    };
    assert_eq!(reports(&sandbox, ran, "hang").len(), 1);
}

#[test]
fn with_the_faults_off_nothing_is_reported() {
    let sandbox = Sandbox::new();
    let Some(ran) = campaign(&sandbox, "", "--tests 30 --transformations 40") else { return };
    let summary = ran.ends_with(0).json();
    let counts = ["tests", "findings", "reports", "self_check_failures"]
        .map(|key| summary[key].as_u64().unwrap());
    assert_eq!(counts, [30, 0, 0, 0]);
    assert_eq!(summary["verdicts"].as_object().unwrap().values().next().unwrap()["pass"], 30);
    assert_eq!(sandbox.path("o/reports").read_dir().unwrap().count(), 0);
}

#[test]
fn a_failing_reference_gets_one_report_and_its_message_stays_text() {
    let sandbox = Sandbox::new();
    let Some(ran) = campaign(&sandbox, "if-large refuse", "--tests 30") else { return };
    let summary = ran.ends_with(1).json();
    assert_eq!((&summary["tests"], &summary["reports"]), (&0.into(), &1.into()));
    let folder = Path::new(summary["report_folders"][0].as_str().unwrap());
    let readme = sandbox.text(folder.join("README.md"));
    assert!(
        readme.contains("```text\nerror: <b>`no`</b> thanks\n```")
            && readme.contains("the reference itself fails")
    );
}

#[test]
fn a_failure_that_comes_and_goes_is_flaky() {
    let sandbox = Sandbox::new();
    let Some(ran) = campaign(&sandbox, "every-other=runs", "--tests 1 --jobs 1") else { return };
    assert!(ran.ends_with(1).json()["report_folders"][0].as_str().unwrap().contains("flaky-cmd-"));
}

#[test]
fn with_only_rust_the_default_is_naga_and_the_judge() {
    let sandbox = Sandbox::new();
    let mut command =
        sandbox.command("fuzz --tests 20 --seed 1 --no-others --json --exit-zero", &[]);
    command
        .env("PATH", "")
        .env("VK_DRIVER_FILES", "none.json")
        .env("VK_ICD_FILENAMES", "none.json");
    let ran = Ran::of(&mut command).ends_with(0);
    assert!(
        ran.stderr.contains("no software Vulkan driver was found; to test one too: "),
        "{ran:?}"
    );
    let summary = ran.json();
    assert!(summary["verdicts"].as_object().unwrap().keys().eq(["naga+interp"]));
    assert_eq!((&summary["tests"], &summary["self_check_failures"]), (&20.into(), &0.into()));
    for folder in summary["report_folders"].as_array().unwrap() {
        let folder = Path::new(folder.as_str().unwrap());
        let grounds = if sandbox.report(folder)["language"] == "spv" {
            "was not validated"
        } else {
            "reader of WGSL"
        };
        assert!(sandbox.text(folder.join("README.md")).contains(grounds));
    }
}

#[test]
fn a_seed_gives_the_same_verdicts_with_any_number_of_jobs() {
    let verdicts = |jobs: &str| {
        let ran = Sandbox::new().run(
            "fuzz -t naga+none --tests 40 --transformations 8 --seed 7 --no-others --json --exit-zero --jobs {}",
            &[&jobs],
        );
        ran.ends_with(0).json()["verdicts"].clone()
    };
    assert_eq!(verdicts("1"), verdicts("3"));
}

#[test]
fn an_invalid_output_that_runs_well_is_reduced_too() {
    let sandbox = Sandbox::new();
    // Only one passing test in 15 has its modules validated.
    let Some(ran) = campaign(&sandbox, "spoil-on-in-bounds", "--tests 91") else { return };
    assert_eq!(reports(&sandbox, ran, "invalid-output").len(), 1);
}

#[test]
fn a_hang_that_is_a_slow_crash_is_reported_as_a_crash() {
    let sandbox = Sandbox::new();
    let Some(ran) = campaign(
        &sandbox,
        "if-large slow-abort",
        "--tests 1 --jobs 1 --timeout 500ms --duration 8s",
    ) else {
        return;
    };
    assert!(ran.ends_with(1).json()["report_folders"][0].as_str().unwrap().contains("crash-cmd-"));
}

#[test]
fn a_report_is_about_the_shader_that_fails() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let script = std::fs::read_to_string(ours("tests/data/texture.amber")).unwrap();
    let vertex = "GLSL\n#version 450\nlayout(location = 0) in vec4 p;\nvoid main() { gl_Position = p; }\nEND";
    sandbox.write("two.amber", script.replace("PASSTHROUGH", vertex));
    let ran = sandbox
        .run("fuzz two.amber --json --compiler {}", &[&faulty_compiler("abort-on-fragment")]);
    let folder = PathBuf::from(ran.ends_with(1).json()["report_folders"][0].as_str().unwrap());
    assert!(sandbox.text(folder.join("variant.spvasm")).contains("OpEntryPoint Fragment"));
}

#[cfg(unix)]
#[test]
fn the_bare_target_none_validates_every_variant() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    let shader = ours("tests/data/corner.wgsl");
    sandbox.run("convert {} -o reference.spv", &[&shader]).ends_with(0);
    let size = sandbox.read("reference.spv").len();
    let validator = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] || [ $(wc -c) -le {size} ] || \
        {{ echo 'error: line 1: too long' >&2; exit 1; }}"
    );
    sandbox.write("strict", validator);
    std::fs::set_permissions(sandbox.path("strict"), PermissionsExt::from_mode(0o755)).unwrap();
    sandbox.write("isoshade.toml", "tools.spirv_val = './strict'");
    let line = "fuzz {} -t none --tests 8 --seed 1 --only dead-block --json";
    assert_eq!(sandbox.run(line, &[&shader]).json()["self_check_failures"], 8);
}
