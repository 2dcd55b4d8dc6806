//! A pipeline's descriptors as wgpu's bind groups.

use std::collections::BTreeMap;

use wgpu::{BindingResource, BindingType, ShaderStages, StorageTextureAccess, TextureSampleType};

use super::lower::Numbering;
use super::resources::{Resources, view_dimension};
use super::{Gpu, formats, unsupported};
use crate::scene::interface::{Descriptor, DescriptorKind, Interface};
use crate::scene::{
    Bound, Channel, Filter, ImageKind, Pipeline, ResourceId, SamplerId, Slot, Stage,
};
use crate::spirv::Op;
use crate::target::Stop;

/// What the shaders of a pipeline use, bound.
pub struct Bindings<'s> {
    pub layout: wgpu::PipelineLayout,
    /// With the number of each.
    pub groups: Vec<(u32, wgpu::BindGroup)>,
    pub numbering: Numbering,
    /// The push constants, if a shader uses them.
    pub immediates: &'s [u8],
}

/// How the shaders use one slot.
struct Use {
    descriptor: Descriptor,
    stages: ShaderStages,
    has_image_atomics: bool,
}

impl<'s> Bindings<'s> {
    pub fn new(
        gpu: &Gpu,
        resources: &Resources<'s>,
        pipeline: &Pipeline,
        shaders: &[Interface],
    ) -> Result<Self, Stop> {
        let mut numbering = Numbering::default();
        let mut sets: Vec<(Vec<_>, Vec<_>)> = Vec::new();
        for (slot, usage) in uses(shaders) {
            let Some(binding) = pipeline.bindings.iter().find(|binding| binding.slot == slot)
            else {
                return unsupported(format!("a shader that uses {slot}, where nothing is bound"));
            };
            if slot.set >= gpu.device.limits().max_bind_groups {
                return unsupported(format!("descriptor set {}", slot.set));
            }
            sets.resize_with(slot.set as usize + 1, Default::default);
            let (layout, entries) = &mut sets[slot.set as usize];
            numbering.bindings.insert(slot, layout.len() as u32);
            for (ty, resource) in (Entries { gpu, resources, usage: &usage }).of(binding.bound)? {
                let binding = layout.len() as u32;
                layout.push(wgpu::BindGroupLayoutEntry {
                    binding,
                    visibility: usage.stages,
                    ty,
                    count: None,
                });
                entries.push(wgpu::BindGroupEntry { binding, resource });
            }
        }
        let (mut layouts, mut groups) = (Vec::new(), Vec::new());
        for (set, (entries, bound)) in (0..).zip(&sets) {
            let layout = gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries,
            });
            let descriptor =
                wgpu::BindGroupDescriptor { label: None, layout: &layout, entries: bound };
            groups.push((set, gpu.device.create_bind_group(&descriptor)));
            layouts.push(layout);
        }
        let has_immediates =
            shaders.iter().any(|it| it.push_constants().is_some_and(|(_, is_used)| is_used));
        let immediates = match pipeline.push_constants {
            _ if !has_immediates => &[][..],
            Some(buffer) => &resources.scene[buffer].data,
            None => return unsupported("a shader that uses push constants, where none are bound"),
        };
        let layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &layouts.iter().map(Some).collect::<Vec<_>>(),
            immediate_size: immediates.len() as u32,
        });
        gpu.check().map(|()| Self { layout, groups, numbering, immediates })
    }
}

fn uses(shaders: &[Interface]) -> BTreeMap<Slot, Use> {
    let mut uses = BTreeMap::new();
    for shader in shaders {
        let stages = match Stage::of(shader.entry.model) {
            Some(Stage::Vertex) => ShaderStages::VERTEX,
            Some(Stage::Fragment) => ShaderStages::FRAGMENT,
            _ => ShaderStages::COMPUTE,
        };
        for descriptor in shader.descriptors().into_iter().filter(|it| it.is_used) {
            let mut texel_pointers = shader.module.all(Op::ImageTexelPointer);
            let has_image_atomics =
                texel_pointers.any(|it| it.id_at(0) == Some(descriptor.variable));
            let usage = uses.entry(descriptor.slot).or_insert(Use {
                descriptor,
                stages,
                has_image_atomics,
            });
            usage.stages |= stages;
            usage.descriptor.is_readable |= descriptor.is_readable;
            usage.descriptor.is_writable |= descriptor.is_writable;
        }
    }
    uses
}

