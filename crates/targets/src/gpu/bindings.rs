//! A pipeline's descriptors as wgpu's bind groups.

use std::collections::BTreeMap;

use wgpu::{BindingResource, ShaderStages};

use super::entries::{Entry, Source, Use};
use super::lower::Numbering;
use super::resources::{Home, Resources};
use super::{Gpu, formats, unsupported};
use crate::Stop;
use isoshade_scene::interface::Interface;
use isoshade_scene::{Pipeline, ResourceId, Scene, Slot, Stage};
use isoshade_spirv::{Op, Opcode};

/// What the shaders of a pipeline use.
pub struct Bindings {
    pub layout: wgpu::PipelineLayout,
    pub numbering: Numbering,
    /// The entries of each, with their bindings.
    sets: Vec<(wgpu::BindGroupLayout, Vec<(u32, Entry)>)>,
    /// What the shaders may write.
    written: BTreeMap<ResourceId, Home>,
    /// The push constants, if a shader uses them.
    push_constants: Option<ResourceId>,
}

/// The descriptors and the push constants of one command.
pub struct Groups {
    pub sets: Vec<wgpu::BindGroup>,
    pub immediates: Vec<u8>,
}

impl Bindings {
    pub fn new(
        gpu: &Gpu,
        scene: &Scene,
        pipeline: &Pipeline,
        shaders: &[Interface],
    ) -> Result<Self, Stop> {
        let uses = uses(shaders);
        let mut written = BTreeMap::new();
        for binding in pipeline
            .bindings
            .iter()
            .filter(|it| uses.get(&it.slot).is_some_and(|usage| usage.descriptor.is_writable))
        {
            let home = Home::of(binding.bound);
            if binding
                .bound
                .stored()
                .and_then(|id| written.insert(id, home))
                .is_some_and(|other| other != home)
            {
                return unsupported(
                    "a resource that is written as a buffer and as an image at once",
                );
            }
        }
        let mut numbering = Numbering::default();
        let mut sets: Vec<Vec<(u32, Entry)>> = Vec::new();
        let has_text = pipeline.shaders().into_iter().any(|id| gpu.text_of(&scene[id]).is_some());
        for (slot, usage) in uses {
            if slot.set >= gpu.device.limits().max_bind_groups {
                return unsupported(format!("descriptor set {}", slot.set));
            }
            sets.resize_with(slot.set as usize + 1, Vec::new);
            let entries = &mut sets[slot.set as usize];
            let binding = if has_text { slot.binding } else { entries.len() as u32 };
            numbering.bindings.insert(slot, binding);
            entries.extend((binding..).zip(usage.entries(gpu, scene, pipeline, &written)?));
        }
        let with_layout = |all: Vec<(u32, Entry)>| {
            let entries: Vec<_> =
                all.iter().map(|(binding, entry)| entry.layout(*binding)).collect();
            (
                gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                    label: None,
                    entries: &entries,
                }),
                all,
            )
        };
        let sets: Vec<_> = sets.into_iter().map(with_layout).collect();
        let has_immediates =
            shaders.iter().any(|it| it.push_constants().is_some_and(|(_, is_used)| is_used));
        let push_constants = pipeline.push_constants.filter(|_| has_immediates);
        if has_immediates && push_constants.is_none() {
            return unsupported("a shader that uses push constants, where none are bound");
        }
        let layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &sets.iter().map(|(layout, _)| Some(layout)).collect::<Vec<_>>(),
            immediate_size: push_constants
                .map_or(0, |id| scene[id].data.len().next_multiple_of(4) as u32),
        });
        gpu.check().map(|()| Self { layout, numbering, sets, written, push_constants })
    }

    /// Binds the resources as they are now.
    pub fn groups(&self, gpu: &Gpu, resources: &mut Resources) -> Result<Groups, Stop> {
        let mut immediates = Vec::new();
        if let Some(id) = self.push_constants {
            // As in Amber, they are what the buffer holds when the script starts.
            immediates.extend(&resources.scene[id].data);
            immediates.resize(immediates.len().next_multiple_of(4), 0);
        }
        let sets = self.sets.iter().map(|(layout, entries)| group(gpu, resources, layout, entries));
        Ok(Groups { sets: sets.collect::<Result<_, _>>()?, immediates })
    }

    /// Notes what a command with these bindings writes, once it has fetched all that it reads.
    pub fn write(&self, resources: &mut Resources) {
        self.written.iter().for_each(|(&id, &home)| resources.write(id, home));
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
        let atomics =
            shader.module.all(Op::ImageTexelPointer).next().map(|_| shader.atomic_variables());
        let compared = shader.variables_behind(Op::compares_depth);
        for whole in shader.descriptors().into_iter().filter(|it| it.is_used) {
            let (descriptor, length) =
                shader.element_of(whole).map_or((whole, None), |(it, length)| (it, Some(length)));
            let usage = uses.entry(descriptor.slot).or_insert(Use {
                descriptor,
                length,
                stages,
                has_atomics: false,
                is_compared: false,
            });
            usage.stages |= stages;
            usage.is_compared |= compared.contains(&descriptor.variable);
            usage.has_atomics |=
                atomics.as_ref().is_some_and(|it| it.contains(&descriptor.variable));
            usage.descriptor.is_readable |= descriptor.is_readable;
            usage.descriptor.is_writable |= descriptor.is_writable;
        }
    }
    uses
}

