//! What passes between a shader and the fixed functions around it.

use super::{allowed, assert_spans, fragment_script, judged, redrawn, refusal, shaders, wgsl};
use crate::{Allowed, Refusal};
use isoshade_scene::{Channel, Format, Program, Scene, ShaderId, amber, reflect};
use isoshade_spirv::{Decoration, Instruction, Op, Operand, Section};

fn first_output(scene: &Scene) -> Allowed {
    judged(scene).components(scene.outputs()[0]).next().unwrap().2
}

#[test]
fn an_output_of_another_kind_than_its_attachment_is_undefined() {
    let kinds = [("i", Channel::Sint(32)), ("u", Channel::Uint(32)), ("f", Channel::Float(32))];
    for (suffix, own) in kinds {
        let scene = wgsl(&format!(
            "@fragment fn main() -> @location(0) vec4{suffix} {{ return vec4{suffix}(); }}"
        ));
        for (_, channel) in kinds {
            let expected = if channel == own { Allowed::Exact(0) } else { Allowed::Undefined };
            assert_eq!(first_output(&redrawn(scene.clone(), 2, Format::new(channel, 4))), expected);
        }
    }
}

#[test]
fn an_image_of_another_kind_than_its_type_does_not_fit() {
    let mut scene = wgsl(
        "@group(0) @binding(0) var t: texture_2d<u32>;
         @fragment fn main() -> @location(0) vec4u { return textureLoad(t, vec2u(), 0); }",
    );
    assert_eq!(refusal(&scene), None);
    let texture = scene.pipelines[0].bindings[0].bound.resource().unwrap();
    let channel = &mut scene.resources[texture.0].format.channel;
    *channel = Channel::Sint(channel.bits() as u8);
    assert!(
        matches!(refusal(&scene), Some(Refusal::Misfit(why)) if why.ends_with("unsigned integers"))
    );
}

#[test]
fn a_block_with_scalar_layout_is_reflected_and_judged() {
    let text = "OpCapability Shader  OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"  OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %array ArrayStride 12  OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0  OpDecorate %buffer Binding 0
        %void = OpTypeVoid  %function = OpTypeFunction %void  %u32 = OpTypeInt 32 0  %uvec3 = OpTypeVector %u32 3
        %0u = OpConstant %u32 0  %1u = OpConstant %u32 1  %4u = OpConstant %u32 4  %99u = OpConstant %u32 99
        %value = OpConstantComposite %uvec3 %99u %99u %99u  %array = OpTypeArray %uvec3 %4u  %block = OpTypeStruct %array
        %to_block = OpTypePointer StorageBuffer %block  %to_uvec3 = OpTypePointer StorageBuffer %uvec3
        %buffer = OpVariable %to_block StorageBuffer  %main = OpFunction %void None %function  %entry = OpLabel
        %second = OpAccessChain %to_uvec3 %buffer %0u %1u  OpStore %second %value  OpReturn  OpFunctionEnd";
    let module = isoshade_spirv::text::assemble(text, None).unwrap();
    assert!(isoshade_spirv::needs_scalar_layout(&module));
    let mut shader = shaders("@compute @workgroup_size(1) fn main() {}").remove(0);
    shader.binary = module.encode();
    let words = allowed(&reflect(&shader, 0).unwrap());
    let written = (0..words.len()).filter(|&at| words[at] == Allowed::Exact(99));
    assert_eq!((words.len(), Vec::from_iter(written)), (12, vec![3, 4, 5]));
}

#[test]
fn a_relaxed_input_may_be_interpolated_in_sixteen_bits() {
    let source = "struct Both { @builtin(position) place: vec4f, @location(0) u: f32 }
         @vertex fn corner(@location(0) p: vec4f) -> Both { return Both(p * W, p.x * 100.0); }
         @fragment fn paint(@location(0) u: f32) -> @location(0) f32 { return u; }";
    for w in ["1.0", "(1.5 + 0.5 * p.y)"] {
        let mut scene = amber::read(&fragment_script(255, "")).unwrap();
        scene.shaders = shaders(&source.replace('W', w));
        let Program::Graphics { attachments, .. } = &scene.pipelines[0].program else {
            unreachable!()
        };
        let image = attachments[0].image;
        let middle =
            |scene: &Scene| judged(scene).components(image).nth(127 * 255 + 100).unwrap().2;
        let Allowed::Range(lo, hi) = middle(&scene) else { panic!("{:?}", middle(&scene)) };
        let mut module = scene.shaders[1].binary.decode().unwrap();
        let is_input =
            |inst: &&Instruction| inst.word_at(0) == Some(spirv::StorageClass::Input as u32);
        let input = module.all(Op::Variable).find(is_input).unwrap().id.unwrap();
        let operands = [input.into(), Operand::Word(Decoration::RelaxedPrecision as u32)];
        module.append(Section::Annotations, Instruction::new(Op::Decorate, operands));
        // Halves around 100, the value at a vertex, are a sixteenth apart.
        assert_spans(
            middle(&scene.with_binary(ShaderId(1), module.encode())),
            lo - 0.25,
            hi + 0.25,
        );
    }
}
