//! Whether the open device takes a module. Passthrough checks nothing, and a driver that is given
//! what it was not opened for may do anything.

use std::collections::BTreeSet;

use wgpu::Features;

use super::{Gpu, unsupported};
use crate::Stop;
use isoshade_scene::interface::{Interface, Varying};
use isoshade_scene::{Requirement, Scene, Stage};
use isoshade_spirv::needs_scalar_layout;
use isoshade_spirv::{
    Capability, Decoration, Definitions, ExecutionMode, Instruction, Op, StorageClass, Version,
};

/// Vulkan's features that wgpu enables for naga, each with wgpu's own name for it.
const THROUGH_NAGA: [(&str, Features); 13] = [
    ("imageCubeArray", Features::empty()),
    ("sampleRateShading", Features::empty()),
    ("shaderClipDistance", Features::CLIP_DISTANCES),
    ("shaderFloat16", Features::SHADER_F16),
    ("storageBuffer16BitAccess", Features::SHADER_F16),
    ("uniformAndStorageBuffer16BitAccess", Features::SHADER_F16),
    ("shaderFloat64", Features::SHADER_F64),
    ("shaderInt16", Features::SHADER_I16),
    ("shaderInt64", Features::SHADER_INT64),
    ("subgroupBasic", Features::SUBGROUP),
    ("subgroupVote", Features::SUBGROUP),
    ("subgroupArithmetic", Features::SUBGROUP),
    ("subgroupAll", Features::SUBGROUP),
];

/// The features that a device should be opened with, where it has them.
pub fn features() -> impl Iterator<Item = Features> {
    THROUGH_NAGA.into_iter().map(|(_, feature)| feature)
}

/// What an open device has.
#[derive(Debug)]
pub struct Abilities {
    /// The newest SPIR-V that it takes.
    pub newest: Version,
    /// The [key](Self::key) of each Vulkan feature that is enabled, and of each property that is true.
    pub features: BTreeSet<String>,
    /// The Vulkan extensions that are enabled.
    pub extensions: BTreeSet<String>,
    /// Those that the driver has.
    pub offered: BTreeSet<String>,
}

impl Abilities {
    /// Those of a device that wgpu has opened in its own way.
    pub fn through_naga(enabled: Features, newest: Version) -> Self {
        let all = THROUGH_NAGA.into_iter().filter(|&(_, needs)| enabled.contains(needs));
        let features = all.map(|(name, _)| Self::key(name)).collect();
        Self { newest, features, extensions: BTreeSet::new(), offered: BTreeSet::new() }
    }

    /// What the spellings of one name in Vulkan, in Amber and in ash have in common.
    pub fn key(name: &str) -> String {
        let member = name.rsplit('.').next().unwrap_or(name);
        member.replace(|c: char| !c.is_ascii_alphanumeric(), "").to_lowercase()
    }

    pub fn has(&self, feature: &str) -> bool {
        self.features.contains(&Self::key(feature))
    }

    fn has_float_controls(&self) -> bool {
        self.features.iter().any(|name| name.contains("preserve") || name.contains("roundingmode"))
    }

    fn has_capability(&self, capability: Capability) -> bool {
        use Capability::*;
        self.has(match capability {
            Matrix
            | Shader
            | Sampled1D
            | Image1D
            | ImageQuery
            | DerivativeControl
            | StorageImageExtendedFormats
            | SampledBuffer
            | ImageBuffer => return true,
            // Which widths have them shows in the execution modes.
            DenormPreserve
            | DenormFlushToZero
            | SignedZeroInfNanPreserve
            | RoundingModeRTE
            | RoundingModeRTZ => return self.has_float_controls(),
            StencilExportEXT => return self.extensions.contains("VK_EXT_shader_stencil_export"),
            SubgroupBallotKHR => return self.extensions.contains("VK_EXT_shader_subgroup_ballot"),
            SubgroupVoteKHR => return self.extensions.contains("VK_EXT_shader_subgroup_vote"),
            SampleRateShading | InterpolationFunction => "sampleRateShading",
            SampledCubeArray | ImageCubeArray => "imageCubeArray",
            Geometry => "geometryShader",
            MinLod => "shaderResourceMinLod",
            // The instructions show which of their features each needs.
            AtomicFloat16AddEXT
            | AtomicFloat32AddEXT
            | AtomicFloat64AddEXT
            | AtomicFloat16MinMaxEXT
            | AtomicFloat32MinMaxEXT
            | AtomicFloat64MinMaxEXT => return true,
            ShaderNonUniform => "runtimeDescriptorArray",
            PhysicalStorageBufferAddresses => "bufferDeviceAddress",
            GroupNonUniformRotateKHR => "shaderSubgroupRotate",
            Int64Atomics => "shaderBufferInt64Atomics",
            DotProduct
            | DotProductInputAll
            | DotProductInput4x8Bit
            | DotProductInput4x8BitPacked => "shaderIntegerDotProduct",
            GroupNonUniform => "subgroupBasic",
            // Vulkan names the others as SPIR-V does.
            _ => {
                let name = format!("{capability:?}").replace("GroupNonUniform", "subgroup");
                return self.has(&name) || self.has(&format!("shader{name}"));
            }
        })
    }

