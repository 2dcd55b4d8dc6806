//! One suite that every step and every executor must pass.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;
use serde_json::Value;

use crate::harness::{Ran, Sandbox, corpus, is_available, ours};
use isoshade_testing::{shared, skip_without};

/// Shaders of every stage and with every kind of resource, which no compiler here gets wrong.
const SCENES: [&str; 7] = [
    "tests/data/corner.wgsl",
    "corpus/fragment_atomics.wgsl",
    "corpus/murmur_hash.wgsl",
    "corpus/texture_blur.wgsl",
    "corpus/texture_layers.wgsl",
    "corpus/vertex_skinning.wgsl",
    "corpus/crc32.spvasm",
];

/// Those for an executor that runs nothing but compute shaders.
const KERNELS: [&str; 3] =
    ["corpus/murmur_hash.wgsl", "corpus/prefix_sum.wgsl", "corpus/tiled_matrix_product.wgsl"];

/// The scenes that are `unsupported` on a target, which has the options for its language after it.
const LACKED: [(&str, &str); 3] = [
    ("wgpu:gl", "vertex_skinning.wgsl"),
    ("dawn:gl", "vertex_skinning.wgsl"),
    ("naga+interp --language glsl", "fragment_atomics.wgsl"),
];

/// Every scene passes, with the outputs that the judge allows, and the validation layer is silent.
fn passes_the_scenes(sandbox: &Sandbox, target: &str) {
    let executor = target.split(' ').next().unwrap().rsplit('+').next().unwrap();
    let mut scenes =
        if executor.starts_with("metal-cpu") { KERNELS.to_vec() } else { SCENES.to_vec() };
    // Its signed atomics are wrong in Slang and in SPIRV-Cross's HLSL.
    scenes.retain(|it| !(target.contains("hlsl") && it.contains("fragment_atomics")));
    // The filter is for a layer that is older than the driver, whose properties wgpu asks for.
    sandbox.write(
        "vk_layer_settings.txt",
        "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n\
         khronos_validation.log_filename = layer.log\n\
         khronos_validation.message_id_filter = VUID-VkPhysicalDeviceProperties2-pNext-pNext,\
         VUID-VkDeviceCreateInfo-pNext-pNext\n\
         khronos_validation.report_flags = error\n",
    );
    let mut command =
        sandbox.command(&format!("run --json --timeout 2m --out o --target {target}"), &[]);
    command
        .args(scenes.iter().map(|it| ours(it)))
        .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    let lines = Ran::of(&mut command).ends_with(0).lines();
    assert_eq!(lines.len(), scenes.len());
    for line in lines {
        let file = line["file"].as_str().unwrap();
        let is_lacked = LACKED.iter().any(|it| target.starts_with(it.0) && file.ends_with(it.1));
        let due = if is_lacked { "unsupported" } else { "pass" };
        assert_eq!(line["verdict"], due, "{line}");
    }

    let only_compiles =
        ["radv", "nvk", "turnip", "honeykrisp"].iter().any(|it| executor.starts_with(it));
    if executor != "none" && !only_compiles && scenes[0] == SCENES[0] {
        // The first row is lit, and the last is not: the image is the right way up.
        let image = sandbox.read("o/0/output_0.bin");
        assert_eq!((image[0], image[image.len() - 4]), (255, 0));
    }
    if !["none", "interp", "wgpu:gl", "dawn:gl", "gl"].contains(&executor) && scenes[0] == SCENES[0]
    {
        match std::fs::read_to_string(sandbox.path("layer.log")) {
            Ok(log) => assert_eq!(log, ""),
            Err(_) => skip_without("the Khronos validation layer"),
        }
    }
}

/// One variant of each built-in reference, within the limits of `target`.
fn variants(target: &str) -> Vec<Vec<u8>> {
    let sandbox = Sandbox::new();
    let variant = |(seed, reference): (usize, &PathBuf)| {
        let line = format!("mutate {{}} --target {target} --seed {seed} --out {seed}");
        sandbox.run(&line, &[reference]).ends_with(0);
        sandbox.read(format!("{seed}/0.spv"))
    };
    corpus().par_iter().enumerate().map(variant).collect()
}

type Variants = LazyLock<Vec<Vec<u8>>>;
static FREE: Variants = LazyLock::new(|| variants("interp"));
static FOR_NAGA: Variants = LazyLock::new(|| variants("naga:wgsl+interp"));

