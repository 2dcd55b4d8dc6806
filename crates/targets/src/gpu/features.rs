//! Opening a Vulkan device with every feature that a shader may need, which wgpu never does.
#![expect(unsafe_code, reason = "this is Vulkan's own interface")]

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ffi::{CStr, c_void};
use std::sync::OnceLock;
use std::{mem, ptr, slice};

use ash::{ext, khr, vk};

use super::support::Abilities;
use isoshade_spirv::Version;

/// The extensions that add to what a shader may do, and have no features.
const EXTENSIONS: [&CStr; 4] = [
    ext::shader_stencil_export::NAME,
    ext::shader_subgroup_ballot::NAME,
    ext::shader_subgroup_vote::NAME,
    khr::shader_non_semantic_info::NAME,
];

/// The structures in which a device has robust access, beside `robustBufferAccess`.
const ROBUSTNESS: [vk::StructureType; 2] = [
    vk::StructureType::PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES,
    vk::StructureType::PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
];

/// A physical device, and the instance that it belongs to.
#[derive(Clone, Copy)]
pub struct Physical<'i> {
    pub instance: &'i ash::Instance,
    /// The version that the instance was made for.
    pub instance_version: u32,
    pub device: vk::PhysicalDevice,
}

/// Declares the structures of features that are enabled, each with the minor version of Vulkan that
/// has it, or 99, and the extension that brings it earlier.
macro_rules! features {
    ($($field:ident: $ty:ident, $minor:literal, $extension:expr;)*) => {
        #[derive(Debug, Default)]
        struct Features {
            $($field: Option<vk::$ty<'static>>,)*
        }

        impl Features {
            /// Those that `physical` has. The extensions that they need are added to `extensions`.
            fn of(physical: Physical, minor: u32, has: impl Fn(&CStr) -> bool, extensions: &mut Vec<&'static CStr>) -> Self {
                let mut all = Self::default();
                $(if minor >= $minor || has($extension) {
                    extensions.extend((minor < $minor).then_some($extension));
                    let mut query = vk::PhysicalDeviceFeatures2::default().push_next(all.$field.insert(Default::default()));
                    // SAFETY: the device knows the structure, by its version or its extensions.
                    unsafe { physical.instance.get_physical_device_features2(physical.device, &mut query) };
                })*
                all
            }

            fn structures(&mut self) -> Vec<*mut vk::BaseOutStructure<'static>> {
                [$(self.$field.as_mut().map(|it| ptr::from_mut(it).cast()),)*].into_iter().flatten().collect()
            }
        }
    };
}

features! {
    storage_16: PhysicalDevice16BitStorageFeatures, 1, khr::_16bit_storage::NAME;
    pointers: PhysicalDeviceVariablePointersFeatures, 1, khr::variable_pointers::NAME;
    draw: PhysicalDeviceShaderDrawParametersFeatures, 1, khr::shader_draw_parameters::NAME;
    storage_8: PhysicalDevice8BitStorageFeatures, 2, khr::_8bit_storage::NAME;
    narrow: PhysicalDeviceShaderFloat16Int8Features, 2, khr::shader_float16_int8::NAME;
    atomic_64: PhysicalDeviceShaderAtomicInt64Features, 2, khr::shader_atomic_int64::NAME;
    scalar: PhysicalDeviceScalarBlockLayoutFeatures, 2, ext::scalar_block_layout::NAME;
    uniform: PhysicalDeviceUniformBufferStandardLayoutFeatures, 2, khr::uniform_buffer_standard_layout::NAME;
    model: PhysicalDeviceVulkanMemoryModelFeatures, 2, khr::vulkan_memory_model::NAME;
    subgroup: PhysicalDeviceShaderSubgroupExtendedTypesFeatures, 2, khr::shader_subgroup_extended_types::NAME;
    indexing: PhysicalDeviceDescriptorIndexingFeatures, 2, ext::descriptor_indexing::NAME;
    addresses: PhysicalDeviceBufferDeviceAddressFeatures, 2, khr::buffer_device_address::NAME;
    sizes: PhysicalDeviceSubgroupSizeControlFeatures, 3, ext::subgroup_size_control::NAME;
    rotate: PhysicalDeviceShaderSubgroupRotateFeaturesKHR, 4, khr::shader_subgroup_rotate::NAME;
    atomic_float: PhysicalDeviceShaderAtomicFloatFeaturesEXT, 99, ext::shader_atomic_float::NAME;
    atomic_float_2: PhysicalDeviceShaderAtomicFloat2FeaturesEXT, 99, ext::shader_atomic_float2::NAME;
    terminate: PhysicalDeviceShaderTerminateInvocationFeatures, 3, khr::shader_terminate_invocation::NAME;
    demote: PhysicalDeviceShaderDemoteToHelperInvocationFeatures, 3, ext::shader_demote_to_helper_invocation::NAME;
    maintenance: PhysicalDeviceMaintenance4Features, 3, khr::maintenance4::NAME;
    zeroes: PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures, 3, khr::zero_initialize_workgroup_memory::NAME;
    dot: PhysicalDeviceShaderIntegerDotProductFeatures, 3, khr::shader_integer_dot_product::NAME;
}

