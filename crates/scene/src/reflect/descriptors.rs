//! Buffers, images and samplers for a bare shader.

use rustc_hash::FxHashSet;

use super::FRAME;
use super::values::Values;
use crate::interface::{Descriptor, DescriptorKind, Interface};
use crate::{
    Address, Binding, Bound, Channel, Comparison, Format, ImageKind, ImageShape, Resource,
    ResourceId, Sampler, SamplerId, Scene, Shape, Slot, layout,
};
use isoshade_spirv::{Decoration, Dim, Id, ImageFormat, ImageType, Op, Opcode, Scalar, Type};

/// The width and height of a sampled image. No pixel's centre lies between two of its texels.
pub const TEXTURE_SIZE: u32 = 8;

/// The most descriptors in a module.
const MAX_DESCRIPTORS: usize = 1024;

/// The longest array of descriptors.
const MAX_ARRAY: u32 = 64;

/// The length of an array of descriptors that has none. Each reflected integer is an index into it.
pub const OPEN_ARRAY: u32 = 16;

/// The most buffers that addresses point to. Further pointers of one type share one.
const MAX_ADDRESSED: usize = 32;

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
    /// The images and samplers with which depths are compared.
    compared: FxHashSet<Id>,
    /// The buffer of each type of pointer that leads to the one that is being made, or that is shared.
    pointed_to: Vec<(Id, ResourceId)>,
}

impl<'s> Supplier<'s> {
    pub fn new(
        scene: &'s mut Scene,
        interface: &'s Interface,
        values: &'s mut Values,
        runtime_length: usize,
    ) -> Self {
        let compared = interface.variables_behind(Op::compares_depth);
        Self {
            scene,
            interface,
            values,
            runtime_length,
            spent: 0,
            compared,
            pointed_to: Vec::new(),
        }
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
                    && matches!(descriptor.kind, DescriptorKind::Uniform | DescriptorKind::Storage)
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
        let found = self.interface.push_constants();
        found.map(|(ty, _)| self.buffer("push_constants".to_owned(), ty, true)).transpose()
    }

