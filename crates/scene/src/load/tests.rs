use std::fmt::Write;

use super::*;
use crate::{Channel, Command, Resource};
use isoshade_spirv::text::disassemble;

/// Reads the first of `files`, which are written into one folder.
fn load(files: &[(&str, &str)]) -> Result<Vec<Loaded>, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let prefix = folder.path().join("").display().to_string();
    file(&folder.path().join(files[0].0)).map_err(|it| it.to_string().replace(&prefix, ""))
}

fn scene(files: &[(&str, &str)]) -> Scene {
    match load(files).unwrap().remove(0).input {
        Input::Script(scene) => scene,
        Input::Bare(shader) => crate::reflect(&shader, 0).unwrap(),
    }
}

fn resource<'s>(scene: &'s Scene, name: &str) -> &'s Resource {
    scene.resources.iter().find(|resource| resource.name == name).unwrap()
}

fn values(scene: &Scene, name: &str, channel: Channel, offsets: &[usize]) -> Vec<f64> {
    offsets.iter().map(|&at| channel.read(&resource(scene, name).data[at..])).collect()
}

const FLOAT: Channel = Channel::Float(32);
const INT: Channel = Channel::Sint(32);

const LIGHTS: &str = "
    struct Light { colour: vec3f, power: i32 }
    struct Params { scale: f32, basis: mat2x2f, lights: array<Light, 2> }
    @group(0) @binding(0) var<storage> params: Params;
    @group(0) @binding(1) var<storage, read_write> out: array<f32>;
    override bias: f32;
    @compute @workgroup_size(1) fn main() { out[0] = params.scale + bias; }";

fn lights(inputs: &str) -> [(&str, &str); 2] {
    [("a.wgsl", LIGHTS), ("a.wgsl.inputs.json", inputs)]
}

#[test]
fn inputs_are_set_by_name_at_their_offsets() {
    let scene = scene(&lights(
        r#"{ "format_version": 1, "scale": 2.5, "params.basis": [[1, 2], [3, 4]], "bias": 0.75,
            "lights": [{ "colour": 7 }, { "power": -3 }], "lights[1].colour[2]": 9,
            "out": [5, 6, 7], "$compute": { "num_groups": [3, 2, 1] } }"#,
    ));
    let floats = values(&scene, "storage_0_0", FLOAT, &[0, 8, 12, 16, 20, 32, 36, 40, 56]);
    assert_eq!(floats, [2.5, 1.0, 2.0, 3.0, 4.0, 7.0, 7.0, 7.0, 9.0]);
    assert_eq!(values(&scene, "storage_0_0", INT, &[60]), [-3.0]);
    assert_eq!(
        resource(&scene, "storage_0_1").data,
        [5f32, 6.0, 7.0].map(f32::to_le_bytes).concat()
    );
    assert!(matches!(scene.commands[..], [Command::Dispatch { groups: [3, 2, 1], .. }]));
    assert!(disassemble(&scene.shaders[0].binary.decode().unwrap()).contains(" 0.75\n"));
}

