//! The optional features of Vulkan that synthesis uses. Each witness is the plainest shader with one, so a
//! device that passes it has the feature.

use isoshade_spirv::Feature::*;

use crate::quirks::Effect::*;
use crate::quirks::Scope::*;
use crate::quirks::{Quirk, Witness};

/// The tools of a quirk that any Vulkan device may have.
const ANY_DEVICE: &[&str] = &["vulkan"];

/// The lines of a witness with an atomic operation on a float.
macro_rules! float_atomic {
    ($capability:literal, $extension:literal, $op:literal) => {
        concat!(
            "OpCapability ",
            $capability,
            "
            OpExtension \"",
            $extension,
            "\"
            OpDecorate %Real Block
            OpMemberDecorate %Real 0 Offset 0
            OpDecorate %real DescriptorSet 0
            OpDecorate %real Binding 1
            %Real = OpTypeStruct %float
            %pReal = OpTypePointer StorageBuffer %Real
            %pFloat = OpTypePointer StorageBuffer %float
            %real = OpVariable %pReal StorageBuffer
            %half = OpConstant %float 0.5
            %place = OpAccessChain %pFloat %real %zero
            %old = ",
            $op,
            " %float %place %one %zero %half"
        )
    };
}

/// The lines of a witness with an atomic sum of floats.
pub const FLOAT_SUM: &str =
    float_atomic!("AtomicFloat32AddEXT", "SPV_EXT_shader_atomic_float_add", "OpAtomicFAddEXT");

pub static QUIRKS: &[Quirk] = &[
    Quirk {
        tools: ANY_DEVICE,
        scope: Whole,
        fixed_in: None,
        reason: "the device has no device addresses",
        effects: &[Lacks(DeviceAddresses)],
        witness: Witness {
            target: "wgpu",
            lines: "OpCapability PhysicalStorageBufferAddresses
                OpExtension \"SPV_KHR_physical_storage_buffer\"
                OpDecorate %Root Block
                OpMemberDecorate %Root 0 Offset 0
                OpDecorate %root DescriptorSet 0
                OpDecorate %root Binding 1
                %Address = OpTypePointer PhysicalStorageBuffer %uint
                %Root = OpTypeStruct %Address
                %pRoot = OpTypePointer Uniform %Root
                %pAddress = OpTypePointer Uniform %Address
                %root = OpVariable %pRoot Uniform
                %place = OpAccessChain %pAddress %root %zero
                %address = OpLoad %Address %place
                %word = OpLoad %uint %address Aligned 4
                OpStore %out %word",
        },
    },
    Quirk {
        tools: &["SwiftShader"],
        scope: Whole,
        fixed_in: None,
        reason: "SwiftShader crashes on a device address in a phi or in the value of a struct",
        effects: &[Lacks(KeptAddresses)],
        witness: Witness {
            target: "vulkan:swiftshader",
            lines: "OpCapability PhysicalStorageBufferAddresses
                OpExtension \"SPV_KHR_physical_storage_buffer\"
                OpDecorate %Root Block
                OpMemberDecorate %Root 0 Offset 0
                OpMemberDecorate %Root 1 Offset 8
                OpDecorate %Address ArrayStride 4
                OpDecorate %root DescriptorSet 0
                OpDecorate %root Binding 1
                %Address = OpTypePointer PhysicalStorageBuffer %uint
                %Root = OpTypeStruct %Address %Address
                %pRoot = OpTypePointer Uniform %Root
                %root = OpVariable %pRoot Uniform
                %pAddress = OpTypePointer Uniform %Address
                %first = OpAccessChain %pAddress %root %zero
                %usual = OpLoad %Address %first
                %isSmall = OpULessThan %bool %x %max
                OpSelectionMerge %end None
                OpBranchConditional %isSmall %then %end
                %then = OpLabel
                %second = OpAccessChain %pAddress %root %one
                %other = OpLoad %Address %second
                OpAtomicStore %out %one %zero %two
                OpBranch %end
                %end = OpLabel
                %kept = OpPhi %Address %usual %entry %other %then
                %address = OpPtrAccessChain %Address %kept %zero
                %word = OpLoad %uint %address Aligned 4
                OpStore %out %word",
        },
    },
    Quirk {
        tools: ANY_DEVICE,
        scope: Whole,
        fixed_in: None,
        reason: "the device has no variable pointers",
        effects: &[Lacks(VariablePointers)],
        witness: Witness {
            target: "vulkan:swiftshader",
            lines: "OpCapability VariablePointers
                %either = OpSelect %pWord %true %out %out
                OpStore %either %max",
        },
    },
    Quirk {
        tools: ANY_DEVICE,
        scope: Whole,
        fixed_in: None,
        reason: "the device has no arrays of buffers and textures without a length and with non-uniform indices",
        effects: &[Lacks(DescriptorArrays)],
        witness: Witness {
            target: "vulkan:lavapipe",
            lines: "OpCapability RuntimeDescriptorArray
                OpCapability ShaderNonUniform
                OpCapability StorageBufferArrayNonUniformIndexing
                OpCapability SampledImageArrayNonUniformIndexing
                OpExtension \"SPV_EXT_descriptor_indexing\"
                OpDecorate %all DescriptorSet 1
                OpDecorate %all Binding 0
                OpDecorate %chosen NonUniform
                %All = OpTypeRuntimeArray %Data
                %pAll = OpTypePointer StorageBuffer %All
                %all = OpVariable %pAll StorageBuffer
                %chosen = OpAccessChain %pWord %all %x %zero
                OpStore %chosen %max",
        },
    },
    Quirk {
        tools: ANY_DEVICE,
        scope: Whole,
        fixed_in: None,
        reason: "the device has no atomic sums of floats",
        effects: &[Lacks(FloatAtomics)],
        witness: Witness { target: "vulkan:swiftshader", lines: FLOAT_SUM },
    },
    Quirk {
        tools: ANY_DEVICE,
        scope: Whole,
        fixed_in: None,
        reason: "the device has no atomic minima and maxima of floats",
        effects: &[Lacks(FloatAtomicBounds)],
        witness: Witness {
            target: "vulkan:swiftshader",
            lines: float_atomic!(
                "AtomicFloat32MinMaxEXT",
                "SPV_EXT_shader_atomic_float_min_max",
                "OpAtomicFMaxEXT"
            ),
        },
    },
];
