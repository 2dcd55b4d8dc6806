//! What the judge allows, on scenes whose answer follows from the specifications.

use super::{
    allowed, assert_spans, compute, exactly, fragment, judged, only_if, pixels, redrawn, refusal,
    share, wgsl,
};
use crate::Allowed::{Exact, Unconstrained, Undefined};
use crate::{Allowed, Blocks, Options, Refusal, Relation, compare, judge};
use isoshade_scene::{Channel, Format, ResourceId, Scene, ShaderId};
use isoshade_spirv::Op;

/// Instructions after which the judge cannot tell `%condition` where `%id` is not 0.
const TOO_CLOSE: &str =
    "%f = OpConvertUToF %f32 %id  %g = OpFMul %f32 %f %41f  %h = OpFDiv %f32 %g %41f
                         %condition = OpFOrdLessThan %bool %h %f\n";

/// What is allowed of the float `%r` that `text` computes.
fn float(text: &str) -> Allowed {
    pixels(&fragment(1, &format!("{text}  OpStore %colour %r")))[0]
}

/// What is allowed of the integer `%r` that `text` computes.
fn word(text: &str) -> Allowed {
    allowed(&compute(1, 1, &format!("{text}  OpStore %mine %r")))[0]
}

#[test]
fn a_float_is_exact_only_if_every_ordering_is() {
    assert_eq!(float("%a = OpFMul %f32 %x %41f  %r = OpFSub %f32 %a %8f"), exactly(12.5));
    assert_spans(float("%a = OpFAdd %f32 %1f %big  %r = OpFSub %f32 %a %big"), 0.0, 1.0);
    let cancelled = "%a = OpFSub %f32 %big %big  %r = OpFAdd %f32 %a %x";
    assert_spans(float(cancelled), 0.0, 1.0);
    assert_eq!(float(&format!("OpDecorate %a NoContraction --- {cancelled}")), exactly(0.5));
    assert_spans(float("%r = OpFDiv %f32 %8f %8f"), 1.0 - 2e-7, 1.0 + 2e-7);
}

#[test]
fn a_sum_can_be_regrouped_through_memory() {
    let scene = wgsl(
        "@group(0) @binding(0) var<storage, read_write> v: array<f32, 2>;
         @compute @workgroup_size(1) fn main(@builtin(local_invocation_index) i: u32) {
             v[1] = (f32(i) + 16777216.0) - 16777216.0;
             v[0] = v[1] + 0.5;
         }",
    );
    assert_spans(allowed(&scene)[0], 0.0, 0.5);
}

#[test]
fn relaxed_precision_allows_sixteen_bits() {
    let relaxed = |text: &str| format!("OpDecorate %r RelaxedPrecision --- {text}");
    assert_eq!(float(&relaxed("%r = OpFMul %f32 %x %41f")), exactly(20.5));
    assert_spans(
        float(&relaxed("%a = OpFMul %f32 %41f %41f  %r = OpFAdd %f32 %a %x")),
        1681.0,
        1682.0,
    );
    assert_eq!(word(&relaxed("%r = OpIMul %u32 %64u %64u")), Exact(4096));
    assert_eq!(
        word(&relaxed("%a = OpIMul %u32 %64u %64u  %r = OpIMul %u32 %a %64u")),
        Unconstrained
    );
}

#[test]
fn undefined_values_spread_and_are_harmless_until_seen() {
    assert_eq!(word("%r = OpIMul %u32 %undefined %0u"), Undefined);
    assert_eq!(word("%r = OpISub %u32 %undefined %undefined"), Undefined);
    assert_eq!(word("%n = OpFNegate %f32 %1f  %r = OpConvertFToU %u32 %n"), Undefined);
    assert_eq!(
        word(
            "%s = OpVectorShuffle %uvec2 %pair %pair 0xffffffff 3  %r = OpCompositeExtract %u32 %s 1"
        ),
        Exact(2)
    );
    assert_eq!(
        word(
            "%s = OpVectorShuffle %uvec2 %pair %pair 0xffffffff 3  %r = OpCompositeExtract %u32 %s 0"
        ),
        Undefined
    );
    let phi = format!(
        "%condition = OpIEqual %bool %id %0u  {}  %r = OpPhi %u32 %3u %then %undefined %entry  OpStore %mine %r",
        only_if("")
    );
    assert_eq!(allowed(&compute(1, 2, &phi))[..2], [Exact(3), Undefined]);
    assert_eq!(pixels(&fragment(1, ""))[0], Undefined);
}

