//! Whether the open device takes a module. Passthrough checks nothing, and a driver that is given
//! what it was not opened for may do anything.

use wgpu::Features;

use super::{Gpu, unsupported};
use crate::scene::interface::Interface;
use crate::spirv::{Capability, ExecutionMode, Op, StorageClass, Version};
use crate::target::Stop;

/// Each capability that wgpu can enable, with the feature that does.
const CAPABILITIES: [(Capability, Features); 21] = [
    (Capability::Matrix, Features::empty()),
    (Capability::Shader, Features::empty()),
    (Capability::Sampled1D, Features::empty()),
    (Capability::Image1D, Features::empty()),
    (Capability::SampledBuffer, Features::empty()),
    (Capability::ImageBuffer, Features::empty()),
    (Capability::ImageQuery, Features::empty()),
    (Capability::DerivativeControl, Features::empty()),
    (Capability::StorageImageExtendedFormats, Features::empty()),
    (Capability::SampleRateShading, Features::empty()),
    (Capability::InterpolationFunction, Features::empty()),
    (Capability::ClipDistance, Features::CLIP_DISTANCES),
    (Capability::Float16, Features::SHADER_F16),
    (Capability::StorageBuffer16BitAccess, Features::SHADER_F16),
    (Capability::UniformAndStorageBuffer16BitAccess, Features::SHADER_F16),
    (Capability::Float64, Features::SHADER_F64),
    (Capability::Int16, Features::SHADER_I16),
    (Capability::Int64, Features::SHADER_INT64),
    (Capability::GroupNonUniform, Features::SUBGROUP),
    (Capability::GroupNonUniformVote, Features::SUBGROUP),
    (Capability::GroupNonUniformArithmetic, Features::SUBGROUP),
];

/// The extensions that Vulkan 1.1 takes with no feature beyond those of the capabilities.
const EXTENSIONS: [&str; 2] = ["SPV_KHR_storage_buffer_storage_class", "SPV_KHR_16bit_storage"];

/// The extensions that a Vulkan 1.3 device takes, as it is opened for passthrough.
const EXTENSIONS_1_3: [&str; 3] = [
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_terminate_invocation",
    "SPV_EXT_demote_to_helper_invocation",
];

/// The features that a device should be opened with, where it has them.
pub fn features() -> impl Iterator<Item = Features> {
    CAPABILITIES.into_iter().map(|(_, feature)| feature)
}

/// Names the first thing that the module needs and the device lacks.
pub fn check(gpu: &Gpu, interface: &Interface) -> Result<(), Stop> {
    let module = interface.module;
    if module.version > gpu.newest {
        return unsupported(format!("SPIR-V {}", module.version));
    }
    let enabled = gpu.device.features();
    let has_1_3 = gpu.is_passthrough && gpu.newest == Version::V1_6;
    let has = |wanted| {
        CAPABILITIES.iter().any(|&(it, needs)| it == wanted && enabled.contains(needs))
            || has_1_3 && wanted == Capability::DemoteToHelperInvocation
    };
    if let Some(capability) = module.capabilities().find(|&capability| !has(capability)) {
        return unsupported(format!("the capability {capability:?}"));
    }

    let is_taken = |name: &String| {
        EXTENSIONS.contains(&name.as_str()) || has_1_3 && EXTENSIONS_1_3.contains(&name.as_str())
    };
    if let Some(extension) = module.extensions().find(|name| !is_taken(name)) {
        return unsupported(format!("the extension {extension}"));
    }
    for inst in &module.instructions {
        match inst.op {
            Op::TerminateInvocation if !has_1_3 => return unsupported("OpTerminateInvocation"),
            Op::ExecutionModeId if inst.word_at(1) == Some(ExecutionMode::LocalSizeId as u32) => {
                return unsupported("LocalSizeId");
            }
            Op::Variable
                if inst.word_at(0) == Some(StorageClass::Workgroup as u32)
                    && inst.id_at(1).is_some() =>
            {
                return unsupported("an initialiser of workgroup memory");
            }
            _ => {}
        }
    }
    let limits = gpu.device.limits();
    let size = interface.workgroup_size().unwrap_or([1; 3]);
    let most = [
        limits.max_compute_workgroup_size_x,
        limits.max_compute_workgroup_size_y,
        limits.max_compute_workgroup_size_z,
    ];
    let invocations = size.into_iter().fold(1, u32::saturating_mul);
    if invocations > limits.max_compute_invocations_per_workgroup
        || (0..3).any(|at| size[at] > most[at])
    {
        return unsupported(format!("a workgroup of {size:?}"));
    }
    Ok(())
}
