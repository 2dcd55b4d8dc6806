//! What one slot becomes in a bind group.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Range;

use wgpu::{
    BindingType, BufferBindingType, SamplerBindingType, ShaderStages, StorageTextureAccess,
    TextureSampleType,
};

use super::resources::Home;
use super::{Gpu, formats, unsupported};
use crate::Stop;
use isoshade_scene::interface::{Descriptor, DescriptorKind};
use isoshade_scene::{
    Binding, Bound, Filter, ImageKind, Numeric, Pipeline, ResourceId, SamplerId, Scene, View,
};
use isoshade_spirv::{Dim, ImageType};

/// How the shaders use one slot.
pub struct Use {
    /// Of an element, if it is an array.
    pub descriptor: Descriptor,
    /// The least length that it may have, if it is an array.
    pub length: Option<u32>,
    pub stages: ShaderStages,
    pub has_atomics: bool,
    pub is_compared: bool,
}

/// Where one descriptor comes from.
pub enum Source {
    /// wgpu does not let a command write its own uniforms, so those may be a snapshot.
    Buffer {
        id: ResourceId,
        bytes: Range<usize>,
        is_snapshot: bool,
    },
    Image {
        id: ResourceId,
        home: Home,
        level: u32,
        is_storage: bool,
    },
    /// One of the scene's, or any.
    Sampler(Option<SamplerId>),
}

/// One binding of a bind group.
pub struct Entry {
    ty: BindingType,
    stages: ShaderStages,
    pub is_array: bool,
    /// There is at least one.
    pub sources: Vec<Source>,
}

impl Entry {
    pub fn layout(&self, binding: u32) -> wgpu::BindGroupLayoutEntry {
        let count = NonZeroU32::new(self.sources.len() as u32).filter(|_| self.is_array);
        wgpu::BindGroupLayoutEntry { binding, visibility: self.stages, ty: self.ty, count }
    }
}

type Part = (BindingType, Source);

impl Use {
    /// One entry; or, for an image with its sampler, one for each.
    pub fn entries(
        &self,
        gpu: &Gpu,
        scene: &Scene,
        pipeline: &Pipeline,
        written: &BTreeMap<ResourceId, Home>,
    ) -> Result<Vec<Entry>, Stop> {
        let (slot, is_array) = (self.descriptor.slot, self.length.is_some());
        let bindings: Vec<_> =
            pipeline.bound_at(slot).take(if is_array { usize::MAX } else { 1 }).collect();
        if bindings.len() < self.length.unwrap_or(1).max(1) as usize {
            let how_much = if bindings.is_empty() { "nothing" } else { "too little" };
            return unsupported(format!("a shader that uses {slot}, where {how_much} is bound"));
        }
        let is_written = bindings
            .iter()
            .filter_map(|it| it.bound.resource())
            .any(|id| written.get(&id) == Some(&Home::Buffer));
        let mut entries: Vec<Entry> = Vec::new();
        for binding in bindings {
            for (at, (ty, source)) in
                self.parts(gpu, scene, binding, is_written)?.into_iter().enumerate()
            {
                match entries.get_mut(at) {
                    Some(entry) => entry.sources.push(source),
                    None => entries.push(Entry {
                        ty,
                        stages: self.stages,
                        is_array,
                        sources: vec![source],
                    }),
                }
            }
        }
        Ok(entries)
    }

    fn parts(
        &self,
        gpu: &Gpu,
        scene: &Scene,
        binding: &Binding,
        is_written: bool,
    ) -> Result<Vec<Part>, Stop> {
        use DescriptorKind as Wants;
        let buffer = |id: ResourceId, ty, is_snapshot| {
            let ty = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            (ty, Source::Buffer { id, bytes: binding.view.bytes(&scene[id]), is_snapshot })
        };
        let image = |id, ty| self.image(gpu, scene, binding, id, ty);
        Ok(match (self.descriptor.kind, binding.bound) {
            (Wants::Uniform, Bound::Uniform(id)) => {
                vec![buffer(id, BufferBindingType::Uniform, is_written)]
            }
            (Wants::Storage, Bound::Storage(id)) => {
                vec![buffer(id, BufferBindingType::Storage { read_only: !is_written }, false)]
            }
            (Wants::Image(ty), Bound::StorageImage(id) | Bound::StorageTexels(id))
                if ty.storage =>
            {
                vec![image(id, ty)?]
            }
            (
                Wants::Image(ty),
                Bound::Texture(id) | Bound::Combined(id, _) | Bound::UniformTexels(id),
            ) if !ty.storage => vec![image(id, ty)?],
            (Wants::Sampler, Bound::Sampler(id) | Bound::Combined(_, id)) => {
                vec![sampler(scene, Some(id))]
            }
            (Wants::Combined(ty), Bound::Combined(id, its)) => {
                vec![image(id, ty)?, sampler(scene, Some(its))]
            }
            (Wants::Combined(ty), Bound::UniformTexels(id)) => {
                vec![image(id, ty)?, sampler(scene, None)]
            }
            (Wants::Other(what), _) => return unsupported(what),
            _ => return self.misfit(),
        })
    }

