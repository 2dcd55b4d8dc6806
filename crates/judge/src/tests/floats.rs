//! Remainders, denormals, float controls, and the rules of a route through text.

use super::{allowed, assert_spans, compute, compute_script, exactly, fragment, pixels};
use crate::Allowed::{Exact, Range, Unconstrained};
use crate::{Allowed, Options, Rules, judge};
use isoshade_scene::{ResourceId, Scene, amber};

/// An invocation that loads the floats `%a` and `%b`, and stores the float `%r` that `text` computes.
fn scene(modes: &[&str], [a, b]: [f32; 2], text: &str) -> Scene {
    let (decorations, body) = super::sections(text);
    let modes: String =
        modes.iter().map(|mode| format!("OpExecutionMode %main {mode} 32  ")).collect();
    let text = format!(
        "{modes} {decorations} --- %second = OpAccessChain %to_word %buffer %0u %1u
         %a = OpLoad %f32 %first  %b = OpLoad %f32 %second  {body}  OpStore %first %r"
    );
    let script = compute_script(1, 1, &text)
        .replace("OpMemoryModel", "%glsl = OpExtInstImport \"GLSL.std.450\"  OpMemoryModel")
        .replace("OpTypeRuntimeArray %u32", "OpTypeRuntimeArray %f32")
        .replace("OpTypePointer Uniform %u32", "OpTypePointer Uniform %f32");
    let mut scene = amber::read(&script).unwrap();
    scene.resources[0].data[..8].copy_from_slice([a, b].map(f32::to_le_bytes).as_flattened());
    scene
}

fn result(modes: &[&str], operands: [f32; 2], text: &str) -> Allowed {
    allowed(&scene(modes, operands, text))[0]
}

fn under(rules: Rules, scene: &Scene) -> Allowed {
    let judgement = judge(scene, &Options { rules, ..Options::default() }).unwrap();
    judgement.components(ResourceId(0)).next().unwrap().2
}

const DENORMAL: f32 = f32::from_bits(5);

#[test]
fn a_remainder_may_be_regrouped() {
    for (op, a, expected) in [("OpFMod", 7.0, 1.0), ("OpFMod", -7.0, 2.0), ("OpFRem", -7.0, -1.0)] {
        for decoration in ["", "OpDecorate %r NoContraction"] {
            let found = result(&[], [a, 3.0], &format!("{decoration} --- %r = {op} %f32 %a %b"));
            assert_spans(found, expected - 1e-6, expected + 1e-6);
            assert!(matches!(found, Range(lo, hi) if hi - lo < 2e-5), "{found:?}");
        }
    }
    assert_spans(result(&[], [3.0, 3.0], "%r = OpFMod %f32 %a %b"), -3.0, 3.0);
}

#[test]
fn only_moving_a_denormal_keeps_its_bits() {
    let of = |text| result(&[], [DENORMAL, 1.0], text);
    for text in [
        "%r = OpCopyObject %f32 %a",
        "%c = OpFOrdLessThan %bool %0f %b  %r = OpSelect %f32 %c %a %b",
        "%i = OpBitcast %u32 %a  %r = OpBitcast %f32 %i",
        "OpStore %second %a  %r = OpLoad %f32 %second",
    ] {
        assert_eq!(of(text), exactly(DENORMAL), "{text}");
    }
    for text in [
        "%r = OpFMul %f32 %a %b",
        "%r = OpFAdd %f32 %a %0f",
        "%r = OpExtInst %f32 %glsl FAbs %a",
        "%r = OpExtInst %f32 %glsl FMin %a %b",
        "%n = OpFNegate %f32 %b  %r = OpExtInst %f32 %glsl FaceForward %a %b %n",
    ] {
        assert_spans(of(text), 0.0, DENORMAL.into());
    }
    assert_spans(of("%c = OpFOrdLessThan %bool %0f %a  %r = OpSelect %f32 %c %1f %0f"), 0.0, 1.0);
    let output = pixels(&fragment(1, "%r = OpBitcast %f32 %4u  OpStore %colour %r"))[0];
    assert_spans(output, 0.0, f32::from_bits(4).into());
}

#[test]
fn float_controls_fix_a_stored_result() {
    let (add, multiply) = ("%r = OpFAdd %f32 %a %b", "%r = OpFMul %f32 %a %b");
    let (tiny, step) = (f32::MIN_POSITIVE, f32::EPSILON);
    for (modes, operands, text, expected) in [
        (&["RoundingModeRTE"][..], [1.0, 0.75 * step], add, exactly(1.0 + step)),
        (&["RoundingModeRTE"], [1.0, 0.5 * step], add, exactly(1.0)),
        (&["RoundingModeRTZ"], [1.0, 0.75 * step], add, exactly(1.0)),
        (&["RoundingModeRTZ"], [1.0, 1e-30], "%r = OpFSub %f32 %a %b", exactly(1.0 - step / 2.0)),
        (&["RoundingModeRTE"], [0.1, 0.3], multiply, exactly(0.1 * 0.3)),
        (&["DenormPreserve"], [DENORMAL, 2.0], multiply, exactly(2.0 * DENORMAL)),
        (&["DenormPreserve"], [DENORMAL, 0.0], "%r = OpFNegate %f32 %a", exactly(-DENORMAL)),
        (
            &["DenormPreserve", "RoundingModeRTE"],
            [DENORMAL, 0.5],
            multiply,
            exactly(f32::from_bits(2)),
        ),
        (&["DenormFlushToZero"], [tiny, 0.25], multiply, Range(0.0, 0.0)),
        (&["DenormFlushToZero"], [DENORMAL, DENORMAL], add, Range(0.0, 0.0)),
    ] {
        assert_eq!(result(modes, operands, text), expected, "{modes:?} on {operands:?}");
        assert!(matches!(result(&[], operands, text), Range(lo, hi) if lo < hi));
    }
    // An operand need not be flushed.
    assert_spans(result(&["DenormFlushToZero"], [DENORMAL, 1e30], multiply), 0.0, 7e-15);
}

