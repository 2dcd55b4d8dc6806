//! What Amber must be told to ask of a device for a scene.

use std::collections::BTreeSet;

use crate::interface::Interface;
use crate::{
    BlendFactor, Command, Pipeline, PolygonMode, Requirement, Scene, Shader, Stage, Subgroups,
    Topology,
};
use isoshade_spirv::{Capability as C, Instruction, Op, StorageClass, Version};

/// The feature that each capability needs.
const FEATURES: &[(C, &str)] = &[
    (C::Geometry, "geometryShader"),
    (C::Float64, "shaderFloat64"),
    (C::Int64, "shaderInt64"),
    (C::Int16, "shaderInt16"),
    (C::ImageGatherExtended, "shaderImageGatherExtended"),
    (C::StorageImageMultisample, "shaderStorageImageMultisample"),
    (C::StorageImageExtendedFormats, "shaderStorageImageExtendedFormats"),
    (C::StorageImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat"),
    (C::StorageImageWriteWithoutFormat, "shaderStorageImageWriteWithoutFormat"),
    (C::UniformBufferArrayDynamicIndexing, "shaderUniformBufferArrayDynamicIndexing"),
    (C::SampledImageArrayDynamicIndexing, "shaderSampledImageArrayDynamicIndexing"),
    (C::StorageBufferArrayDynamicIndexing, "shaderStorageBufferArrayDynamicIndexing"),
    (C::StorageImageArrayDynamicIndexing, "shaderStorageImageArrayDynamicIndexing"),
    (C::ClipDistance, "shaderClipDistance"),
    (C::CullDistance, "shaderCullDistance"),
    (C::ImageCubeArray, "imageCubeArray"),
    (C::SampledCubeArray, "imageCubeArray"),
    (C::SampleRateShading, "sampleRateShading"),
    (C::InterpolationFunction, "sampleRateShading"),
    (C::SparseResidency, "shaderResourceResidency"),
    (C::MinLod, "shaderResourceMinLod"),
    (C::Float16, "Float16Int8Features.shaderFloat16"),
    (C::Int8, "Float16Int8Features.shaderInt8"),
    (C::StorageBuffer16BitAccess, "Storage16BitFeatures.storageBuffer16BitAccess"),
    (
        C::UniformAndStorageBuffer16BitAccess,
        "Storage16BitFeatures.uniformAndStorageBuffer16BitAccess",
    ),
    (C::StoragePushConstant16, "Storage16BitFeatures.storagePushConstant16"),
    (C::StorageInputOutput16, "Storage16BitFeatures.storageInputOutput16"),
    (C::StorageBuffer8BitAccess, "Storage8BitFeatures.storageBuffer8BitAccess"),
    (C::UniformAndStorageBuffer8BitAccess, "Storage8BitFeatures.uniformAndStorageBuffer8BitAccess"),
    (C::StoragePushConstant8, "Storage8BitFeatures.storagePushConstant8"),
    (C::VariablePointers, "VariablePointerFeatures.variablePointers"),
    (C::VariablePointersStorageBuffer, "VariablePointerFeatures.variablePointersStorageBuffer"),
    (C::VulkanMemoryModel, "VulkanMemoryModelFeatures.vulkanMemoryModel"),
    (C::VulkanMemoryModelDeviceScope, "VulkanMemoryModelFeatures.vulkanMemoryModelDeviceScope"),
    (C::PhysicalStorageBufferAddresses, "BufferDeviceAddressFeatures.bufferDeviceAddress"),
    (C::GroupNonUniform, "SubgroupSupportedOperations.basic"),
    (C::GroupNonUniformVote, "SubgroupSupportedOperations.vote"),
    (C::GroupNonUniformArithmetic, "SubgroupSupportedOperations.arithmetic"),
    (C::GroupNonUniformBallot, "SubgroupSupportedOperations.ballot"),
    (C::GroupNonUniformShuffle, "SubgroupSupportedOperations.shuffle"),
    (C::GroupNonUniformShuffleRelative, "SubgroupSupportedOperations.shuffleRelative"),
    (C::GroupNonUniformClustered, "SubgroupSupportedOperations.clustered"),
    (C::GroupNonUniformQuad, "SubgroupSupportedOperations.quad"),
];

/// The extension that each family of features comes with.
const FAMILIES: [(&str, &str); 9] = [
    ("SubgroupSizeControl.", "VK_EXT_subgroup_size_control"),
    ("Float16Int8Features.", "VK_KHR_shader_float16_int8"),
    ("Storage16BitFeatures.", "VK_KHR_16bit_storage"),
    ("Storage8BitFeatures.", "VK_KHR_8bit_storage"),
    ("VariablePointerFeatures.", "VK_KHR_variable_pointers"),
    ("VulkanMemoryModelFeatures.", "VK_KHR_vulkan_memory_model"),
    ("BufferDeviceAddressFeatures.", "VK_KHR_buffer_device_address"),
    ("ZeroInitializeWorkgroupMemoryFeatures.", "VK_KHR_zero_initialize_workgroup_memory"),
    ("IndexTypeUint8Features.", "VK_EXT_index_type_uint8"),
];

/// The Vulkan extension that allows each of SPIR-V's.
const EXTENSIONS: [(&str, &str); 18] = [
    ("SPV_KHR_storage_buffer_storage_class", "VK_KHR_storage_buffer_storage_class"),
    ("SPV_KHR_16bit_storage", "VK_KHR_16bit_storage"),
    ("SPV_KHR_8bit_storage", "VK_KHR_8bit_storage"),
    ("SPV_KHR_variable_pointers", "VK_KHR_variable_pointers"),
    ("SPV_KHR_vulkan_memory_model", "VK_KHR_vulkan_memory_model"),
    ("SPV_KHR_float_controls", FLOAT_CONTROLS),
    ("SPV_KHR_no_integer_wrap_decoration", "VK_KHR_spirv_1_4"),
    ("SPV_KHR_terminate_invocation", TERMINATE),
    ("SPV_EXT_demote_to_helper_invocation", DEMOTE),
    ("SPV_KHR_non_semantic_info", "VK_KHR_shader_non_semantic_info"),
    ("SPV_KHR_shader_draw_parameters", "VK_KHR_shader_draw_parameters"),
    ("SPV_KHR_integer_dot_product", DOT_PRODUCT),
    ("SPV_EXT_descriptor_indexing", "VK_EXT_descriptor_indexing"),
    ("SPV_EXT_shader_atomic_float_add", "VK_EXT_shader_atomic_float"),
    ("SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float2"),
    ("SPV_KHR_physical_storage_buffer", "VK_KHR_buffer_device_address"),
    ("SPV_GOOGLE_decorate_string", "VK_GOOGLE_decorate_string"),
    ("SPV_GOOGLE_hlsl_functionality1", "VK_GOOGLE_hlsl_functionality1"),
];

const FLOAT_CONTROLS: &str = "VK_KHR_shader_float_controls";
const TERMINATE: &str = "VK_KHR_shader_terminate_invocation";
const DEMOTE: &str = "VK_EXT_shader_demote_to_helper_invocation";
const DOT_PRODUCT: &str = "VK_KHR_shader_integer_dot_product";

/// Whether a requirement changes nothing but what a module or a pipeline may hold. An executor finds
/// such a need by itself, while any other would go unmet.
pub fn is_visible(requirement: &Requirement) -> bool {
    match requirement {
        Requirement::DeviceExtension(name) => {
            let mut known = FAMILIES
                .iter()
                .chain(&EXTENSIONS)
                .map(|it| it.1)
                .chain(["VK_KHR_get_physical_device_properties2", "VK_KHR_relaxed_block_layout"]);
            name.contains("_shader_") || known.any(|it| it == name)
        }
        Requirement::Feature(name) => !name.starts_with("DepthClampZeroOneFeatures."),
        Requirement::InstanceExtension(_) | Requirement::Property(_) => true,
    }
}

/// Whether each row of the workgroup of `shader` holds whole subgroups, so that it can require them to be full.
pub fn has_full_subgroups(scene: &Scene, shader: &Shader) -> bool {
    let Some(Subgroups::Consecutive(size)) = scene.subgroups else { return false };
    let sides = || shader.interface().ok()?.workgroup_size();
    scene.subgroup_shaders().any(|it| it == shader)
        && sides().is_some_and(|[x, ..]| x.is_multiple_of(size))
}

/// What the modules and the pipelines of `scene` need. A module that does not decode needs nothing.
pub fn of(scene: &Scene) -> BTreeSet<Requirement> {
    let mut needs = Needs::default();
    scene.subjects().into_iter().for_each(|id| _ = needs.of_shader(&scene[id]));
    scene.pipelines.iter().for_each(|pipeline| needs.of_pipeline(scene, pipeline));
    if scene.subgroups.is_some() {
        needs.feature("SubgroupSizeControl.subgroupSizeControl");
    }
    if scene.subgroup_shaders().any(|it| has_full_subgroups(scene, it)) {
        needs.feature("SubgroupSizeControl.computeFullSubgroups");
    }
    for command in &scene.commands {
        if let Command::Draw { vertices, .. } = command
            && let Topology::LineListWithAdjacency
            | Topology::LineStripWithAdjacency
            | Topology::TriangleListWithAdjacency
            | Topology::TriangleStripWithAdjacency = vertices.topology()
        {
            needs.feature("geometryShader");
        }
    }
    needs.0
}

#[derive(Default)]
struct Needs(BTreeSet<Requirement>);

impl Needs {
    fn feature(&mut self, name: &str) {
        self.0.insert(Requirement::Feature(name.to_owned()));
        if let Some((_, extension)) = FAMILIES.iter().find(|it| name.starts_with(it.0)) {
            self.extension(extension);
        }
    }

    fn extension(&mut self, name: &str) {
        self.0.insert(Requirement::DeviceExtension(name.to_owned()));
        match name {
            "VK_KHR_storage_buffer_storage_class" => return,
            "VK_KHR_spirv_1_4" => self.extension(FLOAT_CONTROLS),
            "VK_KHR_16bit_storage" | "VK_KHR_8bit_storage" | "VK_KHR_variable_pointers" => {
                self.extension("VK_KHR_storage_buffer_storage_class");
            }
            _ => {}
        }
        let properties = "VK_KHR_get_physical_device_properties2".to_owned();
        self.0.insert(Requirement::InstanceExtension(properties));
    }

    fn of_shader(&mut self, shader: &Shader) -> Option<()> {
        let module = shader.binary.module().ok()?;
        if module.version == Version::V1_4 {
            self.extension("VK_KHR_spirv_1_4");
        }
        for capability in module.capabilities() {
            FEATURES.iter().filter(|it| it.0 == capability).for_each(|it| self.feature(it.1));
            match capability {
                C::DemoteToHelperInvocation => self.extension(DEMOTE),
                C::SignedZeroInfNanPreserve
                | C::DenormPreserve
                | C::DenormFlushToZero
                | C::RoundingModeRTE
                | C::RoundingModeRTZ => self.extension(FLOAT_CONTROLS),
                C::DotProduct => self.extension(DOT_PRODUCT),
                C::Int64Atomics => self.extension("VK_KHR_shader_atomic_int64"),
                C::GroupNonUniform => {
                    self.feature(&format!("SubgroupSupportedStages.{}", shader.stage))
                }
                _ => {}
            }
        }
        for name in module.extensions() {
            EXTENSIONS.iter().filter(|it| it.0 == name).for_each(|it| self.extension(it.1));
        }
        if module.all(Op::TerminateInvocation).next().is_some() {
            self.extension(TERMINATE);
        }
        let is_zeroed = |inst: &Instruction| {
            inst.word_at(0) == Some(StorageClass::Workgroup as u32) && inst.id_at(1).is_some()
        };
        if module.all(Op::Variable).any(is_zeroed) {
            self.feature(
                "ZeroInitializeWorkgroupMemoryFeatures.shaderZeroInitializeWorkgroupMemory",
            );
        }
        let interface = Interface::of_shader(module, shader).ok()?;
        let stores = interface
            .descriptors()
            .into_iter()
            .any(|it| interface.element_of(it).map_or(it, |(element, _)| element).may_store());
        match shader.stage {
            Stage::Vertex if stores => self.feature("vertexPipelineStoresAndAtomics"),
            Stage::Fragment if stores => self.feature("fragmentStoresAndAtomics"),
            _ => {}
        }
        Some(())
    }

    fn of_pipeline(&mut self, scene: &Scene, pipeline: &Pipeline) {
        let state = pipeline.state();
        let mut factors = state.blend.iter().flatten().flat_map(|it| [it.source, it.destination]);
        let features = [
            (state.depth.is_clamped, "depthClamp"),
            (state.depth.bias.clamp != 0.0, "depthBiasClamp"),
            (state.polygon_mode != PolygonMode::Fill, "fillModeNonSolid"),
            (factors.any(|it| it as u8 >= BlendFactor::Second as u8), "dualSrcBlend"),
            (
                state.indices.is_some_and(|id| scene[id].format.channel.bits() == 8),
                "IndexTypeUint8Features.indexTypeUint8",
            ),
        ];
        features.into_iter().filter(|it| it.0).for_each(|it| self.feature(it.1));
    }
}
