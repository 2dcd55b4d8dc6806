//! A scene's buffers, images and samplers on the device.
//!
//! Amber lets one resource be a buffer to one command and an image to the next. So a resource gets
//! each [`Home`] when it is first wanted there, and moves between them through the host.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wgpu::{BufferUsages, LoadOp, TextureUsages};

use super::transfer::{self, Download};
use super::{Gpu, state, unsupported};
use crate::{Fault, Stop};
use isoshade_scene::{
    Attachment, Bound, Encoding, ImageKind, ImageShape, Outputs, Pipeline, Resource, ResourceId,
    SamplerId, Scene,
};

/// A form that a resource takes on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    Buffer,
    Image,
    /// A one-dimensional image that stands for a texel buffer, which wgpu lacks.
    Texels,
}

impl Home {
    pub fn of(bound: Bound) -> Self {
        match bound {
            Bound::Uniform(_) | Bound::Storage(_) => Self::Buffer,
            Bound::UniformTexels(_) | Bound::StorageTexels(_) => Self::Texels,
            _ => Self::Image,
        }
    }

    /// The shape of `resource` as an image here.
    pub fn shape(self, resource: &Resource) -> Result<ImageShape, Stop> {
        let texels = (resource.data.len() / resource.format.bytes()) as u32;
        match (self, resource.image()) {
            (Self::Texels, _) => Ok(ImageShape::new(ImageKind::D1, [texels, 1, 1])),
            (_, Some(shape)) => Ok(shape),
            (_, None) => unsupported("a buffer used as an image"),
        }
    }
}

/// One resource. Each home that it has is up to date.
struct Held<'s> {
    bytes: Cow<'s, [u8]>,
    /// The home that has been written since `bytes` were.
    newer: Option<Home>,
    buffer: Option<wgpu::Buffer>,
    textures: BTreeMap<Home, wgpu::Texture>,
}

impl<'s> Held<'s> {
    fn new(bytes: Cow<'s, [u8]>) -> Self {
        Self { bytes, newer: None, buffer: None, textures: BTreeMap::new() }
    }
}

/// What the commands of one scene use, and those that have yet to be submitted.
pub struct Resources<'s> {
    gpu: &'s Gpu,
    pub scene: &'s Scene,
    pub encoder: wgpu::CommandEncoder,
    held: Vec<Held<'s>>,
    usages: BTreeMap<(ResourceId, Home), TextureUsages>,
    samplers: FxHashMap<Option<SamplerId>, wgpu::Sampler>,
}

impl<'s> Resources<'s> {
    pub fn new(gpu: &'s Gpu, scene: &'s Scene) -> Self {
        let held = scene.resources.iter().map(|it| Held::new(Cow::Borrowed(&it.data))).collect();
        let encoder = gpu.device.create_command_encoder(&Default::default());
        Self { gpu, scene, encoder, held, usages: usages(scene), samplers: FxHashMap::default() }
    }

    /// What a resource holds after the commands so far, which this may have to wait for.
    pub fn bytes(&mut self, id: ResourceId) -> Result<&[u8], Stop> {
        if self.held[id.0].newer.is_some() {
            self.fetch(&[id])?;
        }
        Ok(&self.held[id.0].bytes)
    }

    pub fn copy(&mut self, from: ResourceId, to: ResourceId) -> Result<(), Stop> {
        self.held[to.0] = match &self.held[from.0] {
            // This spares waiting for the device.
            Held { newer: newer @ Some(Home::Buffer), buffer: Some(source), .. } => {
                let descriptor = wgpu::BufferDescriptor {
                    label: None,
                    size: source.size(),
                    usage: source.usage() | BufferUsages::COPY_DST,
                    mapped_at_creation: false,
                };
                let buffer = self.gpu.device.create_buffer(&descriptor);
                self.encoder.copy_buffer_to_buffer(source, 0, &buffer, 0, None);
                Held {
                    newer: *newer,
                    buffer: Some(buffer),
                    ..Held::new(Cow::Borrowed(&self.scene[to].data))
                }
            }
            _ => Held::new(Cow::Owned(self.bytes(from)?.to_vec())),
        };
        Ok(())
    }

