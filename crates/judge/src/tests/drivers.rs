//! Whole scenes against a real driver: expressions, triangles, images and other people's shaders.

use std::collections::BTreeMap;

use super::{driver_is, judged, on_driver, redrawn, shaders, wgsl};
use crate::{Options, Refusal, judge};
use isoshade_choices::Choices;
use isoshade_scene::load::{self, Input};
use isoshade_scene::{
    AddressMode, Attachment, Attribute, Channel, Command, Comparison, Depth, Filter, Format,
    ImageShape, Pipeline, PipelineId, Program, Resource, ResourceId, Scene, ShaderId, Shape, State,
    Topology, Vertices, Viewport, reflect,
};

const FLOATS: Format = Format::new(Channel::Float(32), 4);

/// Holds `scene` against the driver, and returns how many written components are not constrained.
#[track_caller]
fn hold(scene: &Scene, name: &str) -> usize {
    let judgement = judged(scene);
    if let Some(violation) = on_driver(scene).and_then(|outputs| judgement.check(&outputs)) {
        panic!("{name}: {violation}");
    }
    let counts = judgement.constrained();
    counts.written - counts.constrained
}

fn pick<T: Copy>(choices: &mut Choices, all: &[T]) -> T {
    all[choices.between(0, all.len() - 1)]
}

/// An expression with constants and repeated terms, which invite a compiler to regroup it.
fn expression(depth: u32, choices: &mut Choices) -> String {
    if depth == 0 {
        return pick(
            choices,
            &["x", "y", "(x - 8.5)", "(y * 0.1)", "(x + 16777216.0)", "(y - 1e-3)", "(x * -41.0)"],
        )
        .into();
    }
    let constant = pick(choices, &["0.1", "3.0", "-8.5", "41.0", "4096.0", "-16777216.0", "1e-4"]);
    let forms = [
        "A + B",
        "A - B",
        "A * B",
        "A + K",
        "K - A",
        "A * K",
        "A / K",
        "A + B - A",
        "A * B + A * K",
        "A / (abs(B) + 1.0)",
        "min(A, B)",
        "mix(A, B, 0.3)",
        "fma(A, K, B)",
        "select(A, B, A + K < B)",
        "floor(A)",
        "sqrt(abs(A))",
    ];
    let form = pick(choices, &forms).replace('K', constant);
    let (a, b) = (
        expression(depth - 1, choices),
        expression(choices.between(0, depth as usize - 1) as u32, choices),
    );
    format!("({})", form.replace('A', &a).replace('B', &b))
}

#[test]
fn float_expressions() {
    let mut choices = Choices::seeded("expressions", &[]);
    for _ in 0..40 {
        let four = [2, 3, 3, 4].map(|depth| expression(depth, &mut choices)).join(", ");
        let source = format!(
            "@fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {{ let x = p.x; let y = p.y; return vec4f({four}); }}"
        );
        assert_eq!(hold(&redrawn(wgsl(&source), 16, FLOATS), &four), 0, "{four}");
    }
}

#[test]
fn a_compiled_pipeline_runs_on_other_inputs() {
    let scene = wgsl(
        "@group(0) @binding(0) var<storage, read_write> words: array<u32, 16>;
         @group(0) @binding(1) var<uniform> factors: vec4u;
         @compute @workgroup_size(16) fn main(@builtin(local_invocation_index) i: u32) { words[i] *= factors[i % 4]; }",
    );
    assert_eq!(hold(&scene, "its own inputs"), 0);
    for seed in 0..3 {
        let other = scene.with_other_inputs(&mut Choices::seeded("inputs", &[seed])).unwrap();
        assert!(other.differs_only_in_contents(&scene) && !scene.differs_only_in_contents(&scene));
        assert_ne!(judged(&other).witness(), judged(&scene).witness());
        assert_eq!(hold(&other, "other inputs"), 0);
    }
}