/// The objects of one entry, all of one kind.
#[derive(Default)]
struct Objects {
    buffers: Vec<(wgpu::Buffer, std::ops::Range<usize>)>,
    views: Vec<wgpu::TextureView>,
    samplers: Vec<wgpu::Sampler>,
}

impl Objects {
    fn of(entry: &Entry, resources: &mut Resources) -> Result<Self, Stop> {
        let mut objects = Self::default();
        for source in &entry.sources {
            match *source {
                Source::Buffer { id, ref bytes, is_snapshot } => {
                    let buffer =
                        if is_snapshot { resources.snapshot(id) } else { resources.buffer(id) };
                    objects.buffers.push((buffer?, bytes.clone()));
                }
                Source::Image { id, home, level, is_storage } => {
                    let (texture, kind) =
                        (resources.texture(id, home)?, home.shape(&resources.scene[id])?.kind);
                    let is_depth = texture.format().has_depth_aspect();
                    objects.views.push(texture.create_view(&wgpu::TextureViewDescriptor {
                        dimension: Some(formats::dimension(kind)),
                        aspect: if is_depth {
                            wgpu::TextureAspect::DepthOnly
                        } else {
                            wgpu::TextureAspect::All
                        },
                        base_mip_level: level,
                        mip_level_count: is_storage.then_some(1),
                        ..Default::default()
                    }));
                }
                Source::Sampler(id) => objects.samplers.push(resources.sampler(id)?),
            }
        }
        Ok(objects)
    }
}

fn group(
    gpu: &Gpu,
    resources: &mut Resources,
    layout: &wgpu::BindGroupLayout,
    all: &[(u32, Entry)],
) -> Result<wgpu::BindGroup, Stop> {
    let objects = all
        .iter()
        .map(|(_, entry)| Objects::of(entry, resources))
        .collect::<Result<Vec<_>, _>>()?;
    let borrowed = objects.iter().map(|Objects { buffers, views, samplers }| {
        let buffers = buffers.iter().map(|(buffer, bytes)| wgpu::BufferBinding {
            buffer,
            offset: bytes.start as u64,
            size: wgpu::BufferSize::new(bytes.len().next_multiple_of(4) as u64),
        });
        (Vec::from_iter(buffers), Vec::from_iter(views), Vec::from_iter(samplers))
    });
    let borrowed: Vec<_> = borrowed.collect();
    let entries =
        all.iter().zip(&borrowed).map(|(&(binding, ref entry), (buffers, views, samplers))| {
            let resource = match (&entry.sources[0], entry.is_array) {
                (Source::Buffer { .. }, false) => BindingResource::Buffer(buffers[0].clone()),
                (Source::Buffer { .. }, true) => BindingResource::BufferArray(buffers),
                (Source::Image { .. }, false) => BindingResource::TextureView(views[0]),
                (Source::Image { .. }, true) => BindingResource::TextureViewArray(views),
                (Source::Sampler(_), false) => BindingResource::Sampler(samplers[0]),
                (Source::Sampler(_), true) => BindingResource::SamplerArray(samplers),
            };
            wgpu::BindGroupEntry { binding, resource }
        });
    let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries.collect::<Vec<_>>(),
    });
    gpu.check().map(|()| group)
}
