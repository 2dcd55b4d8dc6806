//! Buffers, images and samplers for a bare shader.

use rustc_hash::FxHashSet;

use super::FRAME;
use super::values::Values;
use crate::interface::{Descriptor, DescriptorKind, Interface};
use crate::{
    Binding, Bound, Channel, Format, ImageKind, ImageShape, Resource, ResourceId, Sampler,
    SamplerId, Scene, Shape, Slot, layout,
};
use isoshade_spirv::{Dim, Id, ImageFormat, ImageType, Opcode, Scalar};

/// The width and height of a sampled image. No pixel's centre lies between two of its texels.
const TEXTURE_SIZE: u32 = 8;

/// The most descriptors in a module.
const MAX_DESCRIPTORS: usize = 1024;

/// The longest array of descriptors.
const MAX_ARRAY: u32 = 64;

/// The most bytes in all the buffers.
const MAX_TOTAL_BYTES: usize = 4 * layout::MAX_BYTES;

/// Adds to a scene what one shader needs.
pub struct Supplier<'s> {
    scene: &'s mut Scene,
    interface: &'s Interface<'s>,
    values: &'s mut Values,
    /// The length of a runtime array.
    runtime_length: usize,
    /// The bytes that have been laid out, in vain or not.
    spent: usize,
}

impl<'s> Supplier<'s> {
    pub fn new(
        scene: &'s mut Scene,
        interface: &'s Interface,
        values: &'s mut Values,
        runtime_length: usize,
    ) -> Self {
        Self { scene, interface, values, runtime_length, spent: 0 }
    }

    /// A binding for each descriptor. Unused ones get one where possible, since a variant may
    /// come to use them.
    pub fn bindings(&mut self) -> Result<Vec<Binding>, String> {
        let atomics = self.interface.atomic_variables();
        let mut bindings: Vec<Binding> = Vec::new();
        let descriptors = self.interface.descriptors();
        if descriptors.len() > MAX_DESCRIPTORS {
            return Err(format!("more than {MAX_DESCRIPTORS} descriptors"));
        }
        for descriptor in descriptors {
            if let Some(binding) = bindings.iter().find(|binding| binding.slot == descriptor.slot) {
                // Buffers that share a binding are views of one, which must hold each.
                if let Some(id) =
                    binding.bound.resource().filter(|&id| self.scene[id].image().is_none())
                    && descriptor.is_used
                {
                    let layout = self.lay_out(descriptor.ty)?;
                    let data = &mut self.scene[id].data;
                    data.extend(self.values.buffer(&layout).into_iter().skip(data.len()));
                }
                continue;
            }
            match self.elements(descriptor, &atomics) {
                Ok(all) => {
                    bindings.extend(all.into_iter().map(|it| Binding::new(descriptor.slot, it)))
                }
                Err(what) if descriptor.is_used => return Err(what),
                Err(_) => {}
            }
        }
        Ok(bindings)
    }

    /// The buffer of push constants, if the shader has any.
    pub fn push_constants(&mut self) -> Result<Option<ResourceId>, String> {
        let ty = self.interface.push_constants().map(|(ty, _)| ty);
        ty.map(|ty| self.buffer("push_constants".to_owned(), ty)).transpose()
    }

    /// What one descriptor holds, or each of an array.
    fn elements(
        &mut self,
        descriptor: Descriptor,
        atomics: &FxHashSet<Id>,
    ) -> Result<Vec<Bound>, String> {
        match self.interface.element_of(descriptor).filter(|_| descriptor.is_used) {
            None => Ok(vec![self.bound(descriptor, "", atomics)?]),
            Some((element, length @ 1..=MAX_ARRAY)) => {
                (0..length).map(|at| self.bound(element, &format!("_{at}"), atomics)).collect()
            }
            Some(_) => {
                Err(format!("an array of descriptors with no length, or one over {MAX_ARRAY}"))
            }
        }
    }