    fn has_extension(&self, name: &str) -> bool {
        match name.strip_prefix("SPV_").unwrap_or(name) {
            // Vulkan 1.1 has these. What they add is held against the capabilities.
            "KHR_storage_buffer_storage_class"
            | "KHR_16bit_storage"
            | "KHR_variable_pointers"
            | "KHR_shader_draw_parameters" => true,
            "KHR_8bit_storage" => self.has("storageBuffer8BitAccess"),
            "KHR_float_controls" => self.has_float_controls(),
            "KHR_vulkan_memory_model" => self.has("vulkanMemoryModel"),
            "KHR_terminate_invocation" => self.has("shaderTerminateInvocation"),
            "EXT_demote_to_helper_invocation" => self.has("shaderDemoteToHelperInvocation"),
            "KHR_integer_dot_product" => self.has("shaderIntegerDotProduct"),
            "KHR_no_integer_wrap_decoration" => {
                self.newest >= Version::V1_5 && !self.offered.is_empty()
            }
            "KHR_non_semantic_info" => self.extensions.contains("VK_KHR_shader_non_semantic_info"),
            "EXT_descriptor_indexing" => self.has("runtimeDescriptorArray"),
            "KHR_physical_storage_buffer" | "EXT_physical_storage_buffer" => {
                self.has("bufferDeviceAddress")
            }
            "KHR_subgroup_rotate" => self.has("shaderSubgroupRotate"),
            "EXT_shader_atomic_float_add" => self.extensions.contains("VK_EXT_shader_atomic_float"),
            "EXT_shader_atomic_float_min_max" | "EXT_shader_atomic_float16_add" => {
                self.extensions.contains("VK_EXT_shader_atomic_float2")
            }
            "KHR_shader_ballot" => self.has_capability(Capability::SubgroupBallotKHR),
            "KHR_subgroup_vote" => self.has_capability(Capability::SubgroupVoteKHR),
            "EXT_shader_stencil_export" => self.has_capability(Capability::StencilExportEXT),
            _ => false,
        }
    }

    /// Names the first thing that the module needs and the device lacks.
    pub fn check(&self, interface: &Interface) -> Result<(), Stop> {
        let module = interface.module;
        if module.version > self.newest {
            return unsupported(format!("SPIR-V {}", module.version));
        }
        if let Some(capability) = module.capabilities().find(|&it| !self.has_capability(it)) {
            return unsupported(format!("the capability {capability:?}"));
        }
        if let Some(extension) = module.extensions().find(|name| !self.has_extension(name)) {
            return unsupported(format!("the extension {extension}"));
        }
        let mut needs =
            module.instructions.iter().filter_map(|it| feature_for(it, &interface.definitions));
        if let Some(feature) = needs.find(|feature| !self.has(feature)) {
            return unsupported(format!("the feature {feature}"));
        }
        // Behind naga, the layout is naga's to take or to refuse.
        if !self.offered.is_empty() && !self.has("scalarBlockLayout") && needs_scalar_layout(module)
        {
            return unsupported("the feature scalarBlockLayout");
        }
        match Stage::of(interface.entry.model)
            .filter(|_| has_subgroups(interface) && !self.has("subgroupAll"))
        {
            Some(stage) if !self.has(&format!("subgroup{stage}")) => {
                unsupported(format!("subgroups in a {stage} shader"))
            }
            _ => Ok(()),
        }
    }

    /// Whether a compute shader has subgroups, and can require them to be full. Vulkan allows that where each
    /// row of the workgroup holds whole subgroups of the device's `greatest` size.
    pub fn fills_subgroups(&self, interface: &Interface, greatest: u32) -> bool {
        self.has("computeFullSubgroups")
            && has_subgroups(interface)
            && interface.workgroup_size().is_some_and(|[x, ..]| x.is_multiple_of(greatest))
    }