#[test]
fn a_branch_too_close_to_call_loses_only_what_it_decides() {
    let text = format!(
        "%p = OpAccessChain %to_own %own %0u  OpStore %p %4u  {TOO_CLOSE} {}
         %v = OpLoad %u32 %p  OpStore %mine %v
         %next = OpIAdd %u32 %id %2u  %q = OpAccessChain %to_word %buffer %0u %next  OpStore %q %next",
        only_if("OpStore %p %3u")
    );
    let scene = compute(1, 2, &text);
    assert_eq!(allowed(&scene)[..5], [Exact(4), Unconstrained, Exact(2), Exact(3), Exact(0)]);
    assert_eq!(judged(&scene).blocks(), Blocks { executed: 2, undecided: 1, total: 3 });
    let store = compute(1, 2, &format!("{TOO_CLOSE} {}", only_if("OpStore %first %id")));
    assert_eq!(allowed(&store)[..2], [Unconstrained, Exact(0)]);
    let barrier =
        compute(1, 2, &format!("{TOO_CLOSE} {}", only_if("OpControlBarrier %2u %2u %0u")));
    assert!(matches!(refusal(&barrier), Some(Refusal::Unsupported(_))));
}

#[test]
fn lanes_meet_again_after_fall_through_and_early_exits() {
    // for (i = 0; i < id; i++) { switch (i) { case 0: s += 1; case 1: s += 2; break;
    //                                         case 2: continue; default: leave the loop } s += 32; }
    let text = "OpBranch %head
        %head = OpLabel  %i = OpPhi %u32 %0u %entry %i2 %next  %s = OpPhi %u32 %0u %entry %s5 %next
        %more = OpULessThan %bool %i %id  OpLoopMerge %done %next None  OpBranchConditional %more %body %done
        %body = OpLabel  OpSelectionMerge %merge None  OpSwitch %i %leave 0 %zero 1 %one 2 %two
        %zero = OpLabel  %s1 = OpIAdd %u32 %s %1u  OpBranch %one
        %one = OpLabel  %s2 = OpPhi %u32 %s %body %s1 %zero  %s3 = OpIAdd %u32 %s2 %2u  OpBranch %merge
        %two = OpLabel  OpBranch %next
        %leave = OpLabel  OpBranch %done
        %orphan = OpLabel  OpBranch %merge
        %merge = OpLabel  %s4 = OpIAdd %u32 %s3 %32u  OpBranch %next
        %next = OpLabel  %s5 = OpPhi %u32 %s4 %merge %s %two  %i2 = OpIAdd %u32 %i %1u  OpBranch %head
        %done = OpLabel  OpControlBarrier %2u %2u %0u  OpStore %mine %s";
    let scene = compute(1, 6, text);
    assert_eq!(allowed(&scene)[..6], [0, 35, 69, 69, 69, 69].map(Exact));
    assert_eq!(judged(&scene).max_loop_iterations(), 3);
}

#[test]
fn phis_take_their_values_at_once() {
    let text = "OpBranch %head
        %head = OpLabel  %a = OpPhi %u32 %1u %entry %b %head  %b = OpPhi %u32 %2u %entry %a %head
        %i = OpPhi %u32 %0u %entry %j %head  %j = OpIAdd %u32 %i %1u  %more = OpULessThan %bool %i %id
        OpLoopMerge %done %head None  OpBranchConditional %more %head %done
        %done = OpLabel  OpStore %mine %a";
    assert_eq!(allowed(&compute(1, 4, text))[..4], [1, 2, 1, 2].map(Exact));
}

#[test]
fn a_contended_atomic_returns_anything_but_may_leave_one_value() {
    let run = |size, atomics: &str| {
        let text = format!(
            "{atomics}  %at = OpIAdd %u32 %id %1u  %p = OpAccessChain %to_word %buffer %0u %at  OpStore %p %old"
        );
        allowed(&compute(1, size, &text))[..2].to_vec()
    };
    let add = "%old = OpAtomicIAdd %u32 %first %1u %0u %2u";
    assert_eq!(run(1, add), [Exact(2), Exact(0)]);
    assert_eq!(run(100, add), [Exact(200), Unconstrained]);
    assert_eq!(
        run(2, &format!("{add}  %other = OpAtomicUMax %u32 %first %1u %0u %3u")),
        [Unconstrained; 2]
    );
    assert_eq!(run(2, "%old = OpAtomicExchange %u32 %first %1u %0u %id"), [Unconstrained; 2]);
    let after_barrier =
        "%mid = OpAtomicIAdd %u32 %first %1u %0u %2u  OpControlBarrier %2u %2u %buffer_order
                         %old = OpAtomicLoad %u32 %first %1u %0u";
    assert_eq!(run(100, after_barrier), [Exact(200); 2]);
}

