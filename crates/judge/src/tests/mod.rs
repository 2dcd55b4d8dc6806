//! Tests of the judge as a whole, and what they share.

mod drivers;
mod floats;
mod instructions;
mod interfaces;
mod limits;
mod model;
mod races;
mod robustness;
mod undefined;

use std::sync::{LazyLock, Mutex, PoisonError};

use super::{Allowed, Judgement, Options, Refusal, judge};
use isoshade_scene::load::{self, Input};
use isoshade_scene::{
    Command, Format, ImageShape, Outputs, Program, Resource, ResourceId, Scene, Shader, Vertices,
    amber, reflect,
};
use isoshade_targets::gpu::Gpu;
use isoshade_targets::{Driver, Fault};

/// The driver that the tests share. It is hardware only if `VK_DRIVER_FILES` chooses that.
static GPU: LazyLock<Option<Mutex<Gpu>>> = LazyLock::new(|| {
    let gpu = Gpu::passthrough(&Driver::Any).ok();
    let is_chosen = std::env::var_os("VK_DRIVER_FILES").is_some();
    gpu.filter(|gpu| gpu.adapter.is_software || is_chosen).map(Mutex::new)
});

/// Whether the driver is the one named, for the few faults that `docs/judge.md` lists.
fn driver_is(name: &str) -> bool {
    GPU.as_ref().is_some_and(|gpu| {
        gpu.lock().unwrap_or_else(PoisonError::into_inner).adapter.short_name() == name
    })
}

/// What a real driver makes of `scene`, unless there is none or it is known to lack a type.
fn on_driver(scene: &Scene) -> Option<Outputs> {
    let Some(gpu) = &*GPU else {
        isoshade_testing::skip_without("a software Vulkan driver");
        return None;
    };
    // SwiftShader has no types of 16 or 64 bits.
    let may_lack = driver_is("swiftshader");
    match gpu.lock().unwrap_or_else(PoisonError::into_inner).run(scene) {
        Ok(outputs) => Some(outputs),
        Err(stop)
            if may_lack
                && stop.fault == Fault::Unsupported
                && stop.message.starts_with("the capability") =>
        {
            eprintln!("skipped: the driver lacks {}", stop.message);
            None
        }
        Err(stop) => panic!("{}", stop.message),
    }
}

fn judged(scene: &Scene) -> Judgement {
    judge(scene, &Options::default()).unwrap()
}

fn refusal(scene: &Scene) -> Option<Refusal> {
    judge(scene, &Options::default()).err()
}

/// The share of what is written that is constrained.
fn share(judgement: &Judgement) -> f64 {
    let counts = judgement.constrained();
    counts.constrained as f64 / counts.written as f64
}

/// What is allowed in each component of the scene's first resource.
fn allowed(scene: &Scene) -> Vec<Allowed> {
    judged(scene).components(ResourceId(0)).map(|(.., allowed)| allowed).collect()
}

/// The entry points of a WGSL module.
fn shaders(source: &str) -> Vec<Shader> {
    let all = load::contents("test.wgsl".as_ref(), source.as_bytes()).unwrap();
    let shader = |loaded: load::Loaded| match loaded.without_sources().input {
        Input::Bare(shader) => shader,
        Input::Script(_) => unreachable!("WGSL is not a script"),
    };
    all.into_iter().map(shader).collect()
}

/// The reflected scene of a WGSL shader.
fn wgsl(source: &str) -> Scene {
    reflect(&shaders(source)[0], 0).unwrap()
}

/// A reflected scene of a fragment shader, drawn at `side` × `side` pixels in `format`.
fn redrawn(mut scene: Scene, side: u32, format: Format) -> Scene {
    let Program::Graphics { size, attachments, .. } = &mut scene.pipelines[0].program else {
        unreachable!()
    };
    *size = [side; 2];
    scene.resources[attachments[0].image.0] =
        Resource::blank_image("image".into(), ImageShape::flat(side, side), format);
    let Some(Command::Draw { vertices, .. }) = scene.commands.last_mut() else { unreachable!() };
    *vertices = Vertices::Rect { position: [0.0; 2], size: [side as f32; 2] };
    scene
}

/// The declarations that [`compute`] and [`fragment`] give to a test's instructions.
const DECLARATIONS: &str = "
    %void = OpTypeVoid  %function = OpTypeFunction %void  %bool = OpTypeBool
    %u32 = OpTypeInt 32 0  %i32 = OpTypeInt 32 1  %f32 = OpTypeFloat 32
    %vec2 = OpTypeVector %f32 2  %vec4 = OpTypeVector %f32 4  %uvec2 = OpTypeVector %u32 2
    %true = OpConstantTrue %bool  %false = OpConstantFalse %bool  %undefined = OpUndef %u32
    %0u = OpConstant %u32 0  %1u = OpConstant %u32 1  %2u = OpConstant %u32 2
    %3u = OpConstant %u32 3  %4u = OpConstant %u32 4  %31u = OpConstant %u32 31
    %32u = OpConstant %u32 32  %64u = OpConstant %u32 64  %minus_1 = OpConstant %u32 0xffffffff
    %least = OpConstant %u32 0x80000000  %most = OpConstant %u32 0x7fffffff
    %workgroup_order = OpConstant %u32 0x108  %buffer_order = OpConstant %u32 0x48
    %0f = OpConstant %f32 0  %1f = OpConstant %f32 1  %8f = OpConstant %f32 8
    %41f = OpConstant %f32 41  %big = OpConstant %f32 16777216  %pair = OpConstantComposite %uvec2 %1u %2u
    %words = OpTypeRuntimeArray %u32  %block = OpTypeStruct %words  %four = OpTypeArray %u32 %4u
    %to_block = OpTypePointer Uniform %block  %to_word = OpTypePointer Uniform %u32
    %to_own_four = OpTypePointer Private %four  %to_own = OpTypePointer Private %u32
    %buffer = OpVariable %to_block Uniform  %own = OpVariable %to_own_four Private";

