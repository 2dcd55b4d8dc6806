//! Every executor gives a scene the same meaning.

use crate::harness::{
    Ran, Sandbox, executors, has_tools, is_available, lavapipe, ours, sound_drivers, swiftshader,
};
use isoshade_testing::shared;

#[test]
fn both_shaders_of_the_sample_pair_are_red() {
    let Some(pair) = shared("samples/equivalent-pair.amber") else { return };
    let through_naga = lavapipe().map(|(name, _)| format!("wgpu:{name}"));
    let sound =
        sound_drivers().into_iter().flat_map(|it| [format!("vulkan:{it}"), format!("wgpu:{it}")]);
    for target in sound.chain(through_naga).chain(["interp".to_owned()]) {
        let line = Sandbox::new()
            .run("run {} --target {} --json --timeout 1m", &[&pair, &target])
            .ends_with(0)
            .json();
        let red = "reference_framebuffer is solid (255, 0, 0, 255); variant_framebuffer is solid (255, 0, 0, 255)";
        assert_eq!((&line["verdict"], &line["detail"]), (&"pass".into(), &red.into()), "{target}");
    }
}

#[test]
fn the_judge_catches_lavapipe_22_drawing_both_blue() {
    let (Some(pair), Some((name, version))) = (shared("samples/equivalent-pair.amber"), lavapipe())
    else {
        return;
    };
    if version != "22.3.6" {
        return eprintln!("skipped: lavapipe is {version}, not 22.3.6");
    }
    let (sandbox, target) = (Sandbox::new(), format!("vulkan:{name}"));
    let line = sandbox
        .run("run {} --target {} --json --runs 0 --timeout 1m", &[&pair, &target])
        .ends_with(1)
        .json();
    assert_eq!(line["verdict"], "mismatch");
    let detail = line["detail"].as_str().unwrap();
    assert!(detail.contains("(255, 0, 0, 255)") && detail.contains("(0, 0, 255, 255)"), "{detail}");
    // Amber's own verdict compares the two blue images, and is content.
    sandbox.run("run {} --target {} --expect-only --timeout 1m", &[&pair, &target]).ends_with(0);
}

#[test]
fn tints_samples_give_their_outputs() {
    let (Some(texture), Some(atomic)) =
        (shared("samples/texture-loop.spvasm"), shared("samples/discard-atomic.spvasm"))
    else {
        return;
    };
    for target in executors() {
        let sandbox = Sandbox::new();
        let ran = sandbox
            .run("run {} {} --target {} --out o --json", &[&texture, &atomic, &target])
            .ends_with(0);
        assert!(ran.lines().iter().all(|line| line["verdict"] == "pass"), "{ran:?}");
        assert_eq!(sandbox.read("o/0/output_0.bin"), [255; 16 * 16 * 4], "{target}");
        assert_eq!(sandbox.read("o/1/storage_0_0.bin")[..4], 1u32.to_le_bytes(), "{target}");
    }
}

#[test]
fn a_race_that_only_decides_a_pixel_passes_every_time() {
    let Some(atomic) = shared("samples/discard-atomic.spvasm") else { return };
    for target in executors().into_iter().filter(|it| it.starts_with("vulkan")) {
        let mut command = Sandbox::new().command("run --json --target {}", &[&target]);
        let lines = Ran::of(command.current_dir(ours("")).args([&atomic; 20])).ends_with(0).lines();
        assert_eq!(lines.iter().filter(|line| line["verdict"] == "pass").count(), 20);
    }
}

#[test]
fn a_texture_and_a_combined_sampler_arrive() {
    if !has_tools() {
        return;
    }
    let files = ["tests/data/combined.frag", "tests/data/texture.amber"].map(ours);
    for target in executors() {
        let ran =
            Sandbox::new().run("run {} {} --target {} --json", &[&files[0], &files[1], &target]);
        let lines = ran.lines();
        let expected = ["output_0 has 64 colours", "frame has 5 colours"];
        assert!(lines.iter().all(|line| line["verdict"] == "pass"), "{ran:?}");
        assert!(lines.iter().map(|line| &line["detail"]).eq(expected), "{target}: {ran:?}");
    }
}

#[test]
fn tint_is_not_blamed_for_the_bindings_of_a_combined_sampler() {
    if has_tools() && is_available("tint+interp") {
        let shader = ours("tests/data/combined.frag");
        let line = Sandbox::equipped().run("run {} -t tint+interp --json", &[&shader]).json();
        assert_eq!(line["verdict"], "unsupported", "{line}");
        assert!(line["detail"].as_str().unwrap().contains("new bindings"), "{line}");
    }
}

#[test]
fn an_asymmetric_image_is_the_right_way_up() {
    let pixel = |at: usize| {
        [at / 16 < 4, at % 16 < 8 && at / 16 < 4, true, true].map(|is_on| u8::from(is_on) * 255)
    };
    let expected: Vec<u8> = (0..256).flat_map(pixel).collect();
    for target in executors() {
        let sandbox = Sandbox::new();
        sandbox
            .run(
                "run {} --language spv --target {} --out o",
                &[&ours("tests/data/corner.wgsl"), &target],
            )
            .ends_with(0);
        assert_eq!(sandbox.read("o/0/output_0.bin"), expected, "{target}");
        assert!(sandbox.read("o/0/output_0.png").starts_with(b"\x89PNG"));
    }
}