/// An open device.
pub struct Opened {
    pub device: ash::Device,
    pub extensions: Vec<&'static CStr>,
    pub abilities: Abilities,
}

impl Physical<'_> {
    pub fn properties(self) -> vk::PhysicalDeviceProperties {
        // SAFETY: the device is the instance's.
        unsafe { self.instance.get_physical_device_properties(self.device) }
    }

    /// The minor version of Vulkan that can be used.
    pub fn minor(self) -> u32 {
        vk::api_version_minor(self.properties().api_version.min(self.instance_version)).min(3)
    }

    /// The newest SPIR-V that it takes.
    pub fn newest(self) -> Version {
        [Version::V1_0, Version::V1_3, Version::V1_5, Version::V1_6][self.minor() as usize]
    }

    /// Opens it with one queue of the first family, and with `extensions` and the structures that
    /// `base` has in its chain, beside our own.
    ///
    /// # Safety
    ///
    /// The device has Vulkan 1.1 and all that `base` and `extensions` ask for. The structures of
    /// `base` may be written to.
    pub unsafe fn open(
        self,
        base: vk::DeviceCreateInfo,
        mut extensions: Vec<&'static CStr>,
        is_robust: bool,
    ) -> Result<Opened, vk::Result> {
        let Self { instance, device, .. } = self;
        // SAFETY: the device is the instance's.
        let (offered, mut core) = unsafe {
            let offered = instance.enumerate_device_extension_properties(device)?;
            (offered, instance.get_physical_device_features(device))
        };
        let offered: Vec<&CStr> =
            offered.iter().filter_map(|it| it.extension_name_as_c_str().ok()).collect();
        let has = |name: &CStr| offered.contains(&name);
        let mut features = Features::of(self, self.minor(), has, &mut extensions);
        let early_controls = (self.minor() < 2).then_some(khr::shader_float_controls::NAME);
        extensions.extend(EXTENSIONS.into_iter().chain(early_controls).filter(|it| has(it)));
        extensions.sort();
        extensions.dedup();
        core.robust_buffer_access &= u32::from(is_robust);

        let has_controls = self.minor() >= 2 || has(khr::shader_float_controls::NAME);
        let abilities = Abilities {
            newest: self.newest(),
            features: self.names(&format!("{core:?} {features:?}"), has_controls),
            extensions: extensions.iter().map(|it| it.to_string_lossy().into_owned()).collect(),
            offered: offered.iter().map(|it| it.to_string_lossy().into_owned()).collect(),
        };

        let mut chain = features.structures();
        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .enabled_features(&core);
        // SAFETY: every structure of both chains starts as `BaseOutStructure` does, and outlives
        // the call. Each type is in the new chain once.
        unsafe {
            let mut next = base.p_next.cast_mut().cast::<vk::BaseOutStructure>();
            while let Some(structure) = next.as_ref() {
                let is_ours = chain.iter().any(|&it| (*it).s_type == structure.s_type);
                if !is_ours && (is_robust || !ROBUSTNESS.contains(&structure.s_type)) {
                    chain.push(next);
                }
                next = structure.p_next;
            }
            for structure in chain {
                (*structure).p_next = info.p_next.cast_mut().cast();
                info.p_next = structure.cast();
            }
            let handle = instance.create_device(device, &info, None)?.handle();
            Ok(Opened { device: load_device(instance, handle), extensions, abilities })
        }
    }

    /// The names of the features that are true in `printed`, and of the like among the properties.
    fn names(self, printed: &str, has_controls: bool) -> BTreeSet<String> {
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut controls = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut query = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        if has_controls {
            query = query.push_next(&mut controls);
        }
        // SAFETY: the device knows both structures.
        unsafe { self.instance.get_physical_device_properties2(self.device, &mut query) };

        // Only as they are printed do the structures have their members' names.
        let printed = format!("{printed} {controls:?}");
        let members = printed
            .split([',', '{'])
            .filter_map(|it| it.trim_end_matches([' ', '}', ')']).strip_suffix(": 1"));
        let flags =
            format!("{:?} | {:?}", subgroups.supported_operations, subgroups.supported_stages);
        let flags = flags.split('|').map(|flag| format!("subgroup{flag}"));
        members.map(Abilities::key).chain(flags.map(|it| Abilities::key(&it))).collect()
    }
}