    /// Gives a resource other contents.
    pub fn replace(&mut self, id: ResourceId, bytes: Vec<u8>) {
        self.held[id.0] = Held::new(Cow::Owned(bytes));
    }

    /// A buffer of its own with what a resource holds now.
    pub fn snapshot(&mut self, id: ResourceId) -> Result<wgpu::Buffer, Stop> {
        let usage = BufferUsages::UNIFORM
            | BufferUsages::STORAGE
            | BufferUsages::VERTEX
            | BufferUsages::COPY_SRC;
        transfer::buffer(self.gpu, self.bytes(id)?, usage)
    }

    pub fn buffer(&mut self, id: ResourceId) -> Result<wgpu::Buffer, Stop> {
        let buffer = match self.held[id.0].buffer.take() {
            Some(buffer) => buffer,
            None => self.snapshot(id)?,
        };
        Ok(self.held[id.0].buffer.insert(buffer).clone())
    }

    pub fn texture(&mut self, id: ResourceId, home: Home) -> Result<wgpu::Texture, Stop> {
        if let Some(texture) = self.held[id.0].textures.get(&home) {
            return Ok(texture.clone());
        }
        let (gpu, resource, usage) = (self.gpu, &self.scene[id], self.usages[&(id, home)]);
        let texture =
            transfer::texture(gpu, resource.format, home.shape(resource)?, usage, self.bytes(id)?)?;
        self.held[id.0].textures.insert(home, texture.clone());
        Ok(texture)
    }

    /// One of the scene's samplers, or any.
    pub fn sampler(&mut self, id: Option<SamplerId>) -> Result<wgpu::Sampler, Stop> {
        let descriptor = id.map_or(Ok(Default::default()), |id| state::sampler(&self.scene[id]))?;
        Ok(self
            .samplers
            .entry(id)
            .or_insert_with(|| self.gpu.device.create_sampler(&descriptor))
            .clone())
    }

    /// Notes that the command that is being recorded writes a resource in `home`.
    pub fn write(&mut self, id: ResourceId, home: Home) {
        let held = &mut self.held[id.0];
        held.newer = Some(home);
        held.buffer.take_if(|_| home != Home::Buffer);
        held.textures.retain(|&it, _| it == home);
    }

    fn target(&mut self, id: ResourceId, level: u32) -> Result<wgpu::TextureView, Stop> {
        let descriptor = wgpu::TextureViewDescriptor {
            base_mip_level: level,
            mip_level_count: Some(1),
            ..Default::default()
        };
        Ok(self.texture(id, Home::Image)?.create_view(&descriptor))
    }

