//! A scene's buffers, images and samplers on the device, and the way back.

use std::collections::BTreeMap;

use wgpu::util::{BufferInitDescriptor, DeviceExt, TextureDataOrder};
use wgpu::{BufferUsages, TextureUsages, TextureViewDimension};

use super::{Gpu, formats, unsupported};
use crate::scene::{
    AddressMode, Bound, Filter, ImageKind, ImageShape, Outputs, Pipeline, Program, Resource,
    ResourceId, Sampler, Scene,
};
use crate::target::{Fault, Stop};

/// What the pipelines of one scene use.
pub struct Resources<'s> {
    gpu: &'s Gpu,
    pub scene: &'s Scene,
    pub buffers: BTreeMap<ResourceId, wgpu::Buffer>,
    pub views: BTreeMap<ResourceId, wgpu::TextureView>,
    pub samplers: Vec<wgpu::Sampler>,
}

impl<'s> Resources<'s> {
    pub fn new(gpu: &'s Gpu, scene: &'s Scene) -> Result<Self, Stop> {
        let (buffer_usages, image_usages) = usages(scene);
        let samplers =
            scene.samplers.iter().map(|it| gpu.device.create_sampler(&sampler(it))).collect();
        let mut this =
            Self { gpu, scene, buffers: BTreeMap::new(), views: BTreeMap::new(), samplers };
        for (id, usage) in buffer_usages {
            this.buffers.insert(id, this.buffer(&scene[id].data, usage | BufferUsages::COPY_SRC)?);
        }
        for (id, usage) in image_usages {
            this.views.insert(id, this.image(&scene[id], usage | TextureUsages::COPY_SRC)?);
        }
        gpu.check().map(|()| this)
    }

    pub fn buffer(&self, contents: &[u8], usage: BufferUsages) -> Result<wgpu::Buffer, Stop> {
        let device = &self.gpu.device;
        if contents.len() as u64 > device.limits().max_buffer_size {
            return unsupported(format!("a buffer of {} bytes", contents.len()));
        }
        Ok(device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage }))
    }

    fn image(&self, image: &Resource, mut usage: TextureUsages) -> Result<wgpu::TextureView, Stop> {
        let Some(shape) = image.image() else { return unsupported("a buffer used as an image") };
        let format = formats::texture(image.format)?;
        if usage.contains(TextureUsages::STORAGE_BINDING)
            && matches!(format, wgpu::TextureFormat::R32Uint | wgpu::TextureFormat::R32Sint)
            && self.gpu.device.features().contains(wgpu::Features::TEXTURE_ATOMIC)
        {
            usage |= TextureUsages::STORAGE_ATOMIC;
        }
        let dimension = view_dimension(shape.kind);
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: extent(shape),
            mip_level_count: 1,
            sample_count: 1,
            dimension: dimension.compatible_texture_dimension(),
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: Some(dimension),
        };
        let Gpu { device, queue, .. } = self.gpu;
        let texture = device.create_texture_with_data(
            queue,
            &descriptor,
            TextureDataOrder::LayerMajor,
            &image.data,
        );
        Ok(texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(dimension),
            ..Default::default()
        }))
    }

    /// Starts a render pass on the attachments of `pipeline`.
    pub fn begin_pass<'e>(
        &self,
        encoder: &'e mut wgpu::CommandEncoder,
        pipeline: &Pipeline,
        load: wgpu::LoadOp<wgpu::Color>,
    ) -> wgpu::RenderPass<'e> {
        let attach = |image| wgpu::RenderPassColorAttachment {
            view: &self.views[&image],
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load, store: wgpu::StoreOp::Store },
        };
        let all: Vec<_> =
            by_location(pipeline).into_iter().map(|image| image.map(attach)).collect();
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &all,
            ..Default::default()
        })
    }

    /// Submits `encoder`, waits, and fetches the scene's outputs.
    pub fn read_back(&self, mut encoder: wgpu::CommandEncoder) -> Result<Outputs, Stop> {
        let Gpu { device, queue, .. } = self.gpu;
        let copies: Vec<_> =
            self.scene.outputs().into_iter().map(|id| self.copy_out(&mut encoder, id)).collect();
        queue.submit([encoder.finish()]);
        self.gpu.check()?;
        copies.iter().for_each(|copy| copy.buffer.map_async(wgpu::MapMode::Read, .., |_| {}));
        let waited = device.poll(wgpu::PollType::wait_indefinitely());
        self.gpu.check()?;
        let lost = |error: &dyn std::error::Error| Fault::DeviceLost.because(error.to_string());
        waited.map_err(|error| lost(&error))?;
        let fetch = |copy: &Copy| {
            let mapped = copy.buffer.get_mapped_range(..).map_err(|error| lost(&error))?;
            let rows = mapped.chunks(copy.pitch).flat_map(|row| &row[..copy.row]);
            Ok((copy.id, rows.copied().collect()))
        };
        copies.iter().map(fetch).collect()
    }

    fn copy_out(&self, encoder: &mut wgpu::CommandEncoder, id: ResourceId) -> Copy {
        let resource = &self.scene[id];
        let (row, alignment) = match resource.image() {
            Some(shape) => (
                shape.width as usize * resource.format.bytes(),
                wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize,
            ),
            None => (resource.data.len(), wgpu::COPY_BUFFER_ALIGNMENT as usize),
        };
        let pitch = row.next_multiple_of(alignment);
        let buffer = self.gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (resource.data.len() / row.max(1) * pitch) as u64,
            usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        if let Some(shape) = resource.image() {
            let (bytes_per_row, rows_per_image) = (Some(pitch as u32), Some(shape.height));
            let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image };
            let from = self.views[&id].texture().as_image_copy();
            encoder.copy_texture_to_buffer(
                from,
                wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                extent(shape),
            );
        } else {
            encoder.copy_buffer_to_buffer(&self.buffers[&id], 0, &buffer, 0, pitch as u64);
        }
        Copy { id, buffer, row, pitch }
    }
}