const DECORATIONS: &str = "
    OpDecorate %words ArrayStride 4  OpDecorate %block BufferBlock  OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0  OpDecorate %buffer Binding 0  OpDecorate %buffer Coherent";

/// Splits a test's text into its decorations, which end at a `---`, and its instructions.
fn sections(text: &str) -> (&str, &str) {
    text.split_once("---").unwrap_or(("", text))
}

/// `groups` workgroups of `size` invocations that run `text`, with a buffer of 256 zeros.
///
/// `%id` is the invocation's global index, `%mine` points to its word of the buffer, and `%first`
/// to the first word. `%shared` is a word of workgroup memory.
fn compute(groups: u32, size: u32, text: &str) -> Scene {
    amber::read(&compute_script(groups, size, text)).unwrap()
}

/// The script of a [`compute`] scene.
fn compute_script(groups: u32, size: u32, text: &str) -> String {
    let (decorations, body) = sections(text);
    format!(
        "SHADER compute test SPIRV-ASM
         OpCapability Shader  OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" %global  OpExecutionMode %main LocalSize {size} 1 1
         OpDecorate %global BuiltIn GlobalInvocationId  {decorations} {DECORATIONS} {DECLARATIONS}
         %uvec3 = OpTypeVector %u32 3  %to_uvec3 = OpTypePointer Input %uvec3
         %global = OpVariable %to_uvec3 Input
         %to_shared = OpTypePointer Workgroup %u32  %shared = OpVariable %to_shared Workgroup
         %main = OpFunction %void None %function  %entry = OpLabel
         %ids = OpLoad %uvec3 %global  %id = OpCompositeExtract %u32 %ids 0
         %mine = OpAccessChain %to_word %buffer %0u %id  %first = OpAccessChain %to_word %buffer %0u %0u
         {body}
         OpReturn  OpFunctionEnd\nEND
         BUFFER words DATA_TYPE uint32 SIZE 256 FILL 0
         PIPELINE compute pipeline
           ATTACH test
           BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
         END
         RUN pipeline {groups} 1 1"
    )
}

/// A square of `side` pixels that run `text`, with a buffer of 256 zeros and then a float image.
///
/// `%x` is the pixel's centre, `%first` points to the buffer's first word, `%texture` is a sampled
/// image of ones, and `%colour` is the output.
fn fragment(side: u32, text: &str) -> Scene {
    amber::read(&fragment_script(side, text)).unwrap()
}

/// The script of a [`fragment`] scene.
fn fragment_script(side: u32, text: &str) -> String {
    let (decorations, body) = sections(text);
    format!(
        "SHADER vertex corners PASSTHROUGH
         SHADER fragment test SPIRV-ASM
         OpCapability Shader  OpCapability DemoteToHelperInvocation  OpMemoryModel Logical GLSL450
         OpEntryPoint Fragment %main \"main\" %place %colour  OpExecutionMode %main OriginUpperLeft
         OpDecorate %place BuiltIn FragCoord  OpDecorate %colour Location 0
         OpDecorate %combined DescriptorSet 0  OpDecorate %combined Binding 1
         {decorations} {DECORATIONS} {DECLARATIONS}
         %to_input = OpTypePointer Input %vec4  %place = OpVariable %to_input Input
         %to_output = OpTypePointer Output %f32  %colour = OpVariable %to_output Output
         %image = OpTypeImage %f32 2D 0 0 0 1 Unknown  %sampled = OpTypeSampledImage %image
         %to_sampled = OpTypePointer UniformConstant %sampled  %combined = OpVariable %to_sampled UniformConstant
         %main = OpFunction %void None %function  %entry = OpLabel
         %xyzw = OpLoad %vec4 %place  %x = OpCompositeExtract %f32 %xyzw 0
         %first = OpAccessChain %to_word %buffer %0u %0u  %texture = OpLoad %sampled %combined
         {body}
         OpReturn  OpFunctionEnd\nEND
         BUFFER words DATA_TYPE uint32 SIZE 256 FILL 0
         BUFFER image FORMAT R32_SFLOAT
         IMAGE ones FORMAT R32_SFLOAT DIM_2D WIDTH 2 HEIGHT 2 FILL 1.0
         SAMPLER nearest
         PIPELINE graphics pipeline
           ATTACH corners
           ATTACH test
           FRAMEBUFFER_SIZE {side} {side}
           BIND BUFFER image AS color LOCATION 0
           BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
           BIND BUFFER ones AS combined_image_sampler SAMPLER nearest DESCRIPTOR_SET 0 BINDING 1
         END
         RUN pipeline DRAW_RECT POS 0 0 SIZE {side} {side}"
    )
}

/// What is allowed in each pixel of a [`fragment`] scene.
fn pixels(scene: &Scene) -> Vec<Allowed> {
    judged(scene).components(ResourceId(1)).map(|(.., allowed)| allowed).collect()
}

/// Instructions that run `then` if `%condition` holds.
fn only_if(then: &str) -> String {
    format!(
        "OpSelectionMerge %merge None  OpBranchConditional %condition %then %merge
         %then = OpLabel  {then}  OpBranch %merge  %merge = OpLabel\n"
    )
}

fn exactly(number: f32) -> Allowed {
    Allowed::Exact(number.to_bits().into())
}

#[track_caller]
fn assert_spans(allowed: Allowed, least: f64, most: f64) {
    assert!(matches!(allowed, Allowed::Range(lo, hi) if lo <= least && most <= hi), "{allowed:?}");
}