    /// Starts a render pass on the attachments of `pipeline`. It may clear them to a colour, a depth
    /// and a stencil value.
    pub fn begin_pass(
        &mut self,
        pipeline: &Pipeline,
        clear: Option<(wgpu::Color, f32, u32)>,
    ) -> Result<wgpu::RenderPass<'_>, Stop> {
        fn ops<V>(clear: Option<V>) -> wgpu::Operations<V> {
            wgpu::Operations {
                load: clear.map_or(LoadOp::Load, LoadOp::Clear),
                store: wgpu::StoreOp::Store,
            }
        }
        let mut views = Vec::new();
        for attachment in by_location(pipeline) {
            views.push(match attachment {
                Some(it) => Some((
                    self.target(it.image, it.level)?,
                    it.resolve.map(|id| self.target(id, 0)).transpose()?,
                )),
                None => None,
            });
        }
        let colours = views.iter().map(|views| {
            views.as_ref().map(|(view, resolve)| wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: resolve.as_ref(),
                ops: ops(clear.map(|it| it.0)),
            })
        });
        let depth_image = pipeline.state().depth_image;
        let depth_view = depth_image.map(|id| self.target(id, 0)).transpose()?;
        let depth_stencil_attachment =
            match (&depth_view, depth_image.map(|id| self.scene[id].format.encoding)) {
                (Some(view), Some(Encoding::Depth { bits, has_stencil })) => {
                    Some(wgpu::RenderPassDepthStencilAttachment {
                        view,
                        depth_ops: (bits > 0).then(|| ops(clear.map(|it| it.1))),
                        stencil_ops: has_stencil.then(|| ops(clear.map(|it| it.2))),
                    })
                }
                _ => None,
            };
        pipeline.drawn().for_each(|id| self.write(id, Home::Image));
        Ok(self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &colours.collect::<Vec<_>>(),
            depth_stencil_attachment,
            ..Default::default()
        }))
    }

    /// Runs the commands so far to their end.
    pub fn submit(&mut self) -> Result<(), Stop> {
        self.fetch(&[])
    }

    /// Runs the commands so far to their end, and brings the bytes of `ids` up to date.
    fn fetch(&mut self, ids: &[ResourceId]) -> Result<(), Stop> {
        let Gpu { device, queue, .. } = self.gpu;
        let mut encoder = std::mem::replace(
            &mut self.encoder,
            device.create_command_encoder(&Default::default()),
        );
        let mut downloads = Vec::new();
        for &id in ids {
            let held = &mut self.held[id.0];
            downloads.push((
                id,
                match (held.newer.take(), &held.buffer) {
                    (None, _) => continue,
                    (Some(Home::Buffer), Some(buffer)) => {
                        Download::of_buffer(device, &mut encoder, buffer, held.bytes.len())
                    }
                    (Some(home), _) => Download::of_texture(
                        device,
                        &mut encoder,
                        &held.textures[&home],
                        self.scene[id].format,
                    ),
                },
            ));
        }
        queue.submit([encoder.finish()]);
        self.gpu.check()?;
        downloads.iter().for_each(|(_, download)| download.start());
        let waited = device.poll(wgpu::PollType::wait_indefinitely());
        self.gpu.check()?;
        waited.map_err(|error| Fault::DeviceLost.because(error.to_string()))?;
        for (id, download) in downloads {
            let (old, mut bytes) = (&mut self.held[id.0].bytes, download.finish()?);
            // A texel buffer can end in bytes that make no texel.
            bytes.extend(old.get(bytes.len()..).unwrap_or_default());
            *old = Cow::Owned(bytes);
        }
        Ok(())
    }

    /// Runs the commands to their end, and fetches the scene's outputs.
    pub fn into_outputs(mut self) -> Result<Outputs, Stop> {
        let outputs = self.scene.outputs();
        self.fetch(&outputs)?;
        Ok(outputs
            .into_iter()
            .map(|id| (id, std::mem::take(&mut self.held[id.0].bytes).into_owned()))
            .collect())
    }
}

/// The attachment at each location, up to the last that has one or the first that no device has.
pub fn by_location(pipeline: &Pipeline) -> Vec<Option<Attachment>> {
    let all = pipeline.attachments();
    let end = all.iter().map(|attachment| attachment.location.min(32) + 1).max().unwrap_or(0);
    (0..end).map(|at| all.iter().find(|it| it.location == at).copied()).collect()
}

fn usages(scene: &Scene) -> BTreeMap<(ResourceId, Home), TextureUsages> {
    let mut all = BTreeMap::new();
    let mut add = |id, home, usage| *all.entry((id, home)).or_insert(usage) |= usage;
    for pipeline in &scene.pipelines {
        pipeline.drawn().for_each(|id| add(id, Home::Image, TextureUsages::RENDER_ATTACHMENT));
        for bound in pipeline.bindings.iter().map(|binding| binding.bound) {
            let usage = bound
                .stored()
                .map_or(TextureUsages::TEXTURE_BINDING, |_| TextureUsages::STORAGE_BINDING);
            bound.resource().inspect(|&id| add(id, Home::of(bound), usage));
        }
    }
    all
}