type Entry<'r> = (BindingType, BindingResource<'r>);

/// Makes the entries of one slot.
struct Entries<'r, 'u> {
    gpu: &'u Gpu,
    resources: &'r Resources<'r>,
    usage: &'u Use,
}

impl<'r> Entries<'r, '_> {
    fn of(&self, bound: Bound) -> Result<Vec<Entry<'r>>, Stop> {
        use DescriptorKind as Wants;
        let Descriptor { kind, slot, is_writable, .. } = self.usage.descriptor;
        let storage = wgpu::BufferBindingType::Storage { read_only: !is_writable };
        Ok(match (kind, bound) {
            (Wants::Uniform, Bound::Uniform(id)) => {
                vec![self.buffer(id, wgpu::BufferBindingType::Uniform)]
            }
            (Wants::Storage, Bound::Storage(id)) => vec![self.buffer(id, storage)],
            (Wants::Image(ty), Bound::StorageImage(id)) if ty.storage => {
                vec![self.storage_image(id)?]
            }
            (Wants::Image(ty), Bound::Texture(id) | Bound::Combined(id, _)) if !ty.storage => {
                vec![self.texture(id)]
            }
            (Wants::Sampler, Bound::Sampler(id) | Bound::Combined(_, id)) => vec![self.sampler(id)],
            (Wants::Combined(_), Bound::Combined(image, sampler)) => {
                vec![self.texture(image), self.sampler(sampler)]
            }
            (Wants::Other(what), _) => return unsupported(what),
            _ => {
                return unsupported(format!(
                    "a shader that wants something else at {slot} than is bound"
                ));
            }
        })
    }

    fn buffer(&self, id: ResourceId, ty: wgpu::BufferBindingType) -> Entry<'r> {
        let ty = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        (ty, self.resources.buffers[&id].as_entire_binding())
    }

    fn view(&self, id: ResourceId) -> (wgpu::TextureViewDimension, BindingResource<'r>) {
        let kind = self.resources.scene[id].image().map_or(ImageKind::D2, |shape| shape.kind);
        (view_dimension(kind), BindingResource::TextureView(&self.resources.views[&id]))
    }

    fn texture(&self, id: ResourceId) -> Entry<'r> {
        let filters_floats =
            self.gpu.device.features().contains(wgpu::Features::FLOAT32_FILTERABLE);
        let sample_type = match self.resources.scene[id].format.channel {
            Channel::Uint(_) => TextureSampleType::Uint,
            Channel::Sint(_) => TextureSampleType::Sint,
            channel => {
                TextureSampleType::Float { filterable: filters_floats || channel.bits() < 32 }
            }
        };
        let (view_dimension, view) = self.view(id);
        (BindingType::Texture { sample_type, view_dimension, multisampled: false }, view)
    }

    fn storage_image(&self, id: ResourceId) -> Result<Entry<'r>, Stop> {
        let access = match self.usage.descriptor {
            _ if self.usage.has_image_atomics => StorageTextureAccess::Atomic,
            Descriptor { is_writable: false, .. } => StorageTextureAccess::ReadOnly,
            Descriptor { is_readable: false, .. } => StorageTextureAccess::WriteOnly,
            _ => StorageTextureAccess::ReadWrite,
        };
        let format = formats::texture(self.resources.scene[id].format)?;
        let (view_dimension, view) = self.view(id);
        Ok((BindingType::StorageTexture { access, format, view_dimension }, view))
    }

    fn sampler(&self, id: SamplerId) -> Entry<'r> {
        let sampler = &self.resources.scene[id];
        let ty = match [sampler.mag_filter, sampler.min_filter] {
            [Filter::Nearest, Filter::Nearest] => wgpu::SamplerBindingType::NonFiltering,
            _ => wgpu::SamplerBindingType::Filtering,
        };
        (BindingType::Sampler(ty), BindingResource::Sampler(&self.resources.samplers[id.0]))
    }
}