    fn bound(
        &mut self,
        descriptor: Descriptor,
        suffix: &str,
        atomics: &FxHashSet<Id>,
    ) -> Result<Bound, String> {
        let Descriptor { slot: Slot { set, binding }, ty, .. } = descriptor;
        let name = |kind: &str| format!("{kind}_{set}_{binding}{suffix}");
        let bound = match descriptor.kind {
            DescriptorKind::Uniform => Bound::Uniform(self.buffer(name("uniform"), ty)?),
            DescriptorKind::Storage => Bound::Storage(self.buffer(name("storage"), ty)?),
            DescriptorKind::Image(ty) if ty.storage => {
                Bound::StorageImage(self.image(name("image"), ty)?)
            }
            DescriptorKind::Image(ty) => Bound::Texture(self.image(name("texture"), ty)?),
            DescriptorKind::Sampler => Bound::Sampler(self.sampler(name("sampler"))),
            DescriptorKind::Combined(ty) => {
                // Amber has one sampler for a whole array.
                let sampler = self.sampler(format!("sampler_{set}_{binding}"));
                Bound::Combined(self.image(name("texture"), ty)?, sampler)
            }
            DescriptorKind::Other(what) => return Err(what.to_owned()),
        };
        if let Bound::Storage(id) | Bound::StorageImage(id) = bound
            && atomics.contains(&descriptor.variable)
        {
            self.scene[id].data.fill(0);
        }
        Ok(bound)
    }

    fn lay_out(&mut self, ty: Id) -> Result<layout::Layout, String> {
        if self.spent >= MAX_TOTAL_BYTES {
            return Err(format!("buffers of more than {} MiB in all", MAX_TOTAL_BYTES >> 20));
        }
        let layout = layout::lay_out(&self.interface.definitions, ty, self.runtime_length);
        self.spent += layout.as_ref().map_or(layout::MAX_BYTES, |it| it.size.max(it.fields.len()));
        layout
    }

    fn buffer(&mut self, name: String, ty: Id) -> Result<ResourceId, String> {
        let layout = self.lay_out(ty)?;
        // The format only decides how the buffer is shown.
        let scalar = match layout.fields.first().map(|field| field.scalar) {
            Some(first)
                if first.bits() == 32 && layout.fields.iter().all(|f| f.scalar == first) =>
            {
                first
            }
            _ => Scalar::U32,
        };
        let (format, data) = (Format::new(Channel::of(scalar), 1), self.values.buffer(&layout));
        Ok(self.scene.add_resource(Resource { name, shape: Shape::Buffer, format, data }))
    }

    fn image(&mut self, name: String, ty: ImageType) -> Result<ResourceId, String> {
        let is_compared =
            self.interface.module.instructions.iter().any(|inst| inst.op.compares_depth());
        let size = if ty.storage { FRAME } else { TEXTURE_SIZE };
        let (kind, height, depth) = match (ty.dim, ty.arrayed) {
            _ if ty.multisampled => return Err("a multisampled image".to_owned()),
            _ if is_compared || ty.depth => return Err("a depth image".to_owned()),
            (Dim::Dim1D, false) => (ImageKind::D1, 1, 1),
            (Dim::Dim2D, false) => (ImageKind::D2, size, 1),
            (Dim::Dim2D, true) => (ImageKind::D2Array, size, 4),
            (Dim::Dim3D, false) => (ImageKind::D3, size, 4),
            (Dim::DimCube, false) => (ImageKind::Cube, size, 6),
            (dim, true) => return Err(format!("an array image of {dim:?}")),
            (dim, false) => return Err(format!("an image of {dim:?}")),
        };
        let format = match (ty.format, self.interface.definitions.components(ty.component)) {
            (ImageFormat::Unknown, Some((scalar, _))) => visible_format(scalar, 4),
            (format, _) => Format::of_image(format)
                .ok_or_else(|| format!("an image of the format {format:?}"))?,
        };
        let shape = ImageShape::new(kind, [size, height, depth]);
        let data = self.values.elements(format, shape.texels());
        Ok(self.scene.add_resource(Resource { name, shape: Shape::Image(shape), format, data }))
    }

    /// Nearest filtering, since the result of linear filtering is only known roughly.
    fn sampler(&mut self, name: String) -> SamplerId {
        if self.scene.samplers.last().is_none_or(|last| last.name != name) {
            self.scene.samplers.push(Sampler::new(name));
        }
        SamplerId(self.scene.samplers.len() - 1)
    }
}

/// The format of an image that a shader sees as `count` components of `scalar`: colours for
/// floats, and every bit for integers.
pub fn visible_format(scalar: Scalar, count: u32) -> Format {
    let channel = match scalar {
        Scalar::Float(_) => Channel::Unorm(8),
        Scalar::Int(_) => Channel::Sint(32),
        Scalar::Uint(_) | Scalar::Bool => Channel::Uint(32),
    };
    Format::new(channel, if count == 3 { 4 } else { count as u8 })
}