#[test]
fn triangles() {
    let source = "struct Varyings {
             @builtin(position) place: vec4f,
             @location(0) curved: f32,
             @location(1) @interpolate(linear) straight: f32,
             @location(2) @interpolate(flat) first: u32,
         }
         @vertex fn corner(@location(0) p: vec4f, @builtin(vertex_index) i: u32) -> Varyings {
             return Varyings(p, f32(i % 5u), p.x, i);
         }
         @fragment fn paint(v: Varyings, @builtin(front_facing) front: bool) -> @location(0) vec4f {
             return vec4f(v.curved, v.straight + dpdyFine(v.place.y), f32(v.first) + select(0.0, 0.5, front), v.place.z + v.place.w);
         }";
    let mut choices = Choices::seeded("triangles", &[]);
    let (pipeline, rounds) = (PipelineId(0), 24);
    let mut unconstrained = Vec::new();
    for round in 0..rounds {
        let reach = if round % 3 == 2 { 1.5 } else { 1.0 };
        // Where Mesa clips a triangle, a varying without perspective can become NaN.
        let spared = if reach > 1.0 && driver_is("lavapipe") { "v.straight + " } else { "" };
        let mut data = Vec::new();
        for _ in 0..9 {
            // Coarse positions put pixel centres on edges; some lie beyond the clip planes.
            let steps = if round % 2 == 0 { 32 } else { 1001 };
            let mut along = |least: f32, most: f32| {
                least + (most - least) * choices.between(0, steps) as f32 / steps as f32
            };
            let w = if round % 3 == 0 { 1.0 } else { along(0.5, 3.0) };
            let point =
                [along(-reach, reach), along(-reach, reach), along(1.0 - reach, reach), 1.0];
            data.extend(point.iter().flat_map(|x| (x * w).to_le_bytes()));
        }
        // The later rounds are tested for depth, some within a viewport.
        let comparison = pick(&mut choices, &[Comparison::Less, Comparison::GreaterOrEqual]);
        let viewport = Viewport { position: [3.0, 8.0], size: [32.0, 20.0], depths: [0.125, 0.9] };
        let state = State {
            depth_image: Some(ResourceId(2)),
            viewport: (round >= 18).then_some(viewport),
            depth: Depth {
                is_tested: round >= 12,
                is_written: true,
                comparison,
                ..Depth::default()
            },
            ..State::default()
        };
        let depth_format =
            pick(&mut choices, &["D16_UNORM", "D24_UNORM_S8_UINT", "D32_SFLOAT"]).parse().unwrap();
        let program = Program::Graphics {
            vertex: ShaderId(0),
            fragment: ShaderId(1),
            attributes: vec![Attribute::new(0, ResourceId(1), FLOATS)],
            attachments: vec![Attachment::new(0, ResourceId(0))],
            state,
            size: [32, 32],
        };
        let topology = [Topology::TriangleList, Topology::TriangleStrip, Topology::TriangleFan]
            [round as usize / 2 % 3];
        let scene = Scene {
            shaders: shaders(&source.replacen(spared, "", 1)),
            resources: vec![
                Resource::blank_image("image".into(), ImageShape::flat(32, 32), FLOATS),
                Resource { name: "corners".into(), shape: Shape::Buffer, format: FLOATS, data },
                Resource::blank_image("depth".into(), ImageShape::flat(32, 32), depth_format),
            ],
            pipelines: vec![Pipeline {
                name: "p".into(),
                program,
                bindings: Vec::new(),
                push_constants: None,
            }],
            commands: vec![
                Command::Clear { pipeline, colour: [-1.0; 4], depth: 0.5, stencil: 0 },
                Command::Draw { pipeline, vertices: Vertices::array(topology, 9) },
            ],
            ..Scene::default()
        };
        unconstrained.push(hold(&scene, &format!("round {round}")));
    }
    // Of at least 4,096 components each: the pixels on edges, and those with a depth too close to call.
    let expected = [
        28, 100, 76, 107, 8, 53, 24, 68, 108, 123, 6, 73, 8, 104, 207, 154, 8, 85, 4, 48, 59, 64,
        8, 72,
    ];
    assert_eq!(unconstrained, expected);
}