/// Of every `stride`th variant, at most one in five is `unsupported`. A soak run takes them all.
fn takes_most_variants(target: &str, variants: &Variants, stride: usize) {
    let (sandbox, stride) = (Sandbox::equipped(), isoshade_testing::rounds(stride, 1));
    for (number, variant) in variants.iter().enumerate().step_by(stride) {
        sandbox.write(&format!("variants/{number}.spv"), variant);
    }
    let line = "run variants --json --no-search --runs 0 --timeout 8s --exit-zero --target {}";
    let lines = sandbox.run(line, &[&target]).ends_with(0).lines();
    assert_eq!(lines.len(), variants.len().div_ceil(stride));
    let unsupported = lines.iter().filter(|line| line["verdict"] == "unsupported");
    let reasons: Vec<_> = unsupported.map(|line| line["detail"].as_str().unwrap()).collect();
    println!("{target} takes {} of {}; not {reasons:#?}", lines.len() - reasons.len(), lines.len());
    assert!(reasons.len() * 5 <= lines.len());
}

/// Each target with its variants, and a stride that is wider where compiling is slow.
macro_rules! suite {
    ($($name:ident: $target:literal, $variants:ident, $stride:literal;)*) => {$(
        #[test]
        fn $name() {
            if is_available($target) {
                passes_the_scenes(&Sandbox::equipped(), $target);
                takes_most_variants($target, &$variants, $stride);
            }
        }
    )*};
}

suite! {
    interp: "interp", FREE, 4;
    naga: "naga+interp", FOR_NAGA, 1;
    naga_wgsl: "naga:wgsl+interp", FOR_NAGA, 1;
    naga_glsl: "naga:glsl+interp", FOR_NAGA, 3;
    naga_hlsl: "naga:hlsl+none", FOR_NAGA, 3;
    naga_msl: "naga:msl+none", FOR_NAGA, 1;
    spirv_opt: "spirv-opt+interp", FREE, 4;
    spirv_opt_size: "spirv-opt:size+interp", FREE, 4;
    spirv_opt_random: "spirv-opt:random+interp", FREE, 4;
    spirv_cross: "spirv-cross+interp", FREE, 3;
    lavapipe: "vulkan:lavapipe", FREE, 8;
    lavapipe_current: "vulkan:lavapipe-current", FREE, 8;
    swiftshader: "vulkan:swiftshader", FREE, 4;
    wgpu: "wgpu:swiftshader", FOR_NAGA, 2;
    wgpu_gl: "wgpu:gl", FOR_NAGA, 2;
    dawn_spirv: "dawn+interp", FOR_NAGA, 1;
    dawn: "dawn", FOR_NAGA, 2;
    radv: "radv:navi21", FREE, 4;
    system_radv: "radv:navi21:radv", FREE, 8;
    nvk: "nvk", FREE, 4;
    turnip: "turnip", FREE, 4;
    honeykrisp: "honeykrisp", FREE, 4;
}

/// Of the tests that a campaign makes for `target`, at most one in five is `unsupported`.
fn takes_most_of_a_campaign(sandbox: &Sandbox, target: &str, tests: usize) {
    let (name, tests) = (target.split(' ').next().unwrap(), isoshade_testing::rounds(tests, 500));
    // With itself for a baseline, it reduces nothing.
    let line = format!(
        "fuzz -t {target} --baseline {name} --tests {tests} --seed 1 --no-adapt --no-others --json"
    );
    let summary = sandbox.run(&format!("{line} --timeout 5s"), &[]).json();
    let count = |verdict: &str| summary["verdicts"][name][verdict].as_u64().unwrap_or(0) as usize;
    assert!(summary["tests"] == tests && summary["self_check_failures"] == 0, "{summary}");
    assert!(count("unsupported") * 5 <= tests && count("pass") * 4 >= tests, "{summary}");
}

/// Each target that takes only some shaders, with its language and a number of tests.
macro_rules! suite_of_campaigns {
    ($($name:ident: $target:literal, $language:literal, $tests:literal;)*) => {$(
        #[test]
        fn $name() {
            if let Some(sandbox) = Sandbox::for_target($target) {
                let target = concat!($target, " --language ", $language);
                passes_the_scenes(&sandbox, target);
                takes_most_of_a_campaign(&sandbox, target, $tests);
            }
        }
    )*};
}