#[test]
fn a_fragment_may_run_twice() {
    let first = |side, text| allowed(&fragment(side, text))[0];
    assert_eq!(first(1, "%old = OpAtomicIAdd %u32 %first %1u %0u %2u"), Unconstrained);
    assert_eq!(first(4, "%old = OpAtomicUMax %u32 %first %1u %0u %2u"), Exact(2));
    assert_eq!(
        first(4, "%old = OpAtomicCompareExchange %u32 %first %1u %0u %0u %3u %0u"),
        Exact(3)
    );
    assert_eq!(
        first(1, "%v = OpLoad %u32 %first  %w = OpIAdd %u32 %v %1u  OpStore %first %w"),
        Unconstrained
    );
    assert_eq!(
        first(
            1,
            "OpStore %first %1u  %v = OpLoad %u32 %first  %w = OpIAdd %u32 %v %1u  OpStore %first %w"
        ),
        Exact(2)
    );
}

#[test]
fn a_demoted_fragment_writes_nothing_but_helps() {
    let text = format!(
        "%condition = OpFOrdLessThan %bool %x %1f  {}  %square = OpFMul %f32 %x %x  %d = OpDPdx %f32 %square
         OpStore %colour %d",
        only_if("OpDemoteToHelperInvocation  OpStore %first %1u")
    );
    let scene = fragment(4, &text);
    assert_eq!(pixels(&scene)[..4], [0.0, 2.0, 6.0, 6.0].map(exactly));
    assert_eq!(allowed(&scene)[0], Exact(0));
}

#[test]
fn an_implicit_level_is_undefined_in_non_uniform_control_flow() {
    let sample = "%at = OpCompositeConstruct %vec2 %x %x  %texel = OpImageSampleImplicitLod %vec4 %texture %at
                  %red = OpCompositeExtract %f32 %texel 0  OpStore %colour %red";
    let first = |limit: &str| {
        pixels(&fragment(
            16,
            &format!("%condition = OpFOrdLessThan %bool %x {limit}  {}", only_if(sample)),
        ))[0]
    };
    assert_eq!(first("%41f"), exactly(1.0));
    assert_eq!(first("%8f"), Undefined);
}