    /// Names the first thing that a script asks for and the device lacks.
    pub fn check_requirements(&self, scene: &Scene) -> Result<(), Stop> {
        let lacking = scene.requirements.iter().find_map(|requirement| match requirement {
            Requirement::InstanceExtension(_) => None,
            Requirement::DeviceExtension(name) => (!self.offered.contains(name)).then_some(name),
            Requirement::Feature(name) | Requirement::Property(name) => {
                (!self.has(name)).then_some(name)
            }
        });
        lacking.map_or(Ok(()), |name| unsupported(format!("{name}, which the script requires")))
    }
}

fn has_subgroups(interface: &Interface) -> bool {
    interface.module.capabilities().any(isoshade_spirv::is_of_subgroups)
}

/// The feature that an instruction needs, where no capability says so.
fn feature_for(inst: &Instruction, defs: &Definitions) -> Option<String> {
    use ExecutionMode::*;
    Some(match inst.op {
        op @ (Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT) => {
            let (class, ty) = defs.pointee(inst.id_at(0)?)?;
            let memory = match class {
                StorageClass::Workgroup => "Shared",
                StorageClass::Image => "Image",
                _ => "Buffer",
            };
            let kind = if op == Op::AtomicFAddEXT { "Add" } else { "MinMax" };
            format!("shader{memory}Float{}Atomic{kind}", defs.components(ty)?.0.bits())
        }
        Op::TerminateInvocation => "shaderTerminateInvocation".to_owned(),
        Op::Variable if inst.word_at(0)? == StorageClass::Workgroup as u32 => {
            inst.id_at(1).map(|_| "shaderZeroInitializeWorkgroupMemory".to_owned())?
        }
        Op::ExecutionMode | Op::ExecutionModeId => match ExecutionMode::from_u32(inst.word_at(1)?)?
        {
            LocalSizeId => "maintenance4".to_owned(),
            mode @ (DenormPreserve
            | DenormFlushToZero
            | SignedZeroInfNanPreserve
            | RoundingModeRTE
            | RoundingModeRTZ) => format!("shader{mode:?}Float{}", inst.word_at(2)?),
            _ => return None,
        },
        _ => return None,
    })
}

/// Names the first thing that a script asks for and the device lacks. Behind naga, only what the
/// modules need counts.
pub fn check_requirements(gpu: &Gpu, scene: &Scene) -> Result<(), Stop> {
    if gpu.is_passthrough { gpu.abilities.check_requirements(scene) } else { Ok(()) }
}

/// Names the first thing that the module needs and the device lacks.
pub fn check(gpu: &Gpu, interface: &Interface) -> Result<(), Stop> {
    gpu.abilities.check(interface)?;
    let is_flat = |it: &Varying| interface.definitions.has(it.variable, Decoration::Flat);
    if gpu.device.adapter_info().backend == wgpu::Backend::Gl
        && interface.varyings(StorageClass::Input).iter().any(is_flat)
    {
        return unsupported("a flat input, which OpenGL takes from a triangle's last vertex");
    }
    let limits = gpu.device.limits();
    let most = [
        limits.max_compute_workgroup_size_x,
        limits.max_compute_workgroup_size_y,
        limits.max_compute_workgroup_size_z,
    ];
    check_workgroup(interface, most, limits.max_compute_invocations_per_workgroup)
}

/// Holds a workgroup against the limits on its sides and on its invocations.
pub fn check_workgroup(interface: &Interface, sides: [u32; 3], volume: u32) -> Result<(), Stop> {
    let size = interface.workgroup_size().unwrap_or([1; 3]);
    let invocations = size.into_iter().fold(1, u32::saturating_mul);
    if invocations > volume || (0..3).any(|at| size[at] > sides[at]) {
        return unsupported(format!("a workgroup of {size:?}"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subgroups::probe;

    #[test]
    fn full_subgroups_are_required_only_where_vulkan_allows() {
        let fills = |size, feature: &str| {
            let shader = probe(size).unwrap().shaders.remove(0);
            let module = shader.binary.decode().unwrap();
            let mut abilities = Abilities::through_naga(Features::SUBGROUP, Version::V1_6);
            abilities.features.insert(Abilities::key(feature));
            abilities.fills_subgroups(&Interface::of_shader(&module, &shader).unwrap(), 8)
        };
        assert!(fills([16, 3, 1], "computeFullSubgroups"));
        assert!(!fills([4, 4, 1], "computeFullSubgroups"));
        assert!(!fills([16, 3, 1], "subgroupSizeControl"));
    }
}