#[test]
fn a_wrong_expectation_is_a_mismatch() {
    let Some(driver) = swiftshader().filter(|_| has_tools()) else { return };
    let script = std::fs::read_to_string(ours("tests/data/texture.amber")).unwrap();
    let sandbox = Sandbox::new();
    sandbox
        .write("early.amber", script.replacen("8 8 EQ_RGBA 255 0 255", "8 8 EQ_RGBA 255 0 0", 1));
    let line = sandbox
        .run("run early.amber --json --target {}", &[&format!("vulkan:{driver}")])
        .ends_with(1)
        .json();
    assert!(line["verdict"] == "mismatch" && line["blame"].is_null(), "the script is at fault");
    assert!(line["detail"].as_str().unwrap().starts_with("EXPECT frame: pixel (0, 0)"));
}

#[test]
fn the_corpus_passes_and_the_validation_layer_is_silent() {
    let Some(driver) = swiftshader().filter(|_| has_tools()) else { return };
    let sandbox = Sandbox::new();
    sandbox.write(
        "vk_layer_settings.txt",
        "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n\
         khronos_validation.log_filename = layer.log\n\
         khronos_validation.report_flags = error\n",
    );
    let files = ["corpus", "tests/data/combined.frag", "tests/data/texture.amber"].map(ours);
    let mut command =
        sandbox.command("run --json --timeout 1m --target {}", &[&format!("vulkan:{driver}")]);
    let ran = Ran::of(command.args(files).env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"))
        .ends_with(0);
    ran.lines().iter().for_each(|line| assert_eq!(line["verdict"], "pass", "{line}"));
    match std::fs::read_to_string(sandbox.path("layer.log")) {
        Ok(log) => assert_eq!(log, ""),
        Err(_) => isoshade_testing::skip_without("the Khronos validation layer"),
    }
}

#[test]
fn compare_tells_equivalent_shaders_from_different_ones() {
    let Some(driver) = swiftshader() else { return };
    let sandbox = Sandbox::new();
    for (name, value) in [("a", "n * 2u"), ("b", "n << 1u"), ("c", "n * 2u + n / 15u")] {
        let source = format!(
            "@fragment fn {name}(@builtin(position) p: vec4f) -> @location(0) u32 {{ let n = u32(p.x); return {value}; }}"
        );
        sandbox.write(&format!("{name}.wgsl"), source);
    }
    let target = format!("vulkan:{driver}");
    let verdict = |b: &str, status| {
        sandbox.run("compare a.wgsl {} -t {} --json", &[&b, &target]).ends_with(status).json()
    };
    assert_eq!(verdict("b.wgsl", 0)["verdict"], "pass");
    assert_eq!(verdict("c.wgsl", 1)["verdict"], "mismatch");
    sandbox.run("compare a.wgsl c.wgsl -t interp --exit-zero", &[]).ends_with(0);
}

#[test]
fn check_says_what_a_reference_is_good_for() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let shader = |body: &str| {
        format!(
            "#version 450\nlayout(binding = 0) buffer B {{ int n[4]; }};\nvoid main() {{ {body} }}"
        )
    };
    sandbox.write("small.comp", shader("n[0] = n[n[1]] + n[n[2]] + n[n[3]];"));
    sandbox.write("zero.comp", shader("n[0] /= n[1] - n[1];"));
    let small = sandbox.run("check small.comp --json", &[]).ends_with(0).json();
    assert_eq!(
        (&small["fitness"], &small["valid"]),
        (&"judged".into(), &true.into()),
        "smaller inputs are tried"
    );
    assert_eq!(small["components"], serde_json::json!({ "written": 1, "constrained": 1 }));
    let zero = sandbox.run("check zero.comp --json", &[]).ends_with(1).json();
    assert_eq!(zero["fitness"], "crash-only");
    assert!(
        zero["undefined"].as_str().unwrap().starts_with("integer division by zero at %"),
        "{zero}"
    );
    assert_eq!(
        sandbox.run("run zero.comp -t naga+interp --json", &[]).ends_with(0).json()["verdict"],
        "undefined"
    );
}

#[test]
fn each_of_two_entry_points_runs_as_itself_through_text_and_through_wgpu() {
    let Some(driver) = swiftshader().filter(|_| has_tools()) else { return };
    let sandbox = Sandbox::new();
    sandbox.write(
        "two.spvasm",
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %a "a"
        OpEntryPoint GLCompute %b "b"
        OpExecutionMode %a LocalSize 1 1 1
        OpExecutionMode %b LocalSize 1 1 1
        OpDecorate %block BufferBlock
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %x DescriptorSet 0
        OpDecorate %x Binding 0
        OpDecorate %y DescriptorSet 0
        OpDecorate %y Binding 1
        %void = OpTypeVoid
        %function = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %block = OpTypeStruct %uint
        %pointer = OpTypePointer Uniform %block
        %n = OpConstant %uint 77
        %some = OpConstantComposite %block %n
        %none = OpConstantNull %block
        %x = OpVariable %pointer Uniform
        %y = OpVariable %pointer Uniform
        %a = OpFunction %void None %function
        %1 = OpLabel
        OpStore %x %none
        OpStore %y %none
        OpReturn
        OpFunctionEnd
        %b = OpFunction %void None %function
        %2 = OpLabel
        OpStore %y %some
        OpReturn
        OpFunctionEnd"#,
    );
    let ran = sandbox
        .run("run two.spvasm --json -t naga:wgsl+interp -t {}", &[&format!("wgpu:{driver}")]);
    let verdicts = Vec::from_iter(ran.lines().into_iter().map(|it| it["verdict"].clone()));
    assert_eq!(verdicts, ["pass"; 4], "{ran:?}");
}
