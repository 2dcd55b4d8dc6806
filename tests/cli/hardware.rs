//! Campaigns on a driver that poses as hardware, and loses its device, hangs or dies.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::harness::{Ran, Sandbox, build_as, has_tools, ours, swiftshader};

static LIBRARY: LazyLock<PathBuf> =
    LazyLock::new(|| build_as("unsteady_driver", "libunsteady.so", &["--crate-type=cdylib"]));

/// Writes the manifest `icd.json`, and gives the variables with which that driver has `fault`.
pub fn unsteady_driver(sandbox: &Sandbox, fault: &str) -> Option<[(&'static str, String); 3]> {
    let manifest = PathBuf::from(swiftshader().filter(|_| has_tools())?);
    let driver = json!({ "library_path": *LIBRARY, "api_version": "1.3.0" });
    sandbox.write("icd.json", json!({ "file_format_version": "1.0.0", "ICD": driver }).to_string());
    Some([
        ("UNSTEADY_DRIVER", manifest.with_file_name("libvk_swiftshader.so").display().to_string()),
        ("UNSTEADY_FAULT", fault.to_owned()),
        ("UNSTEADY_LOG", sandbox.path("log").display().to_string()),
    ])
}

fn fuzz(sandbox: &Sandbox, fault: &str, options: &str) -> Option<Command> {
    let line = format!(
        "fuzz {{}} -t vulkan:icd.json --only access-chain --transformations 1 --seed 1 --tests 12 \
         --no-others --json {options}"
    );
    let mut command = sandbox.command(&line, &[&ours("tests/data/stripes.frag")]);
    command.envs(unsteady_driver(sandbox, fault)?);
    Some(command)
}

#[test]
fn a_lost_device_is_waited_for_and_gets_one_report() {
    let sandbox = Sandbox::new();
    let Some(mut command) = fuzz(&sandbox, "lose", "--jobs 2") else { return };
    let summary = Ran::of(&mut command).ends_with(1).json();
    assert_eq!((&summary["tests"], &summary["reports"]), (&12.into(), &1.into()), "{summary}");
    let folder = Path::new(summary["report_folders"][0].as_str().unwrap());
    assert!(folder.to_string_lossy().contains("device-lost-vulkan"), "{summary}");
    assert!(sandbox.text(folder.join("minimal.spvasm")).contains("OpInBoundsAccessChain"));
    // Besides the tests, one run confirms it and one more is under the validation layer.
    assert!(sandbox.text("log").lines().count() <= 12 + 2);
    assert_eq!(sandbox.path("isoshade-out/in-flight").read_dir().unwrap().count(), 0);
}

#[test]
fn a_pipeline_that_cannot_be_made_is_no_lost_device() {
    let sandbox = Sandbox::new();
    let Some(mut command) = fuzz(&sandbox, "refuse", "--jobs 1 --max-resets 1") else { return };
    let summary = Ran::of(&mut command).ends_with(1).json();
    let report = sandbox.report(summary["report_folders"][0].as_str().unwrap());
    assert_eq!((&summary["tests"], &report["verdict"]), (&12.into(), &"rejected".into()));
}

#[test]
fn resets_are_capped_and_a_device_that_stays_away_ends_it() {
    for (fault, options, why) in [
        ("lose", "--jobs 1 --max-resets 2", "was lost 3 times; see --max-resets"),
        ("lose-for-good", "--jobs 1 --timeout 1s", "was lost, and has not come back"),
    ] {
        let sandbox = Sandbox::new();
        let Some(mut command) = fuzz(&sandbox, fault, options) else { return };
        let ran = Ran::of(&mut command).ends_with(3);
        assert!(ran.stderr.contains(why), "{ran:?}");
    }
}

#[test]
fn a_test_in_flight_at_a_reboot_is_a_suspect_and_is_not_run_again() {
    let sandbox = Sandbox::new();
    let Some(mut command) = fuzz(&sandbox, "hang", "--jobs 1 --timeout 1h") else { return };
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !sandbox.path("log").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    for flight in sandbox.path("isoshade-out/in-flight").read_dir().unwrap() {
        let file = File::options().write(true).open(flight.unwrap().path()).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }

    let summary = Ran::of(&mut fuzz(&sandbox, "segfault", "--jobs 1 --timeout 1h").unwrap())
        .ends_with(1)
        .json();
    let verdicts = summary["verdicts"]["vulkan:icd.json"].as_object().unwrap();
    let run: u64 = verdicts.values().filter_map(|it| it.as_u64()).sum();
    assert_eq!((&summary["tests"], &summary["suspects"], run), (&12.into(), &1.into(), 11));
    let suspect =
        sandbox.path("isoshade-out/suspects").read_dir().unwrap().next().unwrap().unwrap();
    assert!(sandbox.text(suspect.path().join("test.amber")).contains("OpInBoundsAccessChain"));

    // The driver has said nothing, so its stack tells the crash apart.
    let report = sandbox.report(summary["report_folders"][0].as_str().unwrap());
    assert!(report["signature"].as_str().unwrap().contains("[in lower_access_chain]"), "{report}");
    assert_eq!((&report["detail"], &report["weak"]), (&"SIGSEGV".into(), &false.into()));
}