    fn misfit<T>(&self) -> Result<T, Stop> {
        unsupported(format!(
            "a shader that wants something else at {} than is bound",
            self.descriptor.slot
        ))
    }

    fn image(
        &self,
        gpu: &Gpu,
        scene: &Scene,
        binding: &Binding,
        id: ResourceId,
        ty: ImageType,
    ) -> Result<Part, Stop> {
        let (home, format) = (Home::of(binding.bound), scene[id].format);
        let shape = home.shape(&scene[id])?;
        if home == Home::Texels && gpu.device.adapter_info().backend == wgpu::Backend::Gl {
            return unsupported(
                "a texel buffer on OpenGL, where wgpu reads zeros from the image that stands for it",
            );
        }
        // Passthrough checks none of this, and a driver may crash on it.
        let wanted = match home {
            Home::Texels => (Dim::DimBuffer, false),
            _ => match shape.kind {
                ImageKind::D1 => (Dim::Dim1D, false),
                ImageKind::D2 => (Dim::Dim2D, false),
                ImageKind::D2Array => (Dim::Dim2D, true),
                ImageKind::D3 => (Dim::Dim3D, false),
                ImageKind::Cube => (Dim::DimCube, false),
                ImageKind::CubeArray => (Dim::DimCube, true),
            },
        };
        if (ty.dim, ty.arrayed) != wanted || ty.multisampled != (shape.samples > 1) {
            return self.misfit();
        }
        let view_dimension = formats::dimension(shape.kind);
        let binding_type = if ty.storage {
            let access = match self.descriptor {
                _ if self.has_atomics => StorageTextureAccess::Atomic,
                Descriptor { is_writable: false, .. } => StorageTextureAccess::ReadOnly,
                Descriptor { is_readable: false, .. } => StorageTextureAccess::WriteOnly,
                _ => StorageTextureAccess::ReadWrite,
            };
            BindingType::StorageTexture {
                access,
                format: formats::texture(format)?,
                view_dimension,
            }
        } else {
            let is_wide = formats::is_widened(format)
                || format.channel.bits() == 32 && format.numeric() == Numeric::Sfloat;
            let filters =
                !is_wide || gpu.device.features().contains(wgpu::Features::FLOAT32_FILTERABLE);
            let sample_type = match format.numeric() {
                _ if format.is_depth() && (ty.depth || self.is_compared) => {
                    TextureSampleType::Depth
                }
                Numeric::Uint => TextureSampleType::Uint,
                Numeric::Sint => TextureSampleType::Sint,
                _ => TextureSampleType::Float {
                    filterable: filters && !format.is_depth() && !ty.multisampled,
                },
            };
            BindingType::Texture { sample_type, view_dimension, multisampled: ty.multisampled }
        };
        let level = if let View::FromLevel(level) = binding.view { level } else { 0 };
        Ok((binding_type, Source::Image { id, home, level, is_storage: ty.storage }))
    }
}

fn sampler(scene: &Scene, id: Option<SamplerId>) -> Part {
    let ty = match id.map(|id| &scene[id]) {
        Some(it) if it.comparison.is_some() => SamplerBindingType::Comparison,
        Some(it) if [it.mag_filter, it.min_filter].contains(&Filter::Linear) => {
            SamplerBindingType::Filtering
        }
        _ => SamplerBindingType::NonFiltering,
    };
    (BindingType::Sampler(ty), Source::Sampler(id))
}
