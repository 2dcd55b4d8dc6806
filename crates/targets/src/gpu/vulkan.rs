//! What only wgpu's Vulkan layer can tell or do.
#![expect(unsafe_code, reason = "wgpu's safe interface hides the driver's version and features")]

use ash::vk;
use wgpu::hal::api::Vulkan;

use super::features::{Opened, Physical};
use super::support::Abilities;
use crate::worker::LAYER;
use isoshade_spirv::Version;
use isoshade_tools::causes;

/// What `read` makes of the physical device, if the adapter is a Vulkan driver's.
fn inspect<T>(adapter: &wgpu::Adapter, read: impl FnOnce(Physical) -> T) -> Option<T> {
    // SAFETY: the adapter is only read, and the guard is dropped before it.
    let raw = unsafe { adapter.as_hal::<Vulkan>() }?;
    Some(read(physical(&raw)))
}

fn physical(adapter: &wgpu::hal::vulkan::Adapter) -> Physical<'_> {
    let shared = adapter.shared_instance();
    Physical {
        instance: shared.raw_instance(),
        instance_version: shared.instance_api_version(),
        device: adapter.raw_physical_device(),
    }
}

/// The newest SPIR-V that the driver takes, if it is a Vulkan driver.
pub fn newest_version(adapter: &wgpu::Adapter) -> Option<Version> {
    inspect(adapter, |it| it.newest())
}

/// The version number of a Vulkan driver, for one that does not describe itself in words.
pub fn driver_version(adapter: &wgpu::Adapter) -> Option<String> {
    inspect(adapter, |it| dotted(it.properties().driver_version))
}

/// The version of the Khronos validation layer, if the loader finds it.
pub fn validation_layer() -> Option<String> {
    // SAFETY: the loader is the system's, and listing the layers loads none of them.
    let layers = unsafe { ash::Entry::load().ok()?.enumerate_instance_layer_properties().ok()? };
    let is_it = |name: &std::ffi::CStr| name.to_str() == Ok(LAYER);
    let layer = layers.iter().find(|layer| layer.layer_name_as_c_str().is_ok_and(is_it))?;
    Some(dotted(layer.spec_version))
}

pub fn dotted(version: u32) -> String {
    let parts = [vk::api_version_major, vk::api_version_minor, vk::api_version_patch];
    parts.map(|part| part(version).to_string()).join(".")
}

/// Opens a device with all that wgpu needs, and with all that the driver offers to shaders.
pub fn open(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
    is_robust: bool,
) -> Result<((wgpu::Device, wgpu::Queue), Abilities), String> {
    let wgpu::DeviceDescriptor {
        required_features: features, required_limits, memory_hints, ..
    } = descriptor;
    // SAFETY: the features and limits are the adapter's own. The device is made from the adapter
    // with wgpu's extensions, features and queue, but for robust access, which only a shader with
    // undefined behaviour misses; and it is handed back to that adapter.
    unsafe {
        let raw = adapter.as_hal::<Vulkan>().ok_or("it is not a Vulkan adapter")?;
        if physical(&raw).minor() == 0 {
            return Err("it has only Vulkan 1.0".to_owned());
        }
        let extensions = raw.required_device_extensions(*features);
        let mut needed = raw.physical_device_features(&extensions, *features);
        let base = needed.add_to_device_create(vk::DeviceCreateInfo::default());
        let Opened { device, extensions, abilities } =
            physical(&raw).open(base, extensions, is_robust).map_err(|error| causes(&error))?;
        let opened = raw
            .device_from_raw(
                device,
                None,
                &extensions,
                *features,
                required_limits,
                memory_hints,
                0,
                0,
            )
            .map_err(|error| causes(&error))?;
        let both = adapter.create_device_from_hal(opened, descriptor);
        Ok((both.map_err(|error| causes(&error))?, abilities))
    }
}