/// An output on its way back, in rows of `row` bytes that start `pitch` apart.
struct Copy {
    id: ResourceId,
    buffer: wgpu::Buffer,
    row: usize,
    pitch: usize,
}

/// The image at each location, up to the last that has one or the first that no device has.
pub fn by_location(pipeline: &Pipeline) -> Vec<Option<ResourceId>> {
    let all = pipeline.attachments();
    let end = all.iter().map(|attachment| attachment.location.min(32) + 1).max().unwrap_or(0);
    (0..end).map(|at| all.iter().find(|it| it.location == at).map(|it| it.image)).collect()
}

fn usages(
    scene: &Scene,
) -> (BTreeMap<ResourceId, BufferUsages>, BTreeMap<ResourceId, TextureUsages>) {
    let (mut buffers, mut images) = (BTreeMap::new(), BTreeMap::new());
    let mut buffer = |id, usage| *buffers.entry(id).or_insert(usage) |= usage;
    let mut image = |id, usage| *images.entry(id).or_insert(usage) |= usage;
    for pipeline in &scene.pipelines {
        for binding in &pipeline.bindings {
            match binding.bound {
                Bound::Uniform(id) => buffer(id, BufferUsages::UNIFORM),
                Bound::Storage(id) => buffer(id, BufferUsages::STORAGE),
                Bound::Texture(id) | Bound::Combined(id, _) => {
                    image(id, TextureUsages::TEXTURE_BINDING)
                }
                Bound::StorageImage(id) => image(id, TextureUsages::STORAGE_BINDING),
                _ => {}
            }
        }
        if let Program::Graphics { attributes, attachments, .. } = &pipeline.program {
            attributes.iter().for_each(|it| buffer(it.buffer, BufferUsages::VERTEX));
            attachments.iter().for_each(|it| image(it.image, TextureUsages::RENDER_ATTACHMENT));
        }
    }
    (buffers, images)
}

fn extent(shape: ImageShape) -> wgpu::Extent3d {
    wgpu::Extent3d { width: shape.width, height: shape.height, depth_or_array_layers: shape.depth }
}

pub fn view_dimension(kind: ImageKind) -> TextureViewDimension {
    match kind {
        ImageKind::D1 => TextureViewDimension::D1,
        ImageKind::D2 => TextureViewDimension::D2,
        ImageKind::D2Array => TextureViewDimension::D2Array,
        ImageKind::D3 => TextureViewDimension::D3,
        ImageKind::Cube => TextureViewDimension::Cube,
    }
}

fn sampler(sampler: &Sampler) -> wgpu::SamplerDescriptor<'static> {
    let [address_mode_u, address_mode_v, address_mode_w] = sampler.address.map(|mode| match mode {
        AddressMode::Repeat => wgpu::AddressMode::Repeat,
        AddressMode::MirroredRepeat => wgpu::AddressMode::MirrorRepeat,
        AddressMode::ClampToBorder => wgpu::AddressMode::ClampToBorder,
        AddressMode::ClampToEdge => wgpu::AddressMode::ClampToEdge,
    });
    let [mag_filter, min_filter] =
        [sampler.mag_filter, sampler.min_filter].map(|filter| match filter {
            Filter::Nearest => wgpu::FilterMode::Nearest,
            Filter::Linear => wgpu::FilterMode::Linear,
        });
    wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        address_mode_w,
        mag_filter,
        min_filter,
        ..Default::default()
    }
}