#[test]
fn sampled_images() {
    let modes = [AddressMode::Repeat, AddressMode::MirroredRepeat, AddressMode::ClampToEdge];
    let reads = [
        ("1d", "textureSample(t, s, at.x)"),
        ("2d", "textureSample(t, s, at.xy)"),
        ("2d", "textureSampleLevel(t, s, at.xy, 0.0, vec2i(1, -2))"),
        ("2d", "textureSampleGrad(t, s, at.xy, at.yz, at.zx)"),
        ("2d", "textureSampleBias(t, s, at.xy, 1.5)"),
        ("2d", "textureGather(1, t, s, at.xy)"),
        ("2d", "textureLoad(t, vec2u(p.xy) % textureDimensions(t), 0) * f32(textureNumLevels(t))"),
        ("2d_array", "textureSample(t, s, at.xy, i32(p.y) % 5 - 1) * f32(textureNumLayers(t))"),
        ("3d", "textureSample(t, s, at)"),
        ("cube", "textureSample(t, s, at - 0.4)"),
    ];
    for (index, (kind, read)) in reads.into_iter().enumerate() {
        let mut scene = wgsl(&format!(
            "@group(0) @binding(0) var t: texture_{kind}<f32>;
             @group(0) @binding(1) var s: sampler;
             @fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {{
                 let at = vec3f(p.xy, (p.x * 5.0 + p.y * 3.0) % 16.3) * 0.173 - 0.9;
                 return {read};
             }}"
        ));
        scene = redrawn(scene, 16, FLOATS);
        for (round, filters) in
            [[Filter::Nearest; 2], [Filter::Linear; 2], [Filter::Linear, Filter::Nearest]]
                .into_iter()
                .enumerate()
        {
            for sampler in &mut scene.samplers {
                [sampler.mag_filter, sampler.min_filter] = filters;
                sampler.address = [0, 1, 2].map(|axis| modes[(index + round + axis) % 3]);
            }
            let name = format!("{read} of {kind} with {:?}", scene.samplers);
            // Only a sample near the edge of a cube's face is unconstrained.
            let expected = if kind == "cube" { [40, 232, 232][round] } else { 0 };
            assert_eq!(hold(&scene, &name), expected, "{name}");
        }
    }
}

#[test]
fn storage_images() {
    for (format, ty) in [
        ("rgba8unorm", "f"),
        ("rgba8snorm", "f"),
        ("rgba16float", "f"),
        ("r32float", "f"),
        ("rgba8sint", "i"),
        ("rgba16uint", "u"),
    ] {
        let scale = if ty == "f" { "0.37 - 0.6" } else { "3" };
        let scene = wgsl(&format!(
            "@group(0) @binding(0) var source: texture_storage_2d<{format}, read>;
             @group(0) @binding(1) var sink: texture_storage_3d<{format}, write>;
             @compute @workgroup_size(2, 2, 2) fn main(@builtin(global_invocation_id) id: vec3u) {{
                 textureStore(sink, id, textureLoad(source, id.xy) + vec4{ty}(id.xyzx) * {scale});
             }}"
        ));
        assert_eq!(hold(&scene, format), 0);
    }
}

#[test]
fn tints_shaders() {
    if isoshade_testing::shared("").is_none() {
        return;
    }
    let mut outcomes = BTreeMap::<_, usize>::new();
    for path in isoshade_testing::shared_files("public/tint", "spvasm") {
        let Input::Bare(shader) = load::unvalidated_file(&path).unwrap().remove(0).input else {
            unreachable!("it is not a script")
        };
        let options = Options { fuel: 1 << 18, ..Options::default() };
        let outcome = match reflect(&shader, 0).map(|scene| (judge(&scene, &options), scene)) {
            Err(why) => why,
            Ok((Err(Refusal::Undefined(how)), _)) => how.cause.to_string(),
            Ok((Err(refusal), _)) => refusal.to_string(),
            Ok((Ok(judgement), _)) if judgement.constrained().written == 0 => {
                "writes nothing".into()
            }
            Ok((Ok(_), scene)) => match hold(&scene, &path.display().to_string()) {
                0 => "wholly constrained".into(),
                _ => "partly constrained".into(),
            },
        };
        *outcomes.entry(outcome).or_default() += 1;
    }
    let expected = [
        ("a data race", 27),
        ("partly constrained", 10),
        ("the judge ran out of fuel", 5),
        ("wholly constrained", 129),
        ("writes nothing", 90),
    ];
    assert_eq!(outcomes, expected.map(|(outcome, count)| (outcome.to_owned(), count)).into());
}
