use super::reflect;
use crate::load::{self, Input};
use crate::{Bound, Channel, Scene, Shader, amber, corpus};
use isoshade_tools::Validity;

fn shader(name: &str, source: &str) -> Shader {
    match load::contents(name.as_ref(), source.as_bytes()).unwrap().remove(0).input {
        Input::Bare(shader) => shader,
        Input::Script(_) => panic!("{name} is a script"),
    }
}

fn data<'s>(scene: &'s Scene, name: &str) -> &'s [u8] {
    &scene.resources.iter().find(|resource| resource.name == name).unwrap().data
}

const BUFFERS: &str = "
    struct Params { scale: f32, count: u32, basis: mat3x3f }
    @group(0) @binding(3) var<uniform> params: Params;
    @group(1) @binding(0) var<storage, read_write> plain: array<u32>;
    @group(1) @binding(1) var<storage, read_write> counter: atomic<u32>;
    @compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3u) {
        plain[id.x] = atomicAdd(&counter, params.count);
    }";

#[test]
fn buffers_get_values_but_atomics_start_at_zero() {
    let scene = reflect(&shader("a.wgsl", BUFFERS), 0).unwrap();
    let params = data(&scene, "uniform_0_3");
    let float = |at: usize| Channel::Float(32).read(&params[at..]);
    assert!(0.0 < float(0) && float(0) < 1.0);
    assert!((1.0..16.0).contains(&Channel::Uint(32).read(&params[4..])));
    assert!([16, 20, 32, 36].map(|at| float(at).round().abs()) == [1.0, 0.0, 0.0, 1.0]);
    let plain = data(&scene, "storage_1_0");
    assert_eq!(plain.len(), 2 * 256 * 4, "one element for each invocation");
    assert!(plain.chunks(4).all(|word| word != [0; 4]));
    assert!(data(&scene, "storage_1_1").iter().all(|&byte| byte == 0));
}

#[test]
fn a_scene_depends_on_the_shader_and_the_input_set_alone() {
    let shader = shader("a.wgsl", BUFFERS);
    let [first, again, other] = [0, 0, 2].map(|set| reflect(&shader, set).unwrap());
    assert_eq!(first, again);
    assert_ne!(first.fingerprint(), other.fingerprint());
}

#[test]
fn partners_match_blocks_matrices_and_arrays() {
    if isoshade_testing::program("glslangValidator")
        .and(isoshade_testing::program("spirv-val"))
        .is_none()
    {
        return;
    }
    let interface = |direction: &str| {
        format!(
            "#version 450
             layout(location = 0) {direction} Block {{ vec3 a; flat int b[2]; }} block;
             layout(location = 3) {direction} mat2 m;
             layout(location = 5, component = 2) flat {direction} uvec2 u;"
        )
    };
    let vertex = interface("out")
        + "void main() { gl_Position = vec4(0); m = mat2(1); u.x = 1; block.b[1] = 2; }";
    let fragment = interface("in")
        + "layout(binding = 1) uniform sampler2D t; layout(location = 0) out vec4 o;
           void main() { o = texture(t, m[0]) * block.b[1] * u.x; }";
    let [vertex, fragment] = [("a.vert", vertex), ("a.frag", fragment)]
        .map(|(name, it)| reflect(&shader(name, &it), 0).unwrap());
    for scene in [&vertex, &fragment] {
        assert_eq!(load::validity(&scene.shaders[1].binary).unwrap(), Validity::Valid);
    }
    assert_eq!(vertex.pipelines[0].attachments().len(), 1 + 6, "coverage, then each location");
    assert!(matches!(fragment.pipelines[0].bindings[0].bound, Bound::Combined(..)));
}

#[test]
fn a_fragment_shader_that_stores_has_one_pixel_in_odd_input_sets() {
    let source = "@group(0) @binding(0) var<storage, read_write> out: f32;
        @fragment fn main() { out = 1; }";
    let pixels =
        |source, set| data(&reflect(&shader("a.wgsl", source), set).unwrap(), "output_0").len() / 4;
    assert_eq!([pixels(source, 0), pixels(source, 1)], [256, 1]);
    assert_eq!(pixels(&source.replace("out = 1;", ""), 1), 256);
}

#[test]
fn each_element_of_an_array_of_descriptors_gets_its_own() {
    if isoshade_testing::program("glslangValidator").is_none() {
        return;
    }
    let source = "#version 450
        layout(binding = 2) uniform sampler2D t[2]; out vec4 o;
        void main() { o = texture(t[1], vec2(0)); }";
    let scene = reflect(&shader("a.frag", source), 0).unwrap();
    assert!(scene.pipelines[0].bindings.iter().map(|it| it.slot.binding).eq([2, 2]));
    assert_ne!(data(&scene, "texture_0_2_0"), data(&scene, "texture_0_2_1"));
    assert_eq!(amber::read(&amber::write(&scene, "").unwrap()).unwrap(), scene);
}

#[test]
fn what_cannot_be_supplied_is_named() {
    let source = "@group(0) @binding(0) var t: texture_storage_2d<rgb10a2unorm, write>;
        @fragment fn main() { textureStore(t, vec2i(), vec4f()); }";
    assert_eq!(
        reflect(&shader("a.wgsl", source), 0).unwrap_err(),
        "an image of the format Rgb10A2"
    );
}

#[test]
fn a_reflected_scene_survives_amber() {
    let mut shaders = vec![shader("a.wgsl", BUFFERS)];
    shaders.extend(corpus::corpus().unwrap().into_iter().filter_map(|loaded| match loaded.input {
        Input::Bare(shader) => Some(shader),
        Input::Script(_) => None,
    }));
    for shader in shaders {
        let scene = reflect(&shader, 0).unwrap();
        let again = amber::read(&amber::write(&scene, "").unwrap()).unwrap();
        assert_eq!(again.fingerprint(), scene.fingerprint());
        assert_eq!(again, scene);
    }
}
