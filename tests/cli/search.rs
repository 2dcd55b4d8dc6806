//! The search for inputs, and how much a scene shows.

use serde_json::Value;

use crate::harness::{Sandbox, has_tools};
use isoshade_testing::shared;

/// A kernel that does nothing unless its count is a multiple of 64, and then one of three things.
const GUARDED: &str = "struct Settings { count: u32, mode: u32 }
    @group(0) @binding(0) var<uniform> settings: Settings;
    @group(0) @binding(1) var<storage, read_write> data: array<u32>;
    @compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u) {
        if id.x >= settings.count / 64u { return; }
        let at = id.x * 100u;
        switch settings.mode {
            case 20u: { if data[at] > 7u { data[at] *= 3u; } }
            case 40u: { data[at] += id.x; }
            default: { data[at] ^= 0x50u; }
        }
    }";

fn counts(line: &Value, key: &str, [part, whole]: [&str; 2]) -> (u64, u64) {
    (line[key][part].as_u64().unwrap(), line[key][whole].as_u64().unwrap())
}

#[test]
fn inputs_are_found_that_pass_a_guard_and_take_each_way() {
    let sandbox = Sandbox::new();
    sandbox.write("a.wgsl", GUARDED);
    let plain = sandbox.run("check a.wgsl --json --no-search", &[]).json();
    assert_eq!(
        (
            counts(&plain, "components", ["constrained", "written"]),
            counts(&plain, "sensitivity", ["shown", "planted"]).0 <= 2
        ),
        ((0, 0), true)
    );
    let line = sandbox.run("check a.wgsl --json", &[]).ends_with(0).json();
    let (executed, blocks) = counts(&line, "blocks", ["executed", "total"]);
    let (shown, planted) = counts(&line, "sensitivity", ["shown", "planted"]);
    assert!(10 * executed >= 9 * blocks && 4 * shown >= 3 * planted, "{line}");

    let [first, second] = ["first.amber", "second.amber"].map(|name| {
        sandbox.run("convert a.wgsl -o {}", &[&name]).ends_with(0);
        sandbox.text(name)
    });
    assert!(first == second && first.contains("RUN pipeline_set_2"), "{first}");
    assert_eq!(sandbox.run("check first.amber --json", &[]).json()["detail"], line["detail"]);
}

#[test]
fn inputs_that_are_named_stay_as_they_are_given() {
    let sandbox = Sandbox::new();
    sandbox.write("a.wgsl", GUARDED);
    sandbox.write("a.wgsl.inputs.json", r#"{ "format_version": 1, "settings.count": 3 }"#);
    assert_eq!(sandbox.run("check a.wgsl --json", &[]).json()["components"]["written"], 0);
}

#[test]
fn a_recipe_replays_on_the_scene_that_it_was_made_for() {
    let sandbox = Sandbox::new();
    sandbox.write("a.wgsl", GUARDED);
    for line in [
        "mutate a.wgsl --language spv --out made",
        "mutate a.wgsl --language spv --out made --no-search",
    ] {
        sandbox.run(line, &[]).ends_with(0);
        sandbox.run("replay a.wgsl made/0.recipe.json -o again.spv", &[]).ends_with(0);
        assert_eq!(sandbox.read("again.spv"), sandbox.read("made/0.spv"));
        std::fs::remove_dir_all(sandbox.path("made")).unwrap();
    }
}

#[test]
fn a_campaign_names_a_blind_reference_and_keeps_what_it_has_searched_for() {
    let sandbox = Sandbox::new();
    sandbox.write("own/guarded.wgsl", GUARDED);
    sandbox.write("own/blind.wgsl", "@compute @workgroup_size(1) fn main(@builtin(local_invocation_index) i: u32) { var x = i * 3u + 1u; }");
    for tests in ["4", "8"] {
        let ran = sandbox
            .run("fuzz own -t interp --language spv --seed 1 --out c --tests {}", &[&tests])
            .ends_with(0);
        assert!(
            ran.stderr.contains("blind.wgsl is blind")
                && !ran.stderr.contains("guarded.wgsl is blind"),
            "{}",
            ran.stderr
        );
    }
    assert_eq!(sandbox.path("c/searched").read_dir().unwrap().count(), 2);
}

#[test]
fn each_case_that_is_shaped_like_a_real_shader_is_judged_and_shows_its_arithmetic() {
    let Some(folder) = shared("cases/real").filter(|_| has_tools()) else { return };
    let lines = Sandbox::equipped().run("check {} --json", &[&folder]).ends_with(0).lines();
    assert_eq!(lines.len(), 11);
    for line in lines {
        let (constrained, written) = counts(&line, "components", ["constrained", "written"]);
        let (shown, planted) = counts(&line, "sensitivity", ["shown", "planted"]);
        assert!(written > 0 && 100 * constrained >= 98 * written && shown == planted, "{line}");
    }
}