#[test]
fn a_mistake_in_the_inputs_is_named() {
    for (inputs, expected) in [
        (r#"{ "scael": 1 }"#, ": the shader has no input `scael`"),
        (r#"{ "basis": [1, 2] }"#, ": `basis` takes 4 numbers, not 2"),
        (r#"{ "out[256]": 1 }"#, ": `out[256]` is past the end"),
        (
            r#"{ "lights[0].power": 0.5 }"#,
            ": `lights[0].power` cannot hold 0.5: it is of 32-bit signed integers",
        ),
        (r#"{ "scale": "1" }"#, ": in `scale`: expected a number, found \"1\""),
        ("{\n\"scale\": 1,\n}", ":3:1: trailing comma"),
        (r#"{ "format_version": 2 }"#, ": its format_version is 2; this isoshade reads 1"),
        (
            r#"{ "$framebuffer": { "width": 5000, "height": 1 } }"#,
            ": in `$framebuffer`: 5000 is not from 1 to the limit of 4096",
        ),
    ] {
        assert_eq!(load(&lights(inputs)).unwrap_err(), format!("a.wgsl.inputs.json{expected}"));
    }
}

#[test]
fn a_json_file_that_is_no_job_is_left_alone() {
    let loaded = load(&[("a.wgsl", LIGHTS), ("a.json", r#"{ "scale": "large" }"#)]).unwrap();
    assert!(matches!(loaded[0].input, Input::Bare(_)));
}

#[test]
fn a_job_sets_loose_uniforms_of_any_version() {
    if isoshade_testing::program("glslangValidator").is_none() {
        return;
    }
    let source = "#version 100
        precision mediump float;
        uniform int n[3]; uniform mat2 m; uniform sampler2D texture; varying vec2 uv;
        void main() { gl_FragColor = texture2D(texture, m * uv) * float(n[1]); }";
    let job = r#"{ "n": { "func": "glUniform1iv", "args": [4, 5], "binding": 1 },
        "m": { "func": "glUniformMatrix2fv", "args": [1, 2, 3, 4] },
        "texture": { "func": "sampler2D", "texture": "DEFAULT", "binding": 7 },
        "absent": { "func": "glUniform1f", "args": [9.0], "binding": 0 } }"#;
    let scene = scene(&[("a.json", job), ("a.frag", source)]);
    assert_eq!(values(&scene, "uniform_0_0", INT, &[0, 16, 32]), [4.0, 5.0, 0.0]);
    assert_eq!(values(&scene, "uniform_0_0", FLOAT, &[48, 52, 64, 68]), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(resource(&scene, "texture_0_1").data[4 * (256 * 5 + 3)..][..4], [3, 6, 5, 255]);
    assert_eq!(resource(&scene, "output_0").data.len(), 256 * 256 * 4);
    let wrong = source.replace("m * uv", "typo");
    assert!(load(&[("a.frag", &wrong)]).unwrap_err().starts_with("a.frag:4: glslang: 'typo'"));
}

#[test]
fn a_compute_job_fills_its_buffer_field_by_field() {
    if isoshade_testing::program("glslangValidator").is_none() {
        return;
    }
    let source = "#version 310 es
        layout(local_size_x = 1) in;
        layout(binding = 0) uniform Other { int step; };
        layout(std430, binding = 0) buffer Data { int total; vec2 points[]; };
        layout(constant_id = 3) const int SIGN = 1;
        void main() { total += step * SIGN; }";
    let job = r#"{ "SIGN": -1, "$compute": { "num_groups": [1, 1, 1], "buffer": { "binding": 0,
        "fields": [{ "type": "int", "data": [8] }, { "type": "vec2", "data": [1, 2, 3, 4] }] } } }"#;
    let scene = scene(&[("a.comp", source), ("a.json", job)]);
    assert_eq!(values(&scene, "storage_0_0", INT, &[0]), [8.0]);
    assert_eq!(values(&scene, "storage_0_0", FLOAT, &[8, 12, 16, 20]), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(resource(&scene, "storage_0_0").data.len(), 24);
    assert_eq!(scene.pipelines[0].bindings.len(), 2, "the uniform block has moved");
    let text = disassemble(&scene.shaders[0].binary.decode().unwrap());
    assert!(text.lines().any(|line| line.contains("OpSpecConstant") && line.ends_with(" -1")));
}

#[test]
fn vertex_inputs_and_texels_repeat() {
    let source = "@group(0) @binding(0) var t: texture_2d<f32>;
        @vertex fn main(@location(0) at: vec2f, @location(1) tint: i32) -> @builtin(position) vec4f {
            return vec4f(at, 0, 1) * textureLoad(t, vec2(tint), 0);
        }";
    let inputs = r#"{ "at": [[0, 1], [2, 3], [4, 5]], "input_1": -2, "t": [1, 0, 0.2, 1] }"#;
    let scene = scene(&[("a.wgsl", source), ("a.wgsl.inputs.json", inputs)]);
    assert_eq!(values(&scene, "input_0", FLOAT, &[4, 32, 36, 52]), [1.0, 4.0, 5.0, 1.0]);
    assert_eq!(values(&scene, "input_1", INT, &[0, 176]), [-2.0, -2.0]);
    assert_eq!(resource(&scene, "texture_0_0").data, [255, 0, 51, 255].repeat(64));
}

const EMPTY: &str = "OpCapability Shader\nOpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid\n%type = OpTypeFunction %void
    %main = OpFunction %void None %type\n%start = OpLabel\nOpReturn\nOpFunctionEnd\n";

#[test]
fn entry_points_with_one_name_are_numbered() {
    let loaded = contents("a".as_ref(), format!("; SPIR-V\n{EMPTY}").repeat(2).as_bytes()).unwrap();
    assert!(loaded.iter().map(|it| &it.name).eq(["a#main", "a#main.2"]));
}

#[test]
fn content_tells_what_the_name_does_not() {
    let read = |name: &str, text: &str| contents(name.as_ref(), text.as_bytes());
    for name in ["a.txt", "a.spv", "a.frag.out"] {
        read(name, &format!("; once an internal compiler error\n{EMPTY}")).unwrap();
    }
    let coloured = EMPTY.replace("OpLabel", "\x1b[32mOpLabel\x1b[0m").replace(' ', "\u{a0}");
    read("a.txt", &coloured).unwrap();
    for (name, log) in [
        ("a.spvasm", "SKIP: FAILED\n\nFailed to generate: no"),
        ("a.frag.out", "a.frag\nERROR: 0:3: 'x' : undeclared identifier"),
        ("log", "@fragment fn main() {}\nthread 'main' panicked at src/lib.rs:1:1:"),
    ] {
        assert!(read(name, log).unwrap_err().to_string().contains("isoshade triage"), "{name}");
    }
}

#[test]
fn limits_are_named() {
    let mut entries = String::new();
    (0..1024).for_each(|at| writeln!(entries, "OpEntryPoint GLCompute %main \"{at}\"").unwrap());
    let text = EMPTY.replace("OpExecutionMode", &format!("{entries}OpExecutionMode"));
    let error = contents("a".as_ref(), text.as_bytes()).unwrap_err();
    assert_eq!(error.to_string(), "a: it has more entry points than the limit of 1024");
    let chain = |link: &str, count: String| {
        let text = format!(
            "@compute @workgroup_size(1) fn main() {{ var a = 1; {} }}",
            link.replace('#', &count)
        );
        contents("a.wgsl".as_ref(), text.as_bytes()).map(drop).map_err(|it| it.to_string())
    };
    assert_eq!(chain("a = #a;", "a + ".repeat(4096)), Ok(()));
    for long in
        [chain("a = #a;", "a+".repeat(50_000)), chain("#{}", "if true {} else ".repeat(5001))]
    {
        assert!(long.unwrap_err().ends_with("over the limit of 5000"));
    }
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len((128 << 20) + 1).unwrap();
    assert!(file(huge.path()).unwrap_err().to_string().ends_with("than the limit of 128 MiB"));
}
