//! Bytes on their way to a device and back.

use std::borrow::Cow;

use wgpu::util::{BufferInitDescriptor, DeviceExt, TextureDataOrder};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::{Gpu, formats, unsupported};
use crate::{Fault, Stop};
use isoshade_scene::{Format, ImageShape};

pub fn buffer(gpu: &Gpu, contents: &[u8], usage: BufferUsages) -> Result<wgpu::Buffer, Stop> {
    if contents.len() as u64 > gpu.device.limits().max_buffer_size {
        return unsupported(format!("a buffer of {} bytes", contents.len()));
    }
    Ok(gpu.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage }))
}

pub fn texture(
    gpu: &Gpu,
    format: Format,
    shape: ImageShape,
    mut usage: TextureUsages,
    bytes: &[u8],
) -> Result<wgpu::Texture, Stop> {
    let (format, bytes) =
        match usage == TextureUsages::TEXTURE_BINDING && formats::is_widened(format) {
            true => (
                formats::wide(format),
                Cow::Owned(formats::widen(format, bytes.chunks_exact(format.bytes()))),
            ),
            false => (format, Cow::Borrowed(bytes)),
        };
    let texture_format = formats::texture(format)?;
    if usage.contains(TextureUsages::STORAGE_BINDING)
        && matches!(texture_format, TextureFormat::R32Uint | TextureFormat::R32Sint)
        && gpu.device.features().contains(wgpu::Features::TEXTURE_ATOMIC)
    {
        usage |= TextureUsages::STORAGE_ATOMIC;
    }
    let is_blank = || bytes.iter().all(|&byte| byte == 0);
    // Samples and most depths cannot be uploaded. They start as zeros, or are cleared.
    let is_uploaded = shape.samples == 1
        && (!format.is_depth() || texture_format == TextureFormat::Depth16Unorm && !is_blank());
    usage |= if is_uploaded { TextureUsages::COPY_DST } else { TextureUsages::RENDER_ATTACHMENT };
    usage.set(TextureUsages::COPY_SRC, shape.samples == 1);
    let dimension = formats::dimension(shape.kind);
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: shape.width,
            height: shape.height,
            depth_or_array_layers: shape.depth,
        },
        mip_level_count: shape.levels,
        sample_count: shape.samples,
        dimension: dimension.compatible_texture_dimension(),
        format: texture_format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: Some(dimension),
    };
    let texture = if is_uploaded {
        let sizes = (0..shape.levels).filter_map(|level| descriptor.mip_level_size(level));
        let texels = sizes
            .map(|it| it.width as usize * it.height as usize * it.depth_or_array_layers as usize);
        let levels: Vec<_> = texels.map(|count| &bytes[..count * format.bytes()]).collect();
        gpu.device.create_texture_with_data(
            &gpu.queue,
            &descriptor,
            TextureDataOrder::MipMajor,
            &levels.concat(),
        )
    } else {
        gpu.device.create_texture(&descriptor)
    };
    gpu.check()?;
    if !is_uploaded && !is_blank() {
        if !format.is_depth() || bytes[format.bytes()..] != bytes[..bytes.len() - format.bytes()] {
            return unsupported(format!(
                "an image of the format {format} that starts with several values"
            ));
        }
        fill_depth(gpu, &texture, format.channel.read(&bytes) as f32);
    }
    Ok(texture)
}

fn fill_depth(gpu: &Gpu, texture: &wgpu::Texture, depth: f32) {
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let depth_ops =
        Some(wgpu::Operations { load: wgpu::LoadOp::Clear(depth), store: wgpu::StoreOp::Store });
    let view = &texture.create_view(&Default::default());
    let depth_stencil_attachment =
        Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        depth_stencil_attachment,
        ..Default::default()
    });
    gpu.queue.submit([encoder.finish()]);
}

/// Bytes on their way back, in rows of `row` bytes that start `pitch` apart.
pub struct Download {
    buffer: wgpu::Buffer,
    row: usize,
    pitch: usize,
}

impl Download {
    fn new(device: &wgpu::Device, rows: usize, row: usize, alignment: usize) -> Self {
        let pitch = row.next_multiple_of(alignment);
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (rows * pitch) as u64,
            usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        Self { buffer, row, pitch }
    }

    pub fn of_buffer(
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        from: &wgpu::Buffer,
        size: usize,
    ) -> Self {
        let this = Self::new(device, 1, size, wgpu::COPY_BUFFER_ALIGNMENT as usize);
        encoder.copy_buffer_to_buffer(from, 0, &this.buffer, 0, this.pitch as u64);
        this
    }

    /// Of the first level.
    pub fn of_texture(
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        from: &wgpu::Texture,
        format: Format,
    ) -> Self {
        let rows = from.height() as usize * from.depth_or_array_layers() as usize;
        let this = Self::new(
            device,
            rows,
            from.width() as usize * format.bytes(),
            wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize,
        );
        let (bytes_per_row, rows_per_image) = (Some(this.pitch as u32), Some(from.height()));
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image };
        encoder.copy_texture_to_buffer(
            from.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &this.buffer, layout },
            from.size(),
        );
        this
    }

    /// To be called once the copy is submitted, and before waiting for it.
    pub fn start(&self) {
        self.buffer.map_async(wgpu::MapMode::Read, .., |_| {});
    }

    pub fn finish(self) -> Result<Vec<u8>, Stop> {
        let mapped = self
            .buffer
            .get_mapped_range(..)
            .map_err(|error| Fault::DeviceLost.because(error.to_string()))?;
        Ok(mapped.chunks(self.pitch).map(|row| &row[..self.row]).collect::<Vec<_>>().concat())
    }
}
