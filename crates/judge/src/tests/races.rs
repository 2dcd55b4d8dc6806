//! What a barrier or an atomic orders, by scope, coherence and memory model.

use super::{compute, compute_script, only_if, refusal, wgsl};
use crate::{Cause, Refusal};
use isoshade_scene::{Scene, amber};

#[track_caller]
fn races(scene: &Scene) -> bool {
    match refusal(scene) {
        None => false,
        Some(Refusal::Undefined(how)) if how.cause == Cause::DataRace => true,
        Some(other) => panic!("{other}"),
    }
}

/// A script in which one of two invocations runs `first`, both pass `barrier`, and both run `then`.
fn hand_over(first: &str, barrier: &str, then: &str) -> String {
    let first = only_if(first);
    compute_script(
        1,
        2,
        &format!("%condition = OpIEqual %bool %id %1u  {first}  {barrier}  {then}"),
    )
}

fn without_coherent(script: &str, instead: &str) -> Scene {
    amber::read(&script.replace("OpDecorate %buffer Coherent", instead)).unwrap()
}

const STORE: &str = "OpStore %first %id";
const LOAD: &str = "%seen = OpLoad %u32 %first";
const BARRIER: &str = "OpControlBarrier %2u %2u %buffer_order";

#[test]
fn a_barrier_orders_only_within_its_memory_scope() {
    for (scope, is_race) in [("%1u", false), ("%2u", false), ("%3u", true), ("%4u", true)] {
        let alone = format!("OpControlBarrier %2u {scope} %buffer_order");
        let fenced = format!("OpMemoryBarrier {scope} %buffer_order  OpControlBarrier %2u %2u %0u");
        for barrier in [alone, fenced] {
            let scene = amber::read(&hand_over(STORE, &barrier, LOAD)).unwrap();
            assert_eq!(races(&scene), is_race, "{barrier}");
        }
    }
}

#[test]
fn a_barrier_orders_only_coherent_memory() {
    let add = "%old = OpAtomicIAdd %u32 %first %1u %0u %1u";
    for (first, then) in [(STORE, LOAD), (LOAD, "OpStore %mine %id"), (STORE, add), (add, LOAD)] {
        let script = hand_over(first, BARRIER, then);
        assert!(races(&without_coherent(&script, "")), "{first}, {then}");
        for decoration in ["OpMemberDecorate %block 0 Coherent", "OpDecorate %buffer Volatile"] {
            assert!(!races(&without_coherent(&script, decoration)), "{first}, {then}");
        }
    }
    let own = hand_over("OpStore %mine %id", BARRIER, "%seen = OpLoad %u32 %mine");
    let atomics = hand_over(add, BARRIER, "%seen = OpAtomicLoad %u32 %first %1u %0u");
    assert!(!races(&without_coherent(&own, "")) && !races(&without_coherent(&atomics, "")));
}

#[test]
fn the_vulkan_memory_model_orders_only_what_is_not_private() {
    let (plain, making) = ("0x148", "0x6148");
    let (available, visible) =
        ("MakePointerAvailable|NonPrivatePointer %2u", "MakePointerVisible|NonPrivatePointer %2u");
    for (write, semantics, read, is_race) in [
        (available, plain, visible, false),
        ("NonPrivatePointer", making, "NonPrivatePointer", false),
        ("NonPrivatePointer", plain, visible, true),
        (available, plain, "NonPrivatePointer", true),
        ("MakePointerAvailable|NonPrivatePointer %3u", plain, visible, true),
        ("", making, visible, true),
        (available, making, "", true),
    ] {
        for place in ["%first", "%shared"] {
            let store = format!("OpStore {place} %id {write}");
            let load = format!("%seen = OpLoad %u32 {place} {read}");
            let script = hand_over(&store, BARRIER, &load)
                .replace("GLSL450", "Vulkan")
                .replace("%u32 0x48", &format!("%u32 {semantics}"));
            assert_eq!(
                races(&without_coherent(&script, "")),
                is_race,
                "{store}, {semantics}, {load}"
            );
        }
    }
}

#[test]
fn atomics_race_outside_their_scope() {
    for (scope, groups, size, is_race) in [
        ("%1u", 2, 2, false),
        ("%2u", 1, 2, false),
        ("%2u", 2, 1, true),
        ("%3u", 1, 2, true),
        ("%4u", 1, 1, false),
    ] {
        let text = format!("%old = OpAtomicIAdd %u32 %first {scope} %0u %1u");
        assert_eq!(races(&compute(groups, size, &text)), is_race, "{scope}, {groups} of {size}");
    }
}

#[test]
fn wgsl_hands_over_through_buffers_and_textures() {
    let scene = |buffers: &str, textures: &str| {
        wgsl(&format!(
            "@group(0) @binding(0) var<storage, read_write> words: array<u32, 4>;
             @group(0) @binding(1) var texels: texture_storage_2d<r32uint, read_write>;
             @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32, @builtin(workgroup_id) group: vec3u) {{
                 if any(group != vec3u()) {{ return; }}
                 words[i] = i;  {buffers}();
                 textureStore(texels, vec2u(i, 0), vec4u(words[1 - i]));  {textures}();
                 words[2 + i] = textureLoad(texels, vec2u(1 - i, 0)).x;
             }}"
        ))
    };
    assert!(!races(&scene("storageBarrier", "textureBarrier")));
    assert!(races(&scene("workgroupBarrier", "textureBarrier")));
    assert!(races(&scene("storageBarrier", "storageBarrier")));
}