suite_of_campaigns! {
    glslang: "glslang+interp", "glsl", 30;
    naga_from_glsl: "naga+interp", "glsl", 30;
    gl: "gl", "glsl", 15;
    slang: "slang+interp", "hlsl", 15;
    dxc: "dxc+interp", "hlsl", 10;
    naga_hlsl_read_back: "naga:hlsl+interp", "wgsl", 15;
    naga_msl_run: "naga:msl+metal-cpu", "wgsl", 10;
    spirv_cross_es: "spirv-cross:es+interp", "spv", 10;
    spirv_cross_opengl: "spirv-cross:opengl+interp", "spv", 10;
    spirv_cross_hlsl: "spirv-cross:hlsl+interp", "spv", 10;
    spirv_cross_msl: "spirv-cross:msl+metal-cpu:wrapping", "spv", 10;
    tint: "tint+interp", "wgsl", 20;
    tint_wgsl: "tint:wgsl+interp", "wgsl", 20;
    tint_glsl: "tint:glsl+interp", "wgsl", 30;
    tint_hlsl: "tint:hlsl+interp", "wgsl", 10;
    tint_msl: "tint:msl+metal-cpu:wrapping", "wgsl", 10;
    dawn_gl: "dawn:gl", "wgsl", 15;
}

#[test]
fn the_sample_pair_is_red_through_dawn() {
    let Some(pair) = shared("samples/equivalent-pair.amber").filter(|_| is_available("dawn"))
    else {
        return;
    };
    let line: Value =
        Sandbox::equipped().run("run {} -t dawn --json --timeout 2m", &[&pair]).ends_with(0).json();
    let red = "reference_framebuffer is solid (255, 0, 0, 255); variant_framebuffer is solid (255, 0, 0, 255)";
    assert_eq!((&line["verdict"], &line["detail"]), (&"pass".into(), &red.into()));
}

#[test]
fn a_feature_is_enabled_or_named() {
    if !is_available("vulkan:lavapipe-current") || !is_available("vulkan:swiftshader") {
        return;
    }
    let sandbox = Sandbox::equipped();
    sandbox.write(
        "bytes.comp",
        "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require\n\
         layout(binding = 0) buffer B { uint n[2]; };\n\
         void main() { n[0] = uint(uint8_t(n[1]) + uint8_t(3)); }",
    );
    let lines = sandbox
        .run("run bytes.comp -t vulkan:lavapipe-current -t vulkan:swiftshader --json", &[])
        .ends_with(0)
        .lines();
    assert_eq!(lines[0]["verdict"], "pass");
    assert_eq!(
        (&lines[1]["verdict"], &lines[1]["detail"]),
        (&"unsupported".into(), &"the capability Int8".into())
    );
}

#[test]
fn a_misuse_of_vulkan_is_a_failure_of_isoshades_own() {
    if !is_available("vulkan:lavapipe-current") {
        return;
    }
    let sandbox = Sandbox::equipped();
    // Vulkan wants an output of the vertex shader for each input of the fragment shader.
    sandbox.write(
        "unmatched.amber",
        "#!amber\nSHADER vertex v PASSTHROUGH\nSHADER fragment f GLSL\n#version 450\n\
         layout(location = 3) in float lacking;\nlayout(location = 0) out vec4 colour;\n\
         void main() { float unused = lacking; colour = vec4(1); }\nEND\n\
         BUFFER frame FORMAT B8G8R8A8_UNORM\nPIPELINE graphics p\nATTACH v\nATTACH f\n\
         FRAMEBUFFER_SIZE 4 4\nBIND BUFFER frame AS color LOCATION 0\nEND\n\
         RUN p DRAW_RECT POS 0 0 SIZE 4 4\n",
    );
    let run = |file: &Path| sandbox.run("run {} -t vulkan:lavapipe-current --layer", &[&file]);
    run(&ours("tests/data/corner.wgsl")).ends_with(0);
    // The layer's own spirv-opt spoils this one.
    run(&ours("reports/invalid-output-spirv-opt-6dbe02d0d2/test.amber")).ends_with(0);
    let ran = run("unmatched.amber".as_ref()).ends_with(3);
    assert!(ran.stderr.contains("check on itself: the validation layer complains"), "{ran:?}");
}

#[test]
fn a_missing_target_is_listed_with_the_way_to_get_it() {
    let lines =
        Ran::of(Sandbox::new().command("targets --json", &[]).env("PATH", "")).ends_with(0).lines();
    for (name, advice) in [
        ("spirv-opt", "spirv-tools"),
        ("spirv-cross", "spirv-cross"),
        ("naga:glsl", "glslang"),
        ("dawn", "scripts/setup"),
        ("tint", "scripts/setup"),
        ("dxc", "DirectXShaderCompiler"),
        ("metal-cpu", "clang"),
        ("vulkan:lavapipe-current", "scripts/setup"),
    ] {
        let line = lines.iter().find(|line| line["name"] == name).unwrap();
        let (_, how) = line["detail"].as_str().unwrap().split_once("to get it: ").unwrap();
        assert!(line["available"] == false && (how.contains(advice) || cfg!(windows)), "{line}");
    }
}
