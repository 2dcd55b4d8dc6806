//! Drivers that compile pipelines, and run nothing.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::hardware::unsteady_driver;
use crate::harness::{Ran, Sandbox, faulty_compiler, is_available, ours, swiftshader};
use crate::launchers::{fuzz, only_report};

#[test]
fn a_pass_says_nothing_of_a_wrong_output() {
    let (sandbox, Some(manifest)) = (Sandbox::equipped(), swiftshader()) else { return };
    sandbox.write(
        "isoshade.toml",
        format!("[drivers.dry]\nmanifest = {}\ncompile_only = true", json!(manifest)),
    );
    let (shader, compiler) = (ours("tests/data/stripes.frag"), faulty_compiler("drop-not"));
    let line = sandbox.run("run {} -t vulkan:dry --json", &[&shader]).ends_with(0).json();
    assert_eq!((&line["verdict"], &line["outputs_checked"]), (&"pass".into(), &false.into()));
    let ran = sandbox.run("run {} -t wgpu:dry", &[&shader]).ends_with(2);
    assert!(ran.stderr.contains("the driver dry only compiles, as in `vulkan:dry`"), "{ran:?}");

    let fuzz = "fuzz {} -t cmd+interp --compiler {} --only invert-comparison --tests 2 --seed 1 --no-others --json";
    sandbox.run(&format!("{fuzz} -o wrong"), &[&shader, &compiler]).ends_with(1);
    let line = sandbox.run("verify wrong -t vulkan:dry --json", &[]).ends_with(3).json();
    assert_eq!((&line["state"], &line["outputs_checked"]), (&"untested".into(), &false.into()));

    // A baseline that cannot see an output has not shown that the bug is new.
    let summary =
        sandbox.run(&format!("{fuzz} --baseline vulkan:dry"), &[&shader, &compiler]).json();
    assert_eq!((&summary["reports"], &summary["on_baseline"]), (&0.into(), &2.into()));
}

#[test]
fn a_validation_that_fails_and_goes_on_is_a_crash() {
    let sandbox = Sandbox::equipped();
    let Some(variables) = unsteady_driver(&sandbox, "complain") else { return };
    sandbox.write(
        "isoshade.toml",
        "[drivers.dry]\nmanifest = 'icd.json'\ncompile_only = true\nlauncher = 'env'",
    );
    let (signature, module) =
        only_report(&sandbox, fuzz(&sandbox, "vulkan:dry", "--tests 12").envs(variables));
    assert!(signature.as_str().unwrap().contains("Operand must be a VGPR"), "{signature}");
    assert!(module.contains("OpInBoundsAccessChain"));
}

#[test]
fn the_shim_poses_as_the_chip_that_is_asked_for() {
    if !is_available("turnip") {
        return;
    }
    let listed = Sandbox::equipped().run("targets --json", &[]).lines();
    for (name, chip) in [("radv:navi21", "NAVI21"), ("turnip", "740")] {
        let line = listed.iter().find(|it| it["name"] == name).unwrap();
        assert!(line["detail"].as_str().unwrap().contains(chip), "{line}");
    }
}

#[test]
fn each_chip_that_the_manual_names_compiles() {
    let chips = [
        "radv:polaris10",
        "radv:vega10",
        "radv:navi10",
        "radv:gfx1100",
        "radv:gfx1201",
        "nvk:162",
        "nvk:1b2",
        "turnip:660",
        "turnip:750",
    ];
    let (sandbox, manual) =
        (Sandbox::equipped(), std::fs::read_to_string(ours("docs/machines.md")).unwrap());
    if !is_available("nvk") {
        return;
    }
    let mut command = sandbox.command("run {} --json", &[&ours("tests/data/corner.wgsl")]);
    let lines =
        Ran::of(command.args(chips.map(|it| format!("--target={it}")))).ends_with(0).lines();
    assert_eq!(Vec::from_iter(lines.iter().map(|it| &it["verdict"])), ["pass"; 9]);
    assert!(
        chips.iter().all(|it| manual.contains(&format!("`{}`", it.split_once(':').unwrap().1)))
    );
}