    /// What one descriptor holds, or each of an array.
    fn elements(
        &mut self,
        descriptor: Descriptor,
        atomics: &FxHashSet<Id>,
    ) -> Result<Vec<Bound>, String> {
        match self.interface.element_of(descriptor).filter(|_| descriptor.is_used) {
            None => Ok(vec![self.bound(descriptor, "", atomics)?]),
            Some((element, length @ ..=MAX_ARRAY)) => {
                let length = if length == 0 { OPEN_ARRAY } else { length };
                (0..length).map(|at| self.bound(element, &format!("_{at}"), atomics)).collect()
            }
            Some(_) => Err(format!("an array of more than {MAX_ARRAY} descriptors")),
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
            DescriptorKind::Uniform => {
                Bound::Uniform(self.buffer(name("uniform"), ty, descriptor.is_used)?)
            }
            DescriptorKind::Storage => {
                Bound::Storage(self.buffer(name("storage"), ty, descriptor.is_used)?)
            }
            DescriptorKind::Image(ty) if ty.storage => {
                let bound = if ty.dim == Dim::DimBuffer {
                    Bound::StorageTexels
                } else {
                    Bound::StorageImage
                };
                bound(self.image(name("image"), ty, descriptor)?)
            }
            DescriptorKind::Image(ty) | DescriptorKind::Combined(ty)
                if ty.dim == Dim::DimBuffer && descriptor.is_used =>
            {
                Bound::UniformTexels(self.image(name("texture"), ty, descriptor)?)
            }
            DescriptorKind::Image(ty) => {
                Bound::Texture(self.image(name("texture"), ty, descriptor)?)
            }
            DescriptorKind::Sampler => Bound::Sampler(self.sampler(name("sampler"), descriptor)),
            DescriptorKind::Combined(ty) => {
                // Amber has one sampler for a whole array.
                let sampler = self.sampler(format!("sampler_{set}_{binding}"), descriptor);
                Bound::Combined(self.image(name("texture"), ty, descriptor)?, sampler)
            }
            DescriptorKind::Other(what) => return Err(what.to_owned()),
        };
        if let Bound::Storage(id) | Bound::StorageImage(id) | Bound::StorageTexels(id) = bound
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

    fn buffer(&mut self, name: String, ty: Id, is_used: bool) -> Result<ResourceId, String> {
        let layout = self.lay_out(ty)?;
        if !is_used && !layout.pointers.is_empty() {
            return Err("pointers in a buffer that nothing uses".to_owned());
        }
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
        let holder = self.scene.add_resource(Resource { name, shape: Shape::Buffer, format, data });
        layout.pointers.into_iter().try_for_each(|(offset, ty)| self.point(holder, offset, ty))?;
        Ok(holder)
    }

    /// Has the bytes at `offset` of `holder` point to a buffer for the pointer type `ty`.
    pub fn point(&mut self, holder: ResourceId, offset: usize, ty: Id) -> Result<(), String> {
        let defs = &self.interface.definitions;
        let Some(&Type::Pointer { pointee, .. }) = defs.ty(ty) else { return Ok(()) };
        if let Some(&(_, target)) = self.pointed_to.iter().find(|it| it.0 == ty) {
            self.scene.addresses.push(Address { holder, offset, target });
            return Ok(());
        }
        let (target, depth) = (ResourceId(self.scene.resources.len()), self.pointed_to.len());
        if depth > 2 * MAX_ADDRESSED {
            return Err(format!("more than {MAX_ADDRESSED} types of pointers"));
        }
        self.scene.addresses.push(Address { holder, offset, target });
        self.pointed_to.push((ty, target));
        self.buffer(format!("addressed_{}", target.0), pointee, true)?;
        // A pointer with a stride is to the first element of an array.
        if let Some(stride @ 1..=1024) = defs.decoration(ty, Decoration::ArrayStride) {
            let layout = layout::Layout { size: stride as usize, ..self.lay_out(pointee)? };
            if layout.pointers.is_empty()
                && layout.fields.iter().all(|it| it.offset + it.scalar.bytes() <= layout.size)
            {
                let elements = (0..self.runtime_length).flat_map(|_| self.values.buffer(&layout));
                self.scene[target].data = elements.collect();
            }
        }
        if self.scene.addressed().len() < MAX_ADDRESSED {
            self.pointed_to.truncate(depth);
        }
        Ok(())
    }

    fn image(
        &mut self,
        name: String,
        ty: ImageType,
        descriptor: Descriptor,
    ) -> Result<ResourceId, String> {
        let is_special = ty.multisampled
            || ty.depth
            || matches!((ty.dim, ty.arrayed), (Dim::DimBuffer, _) | (Dim::DimCube, true));
        // Not every executor has these.
        if !descriptor.is_used && (is_special || !self.compared.is_empty()) {
            return Err("an image that nothing uses".to_owned());
        }
        let size = if ty.storage { FRAME } else { TEXTURE_SIZE };
        let (kind, height, depth) = match (ty.dim, ty.arrayed) {
            _ if ty.multisampled && (ty.storage || ty.arrayed) => {
                return Err("a multisampled storage image or array".to_owned());
            }
            (Dim::Dim1D | Dim::DimBuffer, false) => (ImageKind::D1, 1, 1),
            (Dim::Dim2D, false) => (ImageKind::D2, size, 1),
            (Dim::Dim2D, true) => (ImageKind::D2Array, size, 4),
            (Dim::Dim3D, false) => (ImageKind::D3, size, 4),
            (Dim::DimCube, false) => (ImageKind::Cube, size, 6),
            (Dim::DimCube, true) => (ImageKind::CubeArray, size, 12),
            (dim, true) => return Err(format!("an array image of {dim:?}")),
            (dim, false) => return Err(format!("an image of {dim:?}")),
        };
        let format = match (ty.format, self.interface.definitions.components(ty.component)) {
            (_, Some((Scalar::Float(_), _)))
                if !ty.storage && (ty.depth || self.compared.contains(&descriptor.variable)) =>
            {
                Format::D16
            }
            (ImageFormat::Unknown, Some((scalar, _))) => visible_format(scalar, 4),
            (format, _) => Format::of_image(format)
                .ok_or_else(|| format!("an image of the format {format:?}"))?,
        };
        if ty.dim == Dim::DimBuffer {
            let data = self.values.elements(format, self.runtime_length);
            return Ok(self.scene.add_resource(Resource {
                name,
                shape: Shape::Buffer,
                format,
                data,
            }));
        }
        let shape = ImageShape::new(kind, [size, height, depth]);
        if ty.multisampled {
            let image = Resource::blank_image(name, ImageShape { samples: 4, ..shape }, format);
            return Ok(self.scene.add_resource(image));
        }
        let data = self.values.elements(format, shape.texels());
        Ok(self.scene.add_resource(Resource { name, shape: Shape::Image(shape), format, data }))
    }

    /// Nearest filtering, since the result of linear filtering is only known roughly.
    fn sampler(&mut self, name: String, descriptor: Descriptor) -> SamplerId {
        if self.scene.samplers.last().is_none_or(|last| last.name != name) {
            let compares = descriptor.is_used && self.compared.contains(&descriptor.variable);
            let comparison = compares.then_some(Comparison::Less);
            self.scene.samplers.push(Sampler { comparison, ..Sampler::new(name) });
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
