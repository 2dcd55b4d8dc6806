//! Each kind of undefined behaviour is caught, and a near miss is not.

use super::{compute, fragment, only_if, refusal};
use crate::{Cause, Invocation, Refusal};
use isoshade_scene::Scene;
use isoshade_spirv::Op;

/// Checks that `scene` has `cause` when its `$` is `wrong`, and runs when that is `near`.
#[track_caller]
fn check(scene: impl Fn(&str) -> Scene, text: &str, [wrong, near]: [&str; 2], cause: Cause) {
    match refusal(&scene(&text.replace('$', wrong))) {
        Some(Refusal::Undefined(undefined)) => assert_eq!(undefined.cause, cause),
        other => panic!("expected {cause}, found {other:?}"),
    }
    assert_eq!(refusal(&scene(&text.replace('$', near))), None);
}

fn alone(text: &str) -> Scene {
    compute(1, 1, text)
}

/// More invocations than run in lockstep.
fn group(text: &str) -> Scene {
    compute(1, 128, text)
}

fn square(text: &str) -> Scene {
    fragment(16, text)
}

const BARRIER: &str = "OpControlBarrier %2u %2u %workgroup_order";

#[test]
fn it_is_reported_with_its_instruction_and_invocation() {
    let scene = compute(2, 3, "%p = OpAccessChain %to_own %own %id");
    let Some(Refusal::Undefined(undefined)) = refusal(&scene) else { panic!("it is not caught") };
    assert_eq!(
        (undefined.op, undefined.invocation),
        (Op::AccessChain, Invocation::Compute([4, 0, 0]))
    );
    let module = scene.shaders[0].binary.decode().unwrap();
    assert_eq!(module.instructions[undefined.instruction].id, undefined.result);
    assert!(undefined.to_string().starts_with("index 4 is out of bounds for length 4 at %"));
}

#[test]
fn an_index_out_of_bounds() {
    let beyond = |index, length| Cause::OutOfBounds { index, length };
    let array = "%i = OpIAdd %u32 %id $  %p = OpAccessChain %to_own %own %i";
    check(alone, array, ["%4u", "%3u"], beyond(4, 4));
    check(alone, array, ["%minus_1", "%0u"], beyond(-1, 4));
    check(alone, "%c = OpVectorExtractDynamic %u32 %pair $", ["%2u", "%1u"], beyond(2, 2));
    check(alone, "%c = OpVectorInsertDynamic %uvec2 %pair %id $", ["%2u", "%1u"], beyond(2, 2));
    let buffer = "%n = OpArrayLength %u32 %buffer 0  %i = OpISub %u32 %n $
                  %p = OpAccessChain %to_word %buffer %0u %i";
    check(alone, buffer, ["%0u", "%1u"], beyond(256, 256));
    let image = "%plain = OpImage %image %texture  %at = OpCompositeConstruct %uvec2 %0u $
                 %texel = OpImageFetch %vec4 %plain %at";
    check(square, image, ["%2u", "%1u"], beyond(2, 2));
}

#[test]
fn an_access_beyond_a_buffer() {
    let with_bytes = |size: &str| {
        let mut scene = super::wgsl(
            "@group(0) @binding(0) var<storage, read_write> pair: vec2u;
             @compute @workgroup_size(1) fn main() { pair.y = 1u; }",
        );
        scene.resources[0].data.truncate(size.parse().unwrap());
        scene
    };
    check(with_bytes, "$", ["7", "8"], Cause::BeyondBuffer);
}

#[test]
fn an_undefined_index() {
    let text = "%i = OpBitwiseAnd %u32 $ %0u  %p = OpAccessChain %to_own %own %i";
    check(alone, text, ["%undefined", "%id"], Cause::UndefinedIndex);
}

#[test]
fn a_branch_on_an_undefined_value() {
    let text = format!("%v = $  %condition = OpIEqual %bool %v %v  {}", only_if(""));
    for pair in [
        ["OpShiftLeftLogical %u32 %id %32u", "OpShiftLeftLogical %u32 %id %31u"],
        ["OpSMod %u32 %minus_1 %2u", "OpSMod %u32 %most %2u"],
        ["OpSelect %u32 %true %undefined %id", "OpSelect %u32 %false %undefined %id"],
        ["OpLoad %u32 %shared", "OpLoad %u32 %first"],
        ["OpBitFieldUExtract %u32 %id %2u %31u", "OpBitFieldUExtract %u32 %id %1u %31u"],
    ] {
        check(alone, &text, pair, Cause::UndefinedBranch);
    }
    let switch = "%set = OpAccessChain %to_own %own %0u  OpStore %set %id
                  %p = OpAccessChain %to_own %own $  %v = OpLoad %u32 %p
                  OpSelectionMerge %merge None  OpSwitch %v %merge  %merge = OpLabel";
    check(alone, switch, ["%1u", "%0u"], Cause::UndefinedBranch);
}

