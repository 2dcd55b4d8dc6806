//! The limits on time and memory, many commands, and variants that never end.

use std::time::Duration;

use super::{allowed, compute, compute_script, fragment};
use crate::Allowed::{Exact, Unconstrained};
use crate::{Case, Options, Refusal, judge};
use isoshade_scene::{Scene, ShaderId, amber};
use isoshade_tools::Limits;

fn refusal_under(limits: Limits, scene: &Scene) -> Option<String> {
    let options = Options {
        fuel: u64::MAX,
        scene_fuel: u64::MAX,
        limits: Some(limits),
        ..Options::default()
    };
    judge(scene, &options).err().map(|refusal| {
        assert!(matches!(refusal, Refusal::OverLimit(_)), "{refusal}");
        refusal.to_string()
    })
}

/// A [`compute`] scene whose buffer has `words` words, and whose dispatch is made `times` times.
fn repeated(words: usize, times: usize, [groups, size]: [u32; 2], text: &str) -> Scene {
    let mut scene = compute(groups, size, text);
    scene.resources[0].data = vec![0; 4 * words];
    scene.commands = scene.commands.repeat(times);
    scene
}

/// A loop of `rounds` rounds that takes much fuel and little time: its body has many ways out.
fn costly_loop(rounds: u32) -> Scene {
    let cases: String = (0..1000).map(|at| format!(" {at} %case{at}")).collect();
    let blocks: String =
        (0..1000).map(|at| format!("%case{at} = OpLabel  OpBranch %next\n")).collect();
    let text = format!(
        "OpBranch %head  %head = OpLabel  %i = OpPhi %u32 %0u %entry %j %next
         OpLoopMerge %done %next None  OpBranch %body
         %body = OpLabel  OpSelectionMerge %next None  OpSwitch %minus_1 %next {cases}  {blocks}
         %next = OpLabel  %j = OpIAdd %u32 %i %1u  %more = OpINotEqual %bool %j %rounds
         OpBranchConditional %more %head %done  %done = OpLabel"
    );
    let constant = format!("%rounds = OpConstant %u32 {rounds}  %41f =");
    amber::read(&compute_script(1, 1, &text).replace("%41f =", &constant)).unwrap()
}

#[test]
fn work_that_has_no_end_runs_out_of_time() {
    let limits = Limits { time: Duration::from_millis(20), ..Limits::default() };
    let endless = "OpBranch %head  %head = OpLabel  OpLoopMerge %done %head None  OpBranch %head  %done = OpLabel";
    let mut draws = fragment(1024, "OpStore %colour %1f");
    draws.commands = draws.commands.repeat(1 << 18);
    for scene in [compute(1, 1, endless), repeated(1 << 16, 1 << 18, [1024, 64], ""), draws] {
        assert_eq!(
            refusal_under(limits, &scene).unwrap(),
            "the judge needs more than the limit of 20ms of processor time; `--timeout` raises it"
        );
    }
}

#[test]
fn resources_and_their_records_count_towards_the_memory() {
    let limits = Limits { time: Duration::MAX, memory: 8 << 20 };
    let store = "OpStore %mine %id";
    assert_eq!(refusal_under(limits, &repeated(1 << 18, 1, [1, 64], store)), None);
    for scene in [
        repeated(1 << 20, 1, [1, 64], store),
        repeated(1 << 18, 1, [1 << 12, 64], store),
        fragment(1024, ""),
    ] {
        assert_eq!(
            refusal_under(limits, &scene).unwrap(),
            "the judge needs more than the limit of 8 MiB of memory; `--memory` raises it"
        );
    }
}

#[test]
fn a_dispatch_costs_what_it_touches() {
    let count = "%v = OpLoad %u32 %mine  %w = OpIAdd %u32 %v %1u  OpStore %mine %w";
    let scene = repeated(1 << 20, 1000, [1, 1], count);
    let judgement = judge(&scene, &Options { scene_fuel: 1 << 21, ..Options::default() }).unwrap();
    assert_eq!(judgement.components(scene.outputs()[0]).next().unwrap().2, Exact(1000));
}

#[test]
fn a_dispatch_that_is_run_again_starts_from_the_same_memory() {
    let text = "%v = OpLoad %u32 %mine  %w = OpIAdd %u32 %v %1u  OpStore %mine %w
         %p = OpAccessChain %to_word %buffer %0u %last  %old = OpAtomicExchange %u32 %p %1u %0u %id";
    let script = compute_script(15, 64, text)
        .replace("%41f =", "%last = OpConstant %u32 960  %41f =")
        .replace("SIZE 256", "SIZE 961");
    let words = allowed(&amber::read(&script).unwrap());
    assert_eq!((&words[..960], words[960]), (&[Exact(1); 960][..], Unconstrained));
}

#[test]
fn a_pipeline_sees_what_a_copy_has_changed() {
    let mut scene = super::wgsl(
        "@group(0) @binding(0) var<storage, read_write> next: vec4u;
         @group(0) @binding(1) var<uniform> last: vec4u;
         @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
             if all(id == vec3u()) { next = last + 1; }
         }",
    );
    scene.resources.iter_mut().for_each(|resource| resource.data.fill(0));
    let [from, to] = [0, 1].map(isoshade_scene::ResourceId);
    scene.commands.push(isoshade_scene::Command::Copy { from, to });
    scene.commands = scene.commands.repeat(3);
    assert_eq!(allowed(&scene)[0], Exact(3));
}

#[test]
fn a_variant_that_never_ends_is_not_equivalent() {
    let variant = |reference, rounds| {
        let shader = costly_loop(rounds).shaders.remove(0);
        Case::new(costly_loop(reference))
            .variant(ShaderId(0), shader)
            .map(|case| case.standard.err())
    };
    assert_eq!(variant(1, 0).unwrap_err().0, "the variant never ends, though its reference does");
    // The first is only slow, and the reference of the second leaves no margin.
    assert_eq!(variant(1, 10_000).unwrap(), Some(Refusal::OutOfFuel));
    assert_eq!(variant(1000, 0).unwrap(), Some(Refusal::OutOfFuel));
}