/// The loader's `vkGetDeviceProcAddr`, which serves every device.
static FIND_FUNCTION: OnceLock<vk::PFN_vkGetDeviceProcAddr> = OnceLock::new();

const CREATE_COMPUTE_PIPELINES: &CStr = c"vkCreateComputePipelines";

thread_local! {
    /// What [`create_compute_pipelines`] adds to the flags of a stage.
    static STAGE_FLAGS: Cell<vk::PipelineShaderStageCreateFlags> = Cell::default();
}

/// Runs `create`, whose compute pipelines get `flags` if [`Physical::open`] has opened their device.
/// wgpu has no way to set them, or to take a pipeline that it has not made.
///
/// # Safety
///
/// Vulkan allows `flags` for that device and for the shaders of those pipelines.
pub unsafe fn with_stage_flags<T>(
    flags: vk::PipelineShaderStageCreateFlags,
    create: impl FnOnce() -> T,
) -> T {
    STAGE_FLAGS.set(flags);
    let created = create();
    STAGE_FLAGS.take();
    created
}

/// The functions of `device`, with [`create_compute_pipelines`] in the place of the driver's.
///
/// # Safety
///
/// `device` is of `instance`.
unsafe fn load_device(instance: &ash::Instance, device: vk::Device) -> ash::Device {
    let find = *FIND_FUNCTION.get_or_init(|| instance.fp_v1_0().get_device_proc_addr);
    let function = |name: &CStr| match name == CREATE_COMPUTE_PIPELINES {
        true => create_compute_pipelines as vk::PFN_vkCreateComputePipelines as *const c_void,
        false => {
            // SAFETY: the device is open.
            unsafe { find(device, name.as_ptr()) }.map_or(ptr::null(), |it| it as *const c_void)
        }
    };
    // SAFETY: each function has the type that its name promises.
    unsafe { ash::Device::load_with(function, device) }
}

/// The driver's `vkCreateComputePipelines`, with [`STAGE_FLAGS`].
unsafe extern "system" fn create_compute_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the caller keeps to Vulkan's rules for this function, and the driver's has its type.
    unsafe {
        let own =
            FIND_FUNCTION.get().and_then(|find| find(device, CREATE_COMPUTE_PIPELINES.as_ptr()));
        let Some(own) = own else { return vk::Result::ERROR_INITIALIZATION_FAILED };
        let own =
            mem::transmute::<unsafe extern "system" fn(), vk::PFN_vkCreateComputePipelines>(own);
        let mut infos = slice::from_raw_parts(infos, count as usize).to_vec();
        infos.iter_mut().for_each(|it| it.stage.flags |= STAGE_FLAGS.get());
        own(device, cache, count, infos.as_ptr(), allocator, pipelines)
    }
}