#[test]
fn reaching_unreachable_code() {
    let text = "%condition = OpIEqual %bool %id $
                OpSelectionMerge %merge None  OpBranchConditional %condition %then %merge
                %then = OpLabel  OpUnreachable  %merge = OpLabel";
    check(group, text, ["%64u", "%most"], Cause::Unreachable);
}

#[test]
fn a_division_with_no_result() {
    for op in ["OpUDiv", "OpSDiv", "OpUMod", "OpSMod", "OpSRem"] {
        let text = format!("%d = OpIAdd %u32 %id $  %q = {op} %u32 %1u %d");
        check(alone, &text, ["%0u", "%1u"], Cause::DivisionByZero);
        check(alone, &text, ["%undefined", "%1u"], Cause::DivisionByUndefined);
    }
    for op in ["OpSDiv", "OpSMod", "OpSRem"] {
        let text = "%n = OpIAdd %u32 %id %least  %q = $ %u32 %n %minus_1";
        check(alone, text, [op, "OpUDiv"], Cause::DivisionOverflow);
    }
}

#[test]
fn wrapping_that_is_decorated_away() {
    for (op, kind, pair) in [
        ("OpIAdd %u32 %most", "NoSignedWrap", ["%1u", "%0u"]),
        ("OpIAdd %u32 %least", "NoUnsignedWrap", ["%least", "%most"]),
        ("OpISub %u32 %1u", "NoUnsignedWrap", ["%2u", "%1u"]),
        ("OpIMul %u32 %least", "NoSignedWrap", ["%minus_1", "%1u"]),
        ("OpShiftLeftLogical %u32 %1u", "NoSignedWrap", ["%31u", "%4u"]),
        ("OpSNegate %u32", "NoSignedWrap", ["%least", "%most"]),
    ] {
        let text = format!("OpDecorate %r {kind} --- %v = OpIAdd %u32 %id $  %r = {op} %v");
        check(alone, &text, pair, Cause::Overflow);
    }
}

#[test]
fn a_data_race() {
    check(group, "OpStore $ %id", ["%first", "%mine"], Cause::DataRace);
    check(
        |text| fragment(text.parse().unwrap(), "OpStore %first %1u"),
        "$",
        ["2", "1"],
        Cause::DataRace,
    );
    let atomic = "%old = OpAtomicIAdd %u32 %first %1u %0u %1u  %seen = $";
    check(
        group,
        atomic,
        ["OpLoad %u32 %first", "OpAtomicLoad %u32 %first %1u %0u"],
        Cause::DataRace,
    );
    let hand_over = |place: &str| {
        let store = only_if(&format!("OpStore {place} %id"));
        format!("%condition = OpIEqual %bool %id %64u  {store}  $  %seen = OpLoad %u32 {place}")
    };
    let for_buffers = "OpControlBarrier %2u %2u %buffer_order";
    check(group, &hand_over("%shared"), ["", BARRIER], Cause::DataRace);
    check(group, &hand_over("%first"), [BARRIER, for_buffers], Cause::DataRace);
    let fenced = format!("OpMemoryBarrier %1u %buffer_order  {BARRIER}");
    check(group, &hand_over("%first"), [BARRIER, &fenced], Cause::DataRace);
    let across = hand_over("%first").replace('$', for_buffers);
    check(
        |groups| compute(groups.parse().unwrap(), 128, &across),
        "$",
        ["2", "1"],
        Cause::DataRace,
    );
}

#[test]
fn a_barrier_in_non_uniform_control_flow() {
    let text = format!("%condition = OpULessThan %bool %id $  {}", only_if(BARRIER));
    check(group, &text, ["%3u", "%most"], Cause::DivergentBarrier);
    check(group, &text, ["%64u", "%0u"], Cause::DivergentBarrier);
    assert_eq!(refusal(&compute(2, 64, &text.replace('$', "%64u"))), None);
}

#[test]
fn a_derivative_in_non_uniform_control_flow() {
    // Every quad is uniform, but the primitive is not.
    let text =
        format!("%condition = OpFOrdLessThan %bool %x $  {}", only_if("%d = OpDPdx %f32 %x"));
    check(square, &text, ["%8f", "%41f"], Cause::DivergentDerivative);
    let after = "%condition = OpFOrdLessThan %bool %x %1f
                 OpSelectionMerge %merge None  OpBranchConditional %condition %then %merge
                 %then = OpLabel  $  %merge = OpLabel  %d = OpFwidth %f32 %x";
    check(
        square,
        after,
        ["OpKill", "OpDemoteToHelperInvocation  OpBranch %merge"],
        Cause::DivergentDerivative,
    );
}
