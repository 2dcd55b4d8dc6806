//! What the judge allows and refuses, as `check`, `compare` and `run` show it.

use serde_json::Value;

use crate::harness::{Sandbox, has_tools, ours};

fn checked(case: &str) -> Value {
    Sandbox::new().run("check --json {}", &[&ours("tests/cases/verdicts").join(case)]).json()
}

/// The verdict on the second of two cases, held against the first.
fn compared(cases: [&str; 2]) -> Value {
    let [a, b] = cases.map(|case| ours("tests/cases/verdicts").join(case));
    Sandbox::new().run("compare --json -t interp {} {}", &[&a, &b]).json()["verdict"].clone()
}

#[test]
fn a_barrier_does_not_order_what_is_out_of_scope_or_not_coherent() {
    if !has_tools() {
        return;
    }
    for case in ["race-not-coherent.comp", "race-narrow-scope.comp"] {
        assert_eq!(checked(case)["reason"], "undefined behaviour: a data race", "{case}");
    }
}

#[test]
fn wgsl_that_hands_over_through_a_buffer_has_no_race() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.wgsl",
        "@group(0) @binding(0) var<storage, read_write> words: array<u32, 4>;
         @compute @workgroup_size(2)
         fn main(@builtin(global_invocation_id) id: vec3u) {
             if id.x < 2 { words[id.x] = id.x; }
             storageBarrier();
             if id.x < 2 { words[2 + id.x] = words[1 - id.x]; }
         }",
    );
    let line = sandbox.run("check --json a.wgsl", &[]).json();
    assert_eq!(line["components"]["constrained"], 4, "{line}");
}

#[test]
fn a_signed_output_to_an_unsigned_attachment_is_undefined() {
    if !has_tools() {
        return;
    }
    let components = &checked("attachment-sign.amber")["components"];
    assert_eq!((&components["written"], &components["constrained"]), (&4.into(), &0.into()));
}

#[test]
fn a_relaxed_input_may_be_interpolated_in_sixteen_bits() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let script = std::fs::read_to_string(ours("tests/cases/verdicts/mediump-input.amber")).unwrap();
    sandbox.write("relaxed.amber", &script);
    sandbox.write("full.amber", script.replace("mediump", "highp"));
    // Halves are a sixteenth apart at the vertices, and so may be this far off in between.
    sandbox.write(
        "moved.frag",
        "#version 450
         layout(location=0) in float u; layout(location=0) out float o;
         void main() { o = u + 0.04; }",
    );
    for (reference, verdict) in [("relaxed.amber", "pass"), ("full.amber", "mismatch")] {
        let line = sandbox.run("compare --json -t interp {} moved.frag", &[&reference]).json();
        assert_eq!(line["verdict"], verdict, "{line}");
    }
}

#[test]
fn a_bitcast_and_a_store_keep_the_bits_of_a_denormal() {
    if !has_tools() {
        return;
    }
    assert_eq!(compared(["denormal-bits.comp", "denormal-bits-wrong.comp"]), "mismatch");
    assert_eq!(compared(["denormal-bits.comp"; 2]), "pass");
}

#[test]
fn a_remainder_may_be_regrouped() {
    if !has_tools() {
        return;
    }
    assert_eq!(compared(["mod.comp", "mod-distributed.comp"]), "pass");
}