#[test]
fn one_wrong_bit_of_an_integer_is_a_violation() {
    let image = wgsl(
        "@fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4u { return vec4u(p.xyxy) * 0x9e3779b9u; }",
    );
    for scene in [
        redrawn(image, 4, Format::new(Channel::Uint(32), 4)),
        compute(1, 9, "%v = OpIMul %u32 %id %most  OpStore %mine %v"),
    ] {
        let judgement = judged(&scene);
        let right = judgement.witness();
        assert_eq!(judgement.check(&right), None);
        let (&id, bytes) = right.first_key_value().unwrap();
        for bit in 0..bytes.len() * 8 {
            let mut wrong = right.clone();
            wrong.get_mut(&id).unwrap()[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(judgement.check(&wrong).unwrap().offsets, [bit / 32 * 4]);
        }
    }
}

#[test]
fn a_violation_names_the_pixel_and_both_colours() {
    let solid = |colour: &str| {
        judged(&redrawn(
            wgsl(&format!(
                "@fragment fn main() -> @location(0) vec4f {{ return vec4f({colour}); }}"
            )),
            2,
            Format::BGRA8,
        ))
    };
    let violation = solid("1, 0.5, 0, 1").check(&solid("0, 0.5, 1, 1").witness()).unwrap();
    assert_eq!(
        violation.to_string(),
        "`image` at (0, 0): expected (255, 127 to 128, 0, 255), got (0, 128, 255, 255); 8 components are wrong"
    );
}

/// How many of an 8-bit image's pixels have components that all have a range of at most two levels.
fn sharp_pixels(scene: &Scene) -> usize {
    let all: Vec<_> = judged(scene).components(scene.outputs()[0]).collect();
    let is_sharp = |&(_, channel, allowed): &(usize, Channel, Allowed)| {
        allowed.bounds(channel).is_some_and(|(lo, hi)| hi - lo <= 2.0)
    };
    all.chunks(4).filter(|pixel| pixel.iter().all(is_sharp)).count()
}

#[test]
fn float_images_are_constrained_to_two_levels() {
    let mut sharp = Vec::new();
    for source in [
        include_str!("../../../../benches/judge/mandelbrot.wgsl"),
        include_str!("../../../../benches/judge/lighting.wgsl"),
    ] {
        // The second scale is not a power of two, so that no coordinate is exact.
        for (side, source) in [
            (256, source.to_owned()),
            (100, source.replace("/ 256.0", "/ 100.0").replace("/ 128.0", "/ 50.0")),
        ] {
            let scene = redrawn(wgsl(&source), side, Format::RGBA8);
            sharp.push(sharp_pixels(&scene));
            if let Some(outputs) = super::on_driver(&scene) {
                assert_eq!(judged(&scene).check(&outputs), None);
            }
        }
    }
    assert_eq!(sharp, [60_335, 9_209, 65_531, 9_999], "of 256 × 256 and 100 × 100 pixels in turn");
}

#[test]
fn the_diagonal_of_a_rectangle_is_drawn_once() {
    let scene = fragment(16, "OpStore %colour %x");
    assert_eq!(share(&judged(&scene)), 1.0);
    assert!(
        pixels(&scene)
            .chunks(16)
            .all(|row| row.iter().copied().eq((0..16u8).map(|x| exactly(f32::from(x) + 0.5))))
    );
}

#[test]
fn judgements_are_compared_by_what_they_allow() {
    let of = |text: &str| judged(&compute(1, 2, &format!("{text}  OpStore %mine %r")));
    let (id, undefined) =
        (of("%r = OpCopyObject %u32 %id"), of("%r = OpCopyObject %u32 %undefined"));
    let unknown = of(&format!("{TOO_CLOSE}  %r = OpSelect %u32 %condition %2u %id"));
    assert_eq!(compare(&id, &of("%r = OpIAdd %u32 %id %0u")), Relation::Within);
    assert_eq!(compare(&id, &unknown), Relation::Wider);
    assert_eq!(compare(&unknown, &id), Relation::Within);
    assert_eq!(compare(&undefined, &id), Relation::Within);
    let Relation::Broken(violation) = compare(&id, &undefined) else { panic!("it blames nobody") };
    assert_eq!((violation.resource, &violation.found[..]), (ResourceId(0), &[Undefined][..]));
    let Relation::Broken(violation) = compare(&id, &of("%r = OpIAdd %u32 %id %id")) else {
        panic!("it blames nobody")
    };
    assert_eq!(violation.to_string(), "`words` at byte 4: expected 1, got 2");
}

/// Whether the block that `text` runs under `%condition` is dead, and the bits of its `OpISub`.
fn facts(scene: &Scene, shader: usize) -> (bool, Option<Vec<u64>>) {
    let options = Options { profile: Some(ShaderId(shader)), ..Options::default() };
    let (judgement, module) =
        (judge(scene, &options).unwrap(), scene.shaders[shader].binary.decode().unwrap());
    let profile = judgement.profile().unwrap();
    let then = module.all(Op::Label).nth(1).unwrap().id.unwrap();
    let difference = module.all(Op::ISub).next().unwrap().id.unwrap();
    (profile.dead_blocks.contains(&then), profile.constants.get(&difference).cloned())
}

#[test]
fn the_profile_holds_only_what_is_certain() {
    let of = |condition: &str, other: &str| {
        facts(
            &compute(
                1,
                70,
                &format!("{condition}  {}", only_if(&format!("%d = OpISub %u32 %id {other}"))),
            ),
            0,
        )
    };
    assert_eq!(of("%condition = OpIEqual %bool %id %most", "%id"), (true, None));
    assert_eq!(of("%condition = OpIEqual %bool %id %64u", "%1u"), (false, Some(vec![63])));
    assert_eq!(of("%condition = OpULessThan %bool %id %most", "%1u"), (false, None));
    assert_eq!(of("%condition = OpIEqual %bool %id %64u", "%undefined"), (false, None));
    assert_eq!(of(TOO_CLOSE, "%id"), (false, None));
    // Only a helper invocation lies to the right of a single pixel.
    let helper = format!(
        "%condition = OpFOrdGreaterThan %bool %x %1f  {}",
        only_if("%d = OpISub %u32 %3u %1u")
    );
    assert_eq!(facts(&fragment(1, &helper), 1), (false, Some(vec![2])));
}

#[test]
fn an_endless_loop_runs_out_of_fuel() {
    let text = "OpBranch %head  %head = OpLabel  OpLoopMerge %done %head None  OpBranch %head  %done = OpLabel";
    let options = Options { fuel: 1000, ..Options::default() };
    assert_eq!(judge(&compute(1, 1, text), &options).err(), Some(Refusal::OutOfFuel));
    assert_eq!(refusal(&compute(u32::MAX - 1, 64, "")), Some(Refusal::OutOfFuel));
}

#[test]
fn what_is_not_modelled_is_named() {
    let scene = compute(1, 1, "%r = OpReadClockKHR %uvec2 %3u");
    assert_eq!(refusal(&scene), Some(Refusal::Unsupported("OpReadClockKHR".into())));
}
