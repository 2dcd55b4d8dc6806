//! The buffers that device addresses point to. wgpu has no such buffers, so these are Vulkan's own, in memory
//! that the host maps.
#![expect(unsafe_code, reason = "this is Vulkan's own interface")]

use ash::vk;
use wgpu::hal::api::Vulkan;

use super::resources::Resources;
use super::{Gpu, unsupported};
use crate::{Fault, Stop};
use isoshade_scene::{ResourceId, Scene};

struct Buffer {
    id: ResourceId,
    size: usize,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    bytes: *mut u8,
}

/// Those of one scene.
pub struct Addressed<'g> {
    gpu: &'g Gpu,
    device: ash::Device,
    buffers: Vec<Buffer>,
}

fn lost(error: vk::Result) -> Stop {
    Fault::DeviceLost.because(error.to_string())
}

impl<'g> Addressed<'g> {
    /// Makes the buffers of `scene`, and gives that with their addresses in place.
    pub fn new(gpu: &'g Gpu, scene: &Scene) -> Result<(Self, Scene), Stop> {
        // SAFETY: the device is only cloned, and `gpu` outlives the clone.
        let raw = unsafe { gpu.device.as_hal::<Vulkan>() };
        let is_able = gpu.abilities.newest >= isoshade_spirv::Version::V1_5
            && gpu.abilities.has("bufferDeviceAddress");
        let Some(raw) = raw.filter(|_| is_able) else { return unsupported("device addresses") };
        let mut bound =
            scene.pipelines.iter().flat_map(|it| &it.bindings).filter_map(|it| it.bound.resource());
        let targets = scene.addressed();
        if bound.any(|id| targets.contains(&id)) {
            return unsupported("a buffer that has both a descriptor and an address");
        }
        // SAFETY: the physical device is the instance's.
        let types = unsafe {
            raw.shared_instance()
                .raw_instance()
                .get_physical_device_memory_properties(raw.raw_physical_device())
        };
        let mut this = Self { gpu, device: raw.raw_device().clone(), buffers: Vec::new() };
        let addresses = targets.iter().map(|&id| this.add(id, scene[id].data.len(), &types));
        let (addresses, mut scene) = (addresses.collect::<Result<Vec<_>, _>>()?, scene.clone());
        scene.place_addresses(|id| addresses[targets.partition_point(|&it| it < id)]);
        Ok((this, scene))
    }

    /// Adds a buffer of `size` bytes, and gives its address.
    fn add(
        &mut self,
        id: ResourceId,
        size: usize,
        types: &vk::PhysicalDeviceMemoryProperties,
    ) -> Result<u64, Stop> {
        let usage =
            vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let wanted = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let device = &self.device;
        // SAFETY: the device has the feature. Each object is recorded once it is made, and freed on a drop.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(size.max(1) as u64).usage(usage);
            let buffer = device.create_buffer(&info, None).map_err(lost)?;
            let own = self.buffers.push_mut(Buffer {
                id,
                size,
                buffer,
                memory: vk::DeviceMemory::null(),
                bytes: std::ptr::null_mut(),
            });
            let needs = device.get_buffer_memory_requirements(buffer);
            let suits = |&at: &u32| {
                needs.memory_type_bits >> at & 1 != 0
                    && types.memory_types[at as usize].property_flags.contains(wanted)
            };
            let Some(ty) = (0..types.memory_type_count).find(suits) else {
                return unsupported("device addresses of memory that the host can map");
            };
            let mut flags = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(ty)
                .push_next(&mut flags);
            own.memory = device.allocate_memory(&info, None).map_err(lost)?;
            device.bind_buffer_memory(buffer, own.memory, 0).map_err(lost)?;
            own.bytes = device
                .map_memory(own.memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())
                .map_err(lost)?
                .cast();
            Ok(device
                .get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer)))
        }
    }

    /// Runs the command that `record` records, on what these buffers hold in `resources`, and puts back what it writes.
    pub fn around(
        &self,
        resources: &mut Resources,
        record: impl FnOnce(&mut Resources) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        for it in &self.buffers {
            let bytes = &resources.bytes(it.id)?[..it.size];
            // SAFETY: the mapping has `size` bytes, and no command that uses it is under way.
            unsafe { it.bytes.copy_from_nonoverlapping(bytes.as_ptr(), it.size) };
        }
        record(resources)?;
        resources.submit()?;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (from, to) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::PipelineStageFlags::HOST);
        // SAFETY: the encoder is recording, and is given nothing else.
        unsafe {
            encoder.as_hal_mut::<Vulkan, _, _>(|raw| {
                raw.map(|it| {
                    self.device.cmd_pipeline_barrier(
                        it.raw_handle(),
                        from,
                        to,
                        Default::default(),
                        &[barrier],
                        &[],
                        &[],
                    )
                })
            });
        }
        self.gpu.queue.submit([encoder.finish()]);
        resources.submit()?;
        for it in &self.buffers {
            // SAFETY: as above.
            resources
                .replace(it.id, unsafe { std::slice::from_raw_parts(it.bytes, it.size) }.to_vec());
        }
        Ok(())
    }
}

impl Drop for Addressed<'_> {
    fn drop(&mut self) {
        for it in &self.buffers {
            // SAFETY: each command has been waited for, or the device is lost.
            unsafe {
                self.device.destroy_buffer(it.buffer, None);
                self.device.free_memory(it.memory, None);
            }
        }
    }
}