#[test]
fn float_controls_do_not_stop_regrouping() {
    let of = |text: &str| result(&["RoundingModeRTE"], [1.0, 1e-10], text);
    let chain = "%s = OpFAdd %f32 %a %b  %r = OpFSub %f32 %s %a";
    assert_spans(of(chain), 0.0, 1e-10);
    assert_spans(
        of(
            "%t = OpFAdd %f32 %a %b  OpStore %second %t  %s = OpLoad %f32 %second  %r = OpFSub %f32 %s %a",
        ),
        0.0,
        1e-10,
    );
    assert_eq!(of(&format!("OpDecorate %s NoContraction --- {chain}")), Range(0.0, 0.0));
}

#[test]
fn text_allows_what_wgsl_does() {
    let extended = |op: &str| format!("%r = OpExtInst %f32 %glsl {op}");
    let precise =
        "OpDecorate %s NoContraction --- %s = OpFSub %f32 %big %big  %r = OpFAdd %f32 %s %a";
    let round_trip = "%i = OpBitcast %u32 %a  %r = OpBitcast %f32 %i";
    for (scene, beyond_vulkan) in [
        (scene(&[], [0.5, 0.0], precise), Some(1.0)),
        (scene(&["RoundingModeRTZ"], [1.0, 1e-10], "%r = OpFAdd %f32 %a %b"), Some(1.0000001)),
        (scene(&[], [0.001, 0.0], &extended("Asin %a")), Some(0.001068)),
        (scene(&[], [0.001, 0.0], &extended("Tanh %a")), Some(0.00101)),
        (scene(&[], [-DENORMAL, DENORMAL], &extended("FMin %a %b")), Some(DENORMAL.into())),
        (scene(&[], [0.0, 1.0], &extended("Atan2 %a %b")), None),
        (scene(&[], [0.0, 1.0], &extended("Sqrt %a")), None),
        (scene(&[], [DENORMAL, 0.0], round_trip), None),
        (scene(&[], [-0.0, 0.0], round_trip), None),
    ] {
        assert!(Rules::Text.matter_to(&scene) && !Rules::Vulkan.matter_to(&scene));
        let [vulkan, text] = [Rules::Vulkan, Rules::Text].map(|rules| under(rules, &scene));
        let (lo, hi) = vulkan.bounds(isoshade_scene::Channel::Float(32)).unwrap();
        match beyond_vulkan {
            Some(number) => {
                assert!(number > hi, "{number} is within {vulkan:?}");
                assert_spans(text, lo, number);
            }
            None => assert_eq!(text, Unconstrained),
        }
    }
    assert!(Rules::Text.matter_to(&fragment(2, "%d = OpDPdx %f32 %x  OpStore %colour %d")));
}

#[test]
fn in_text_a_quantised_component_is_undefined_with_its_neighbour() {
    let beside = |neighbour: &str| {
        let text = format!(
            "%any = OpUndef %f32
             %v = OpCompositeConstruct %vec2 {neighbour} %a  %q = OpQuantizeToF16 %vec2 %v
             %r = OpCompositeExtract %f32 %q 1"
        );
        let scene = scene(&[], [1.5, f32::NAN], &text);
        assert!(Rules::Text.matter_to(&scene));
        [Rules::Vulkan, Rules::Text].map(|rules| under(rules, &scene))
    };
    assert_eq!(beside("%any"), [exactly(1.5), Allowed::Undefined]);
    assert_eq!([beside("%a"), beside("%b")], [[exactly(1.5); 2]; 2]);
}

#[test]
fn text_does_not_matter_to_plain_arithmetic() {
    let sum = scene(&[], [1.0, 2.0], "%s = OpExtInst %f32 %glsl Floor %a  %r = OpFAdd %f32 %s %b");
    let copy = scene(&[], [DENORMAL, 0.0], "%r = OpCopyObject %f32 %a");
    let integers = compute(1, 1, "%r = OpBitcast %i32 %3u  OpStore %mine %3u");
    for (scene, expected) in [(sum, exactly(3.0)), (copy, exactly(DENORMAL)), (integers, Exact(3))]
    {
        assert!(!Rules::Text.matter_to(&scene));
        assert_eq!(under(Rules::Text, &scene), expected);
    }
}
