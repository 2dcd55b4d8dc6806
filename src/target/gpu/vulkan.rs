//! What only wgpu's Vulkan layer can tell or do.
#![expect(unsafe_code, reason = "wgpu's safe interface hides the driver's version and features")]

use ash::vk;
use wgpu::hal::api::Vulkan;

use crate::spirv::Version;
use crate::tool::causes;

/// The newest SPIR-V that the driver takes, if it is a Vulkan driver.
pub fn newest_version(adapter: &wgpu::Adapter) -> Option<Version> {
    let (device, instance) = properties(adapter)?;
    Some(match vk::api_version_minor(device.api_version.min(instance)) {
        0 => Version::V1_0,
        1 => Version::V1_3,
        2 => Version::V1_5,
        _ => Version::V1_6,
    })
}

/// The version number of a Vulkan driver, for one that does not describe itself in words.
pub fn driver_version(adapter: &wgpu::Adapter) -> Option<String> {
    Some(dotted(properties(adapter)?.0.driver_version))
}

/// The version of the Khronos validation layer, if the loader finds it.
pub fn validation_layer() -> Option<String> {
    // SAFETY: the loader is the system's, and listing the layers loads none of them.
    let layers = unsafe { ash::Entry::load().ok()?.enumerate_instance_layer_properties().ok()? };
    let is_it = |name: &std::ffi::CStr| name.to_str() == Ok(crate::target::session::LAYER);
    let layer = layers.iter().find(|layer| layer.layer_name_as_c_str().is_ok_and(is_it))?;
    Some(dotted(layer.spec_version))
}

fn dotted(version: u32) -> String {
    let parts = [vk::api_version_major, vk::api_version_minor, vk::api_version_patch];
    parts.map(|part| part(version).to_string()).join(".")
}

/// The device's properties, and the version of the instance.
fn properties(adapter: &wgpu::Adapter) -> Option<(vk::PhysicalDeviceProperties, u32)> {
    // SAFETY: the adapter is only read, and the guard is dropped before it.
    let raw = unsafe { adapter.as_hal::<Vulkan>() }?;
    Some((
        raw.physical_device_capabilities().properties(),
        raw.shared_instance().instance_api_version(),
    ))
}

/// Opens a Vulkan 1.3 device with termination and demotion, which wgpu never enables.
pub fn open_1_3(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Result<(wgpu::Device, wgpu::Queue), String> {
    let mut terminate = vk::PhysicalDeviceShaderTerminateInvocationFeatures::default()
        .shader_terminate_invocation(true);
    let mut demote = vk::PhysicalDeviceShaderDemoteToHelperInvocationFeatures::default()
        .shader_demote_to_helper_invocation(true);
    demote.p_next = (&raw mut terminate).cast();
    let chain = &raw const demote;
    let wgpu::DeviceDescriptor { required_features, required_limits, memory_hints, .. } =
        descriptor;
    // SAFETY: the features and limits are the adapter's own, and Vulkan 1.3 requires the two that
    // are added. Their structures outlive the call, and the device is handed back to its adapter.
    unsafe {
        let raw = adapter.as_hal::<Vulkan>().ok_or("it is not a Vulkan adapter")?;
        let opened = raw.open_with_callback(
            *required_features,
            required_limits,
            memory_hints,
            Some(Box::new(|arguments| arguments.create_info.p_next = chain.cast())),
        );
        let opened = opened.map_err(|error| causes(&error))?;
        adapter.create_device_from_hal(opened, descriptor).map_err(|error| causes(&error))
    }
}
