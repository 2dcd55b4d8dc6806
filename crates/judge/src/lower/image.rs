//! Images and samplers.

use spirv::ImageOperands;

use super::builder::Regs;
use super::layout::{Packing, Part};
use super::pointer::{Pointer, Root};
use super::sharing::{Access, Sharing};
use super::{Invalid, Item, Lowered, Lowerer, Stop, lacks};
use crate::program::{Action, Place, Reg, Sample};
use crate::sampling::{Lookup, Reading};
use crate::value::{Function, Integer, Value};
use crate::{support, texel};
use isoshade_scene::{Encoding, Format, ImageKind, ImageShape, ResourceId, Sampler, SamplerId};
use isoshade_spirv::{Dim, Id, ImageFormat, Instruction, Op, Opcode, Scalar, Type};

const PROJECTIVE: [Op; 4] = [
    Op::ImageSampleProjImplicitLod,
    Op::ImageSampleProjExplicitLod,
    Op::ImageSampleProjDrefImplicitLod,
    Op::ImageSampleProjDrefExplicitLod,
];

/// An image, a sampler, or both.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Handle {
    /// The image.
    pub image: Option<ResourceId>,
    /// The sampler.
    pub sampler: Option<SamplerId>,
    /// Whether the image is bound as a texel buffer.
    pub is_texel_buffer: bool,
    /// Whether texels may lose precision on the way.
    pub is_relaxed: bool,
    /// Whether the image is decorated `Coherent`.
    pub is_coherent: bool,
}

/// An image operand, checked against what is bound.
#[derive(Clone, Copy)]
struct Image {
    id: ResourceId,
    shape: ImageShape,
    format: Format,
    handle: Handle,
    /// The type of a texel's components in the shader.
    sampled: Scalar,
}

impl Image {
    /// The length of each axis of an integer coordinate.
    fn axes(self) -> Vec<u32> {
        let ImageShape { kind, width, height, depth, .. } = self.shape;
        match kind {
            ImageKind::D1 => vec![width],
            ImageKind::D2 => vec![width, height],
            _ => vec![width, height, depth],
        }
    }
}

/// The optional operands of an image instruction.
#[derive(Default)]
struct Extras {
    level: Option<Reg>,
    /// Those from which a driver computes a level of detail.
    slopes: Regs,
    sample: Option<Reg>,
    offset: Regs,
    /// Whether integer texels are signed, if an operand says so.
    is_signed: Option<bool>,
    sharing: Sharing,
}

impl Lowerer<'_, '_> {
    fn handle(&self, inst: &Instruction, at: usize) -> Lowered<Handle> {
        match self.item(inst, at)? {
            Item::Handle(handle) => Ok(*handle),
            Item::Pointer(pointer) => match pointer.root {
                Root::Handle(handle) => Ok(handle),
                _ => Err(Invalid),
            },
            _ => Err(Invalid),
        }
    }

    /// `OpSampledImage` and `OpImage`.
    pub(super) fn combine(&self, inst: &Instruction) -> Lowered<Handle> {
        let sampler = if inst.op == Op::Image { None } else { self.handle(inst, 1)?.sampler };
        Ok(Handle { sampler, ..self.handle(inst, 0)? })
    }

    /// The image that is the first operand.
    fn bound_image(&self, inst: &Instruction) -> Lowered<Image> {
        let handle = self.handle(inst, 0)?;
        let id = handle.image.ok_or(Invalid)?;
        let inner = |ty: Id| match self.definitions.ty(ty) {
            Some(Type::Pointer { pointee: inner, .. } | Type::SampledImage { image: inner }) => {
                *inner
            }
            _ => ty,
        };
        let Some(Type::Image(ty)) = self.definitions.ty(inner(self.type_at(inst, 0)?)) else {
            return Err(Invalid);
        };
        let kind = match (ty.dim, ty.arrayed) {
            _ if ty.multisampled && ty.storage => return lacks("a multisampled storage image"),
            (Dim::Dim1D | Dim::DimBuffer, false) => ImageKind::D1,
            (Dim::Dim2D, false) => ImageKind::D2,
            (Dim::Dim2D, true) => ImageKind::D2Array,
            (Dim::Dim3D, false) => ImageKind::D3,
            (Dim::DimCube, false) => ImageKind::Cube,
            (Dim::DimCube, true) => ImageKind::CubeArray,
            (dim, arrayed) => {
                return lacks(format!(
                    "{} of {dim:?}",
                    if arrayed { "an arrayed image" } else { "an image" }
                ));
            }
        };
        let resource = &self.setting.scene[id];
        let is_written = ty.storage
            || resource.image().is_some_and(|it| it.levels > 1)
                && self.setting.scene.outputs().contains(&id);
        if let Some(what) = support::of_written(resource).filter(|_| is_written) {
            return lacks(what);
        }
        if matches!(resource.format.encoding, Encoding::Depth { bits: 0, .. }) {
            return lacks("reading a stencil");
        }
        if ty.storage && texel::is_encoded(resource.format) {
            return lacks(format!("a storage image of the format {}", resource.format));
        }
        if ty.storage
            && ty.format != ImageFormat::Unknown
            && Format::of_image(ty.format) != Some(resource.format)
        {
            return Err(Stop::Misfit(format!(
                "`{}` where a shader takes an image of the format {:?}",
                resource.name, ty.format
            )));
        }
        let texels = (resource.data.len() / resource.format.bytes()) as u32;
        let is_buffer = ty.dim == Dim::DimBuffer;
        let shape =
            if is_buffer { Some(ImageShape::new(kind, [texels, 1, 1])) } else { resource.image() };
        match shape.filter(|_| is_buffer == handle.is_texel_buffer) {
            Some(shape)
                if shape.kind == kind
                    && shape.texels() > 0
                    && ty.multisampled == (shape.samples > 1) =>
            {
                let (sampled, _) = self.definitions.components(ty.component).ok_or(Invalid)?;
                Ok(Image { id, shape, format: resource.format, handle, sampled })
            }
            _ => Err(Stop::Misfit(format!(
                "`{}` where a shader takes an image of the kind {kind:?}",
                resource.name
            ))),
        }
    }

    fn extras(&self, inst: &Instruction, at: usize) -> Lowered<Extras> {
        let mut extras = Extras::default();
        let mut next = at + 1;
        let mut place = || {
            next += 1;
            next - 1
        };
        for flag in ImageOperands::from_bits_retain(inst.word_at(at).unwrap_or(0)).iter() {
            match flag {
                ImageOperands::LOD => extras.level = Some(self.scalar(inst, place())?),
                ImageOperands::SAMPLE => extras.sample = Some(self.scalar(inst, place())?),
                ImageOperands::BIAS | ImageOperands::MIN_LOD => {
                    extras.slopes.extend(self.regs(inst, place())?)
                }
                ImageOperands::GRAD => extras
                    .slopes
                    .extend(self.regs(inst, place())?.into_iter().chain(self.regs(inst, place())?)),
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    extras.offset = self.regs(inst, place())?
                }
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => {
                    extras.sharing.scope = Some(self.scope(inst, place())?)
                }
                ImageOperands::NON_PRIVATE_TEXEL => extras.sharing.is_non_private = true,
                ImageOperands::SIGN_EXTEND => extras.is_signed = Some(true),
                ImageOperands::ZERO_EXTEND => extras.is_signed = Some(false),
                ImageOperands::VOLATILE_TEXEL | ImageOperands::NONTEMPORAL => {}
                _ => return lacks(format!("the image operand {flag:?}")),
            }
        }
        Ok(extras)
    }

    /// Checks that an access takes the texels for the kind of number that they are.
    fn check_texels(&self, image: Image, extras: &Extras) -> Lowered {
        let scalar =
            extras.is_signed.map_or(image.sampled, |it| if it { Scalar::I32 } else { Scalar::U32 });
        if texel::suits(image.format, scalar) {
            return Ok(());
        }
        let kind = match scalar {
            Scalar::Int(_) => "signed integers",
            Scalar::Uint(_) => "unsigned integers",
            _ => "floats",
        };
        let name = &self.setting.scene[image.id].name;
        Err(Stop::Misfit(format!("`{name}` where a shader takes an image of {kind}")))
    }

    /// The byte offset of the texel at the coordinate that is the second operand.
    fn texel_offset(&mut self, inst: &Instruction, image: Image, extras: &Extras) -> Lowered<Reg> {
        self.check_texels(image, extras)?;
        // Only a clear writes a multisampled image, so all the samples of a texel are the same.
        let mut offset = extras.level.map(|level| self.code.index(level, 1, 0, None));
        if let Some(sample) = extras.sample {
            offset = Some(self.code.index(sample, image.shape.samples, 0, offset));
        }
        let mut stride = image.format.bytes() as u32;
        for (axis, length) in image.axes().into_iter().enumerate() {
            let index = self.coordinate(inst, axis, extras)?;
            offset = Some(self.code.index(index, length, stride, offset));
            stride = stride.saturating_mul(length);
        }
        offset.ok_or(Invalid)
    }

    /// One component of the integer coordinate that is the second operand, with its offset.
    fn coordinate(&mut self, inst: &Instruction, axis: usize, extras: &Extras) -> Lowered<Reg> {
        let index = *self.regs(inst, 1)?.get(axis).ok_or(Invalid)?;
        Ok(extras
            .offset
            .get(axis)
            .map_or(index, |&step| self.code.integer(Integer::Add, index, step)))
    }

    fn texel_place(&self, image: Image, offset: Reg, component: usize, is_shared: bool) -> Place {
        Place {
            memory: image.id.into(),
            start: image.format.offset(component),
            offset: Some(offset),
            span: 0..self.setting.scene[image.id].data.len(),
            channel: image.format.channel,
            is_private: !is_shared,
        }
    }

    pub(super) fn texel_pointer(&mut self, inst: &Instruction) -> Lowered<Pointer> {
        let image = self.bound_image(inst)?;
        let offset = self.texel_offset(inst, image, &Extras::default())?;
        let (_, ty) = inst.id.and_then(|id| self.definitions.pointee(id)).ok_or(Invalid)?;
        let varying = Some((offset, 0..self.setting.scene[image.id].data.len()));
        Ok(Pointer {
            root: Root::Resource { id: image.id, end: None },
            part: Part::whole(ty, Packing::Explicit),
            varying,
            address: None,
        })
    }

    pub(super) fn image_write(&mut self, inst: &Instruction) -> Lowered {
        let image = self.bound_image(inst)?;
        if !self.is_writable(image.id.into()) {
            return Err(Invalid);
        }
        let extras = self.extras(inst, 3)?;
        let offset = self.texel_offset(inst, image, &extras)?;
        let is_shared = self.is_shared(image.handle.is_coherent, Access::Write, extras.sharing);
        let mut texel = self.operand(inst, 2)?;
        if image.handle.is_relaxed {
            self.relax(&mut texel, self.type_at(inst, 2)?)?;
        }
        texel.resize(image.format.count.into(), self.code.constant(Value::Undefined, Scalar::U32));
        for (component, from) in texel.into_iter().enumerate() {
            self.code.push(Action::Store {
                place: self.texel_place(image, offset, component, is_shared).into(),
                from,
                unrounded: None,
            });
        }
        Ok(())
    }

    pub(super) fn image(&mut self, inst: &Instruction) -> Lowered<Option<Regs>> {
        let texel = match inst.op {
            Op::ImageFetch | Op::ImageRead => self.fetch(inst)?,
            Op::ImageSampleImplicitLod
            | Op::ImageSampleExplicitLod
            | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjExplicitLod
            | Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageDrefGather
            | Op::ImageGather => self.sample(inst)?,
            Op::ImageQuerySize
            | Op::ImageQuerySizeLod
            | Op::ImageQueryLevels
            | Op::ImageQuerySamples
            | Op::ImageQueryLod => {
                return self.query(inst).map(Some);
            }
            _ => return self.derivative(inst),
        };
        self.code.is_relaxed |= self.handle(inst, 0)?.is_relaxed;
        Ok(Some(texel))
    }

    fn fetch(&mut self, inst: &Instruction) -> Lowered<Regs> {
        let (image, (scalar, count)) = (self.bound_image(inst)?, self.result(inst)?);
        let extras = self.extras(inst, 2)?;
        if image.shape.levels > 1 || texel::is_encoded(image.format) {
            let texel = self.fetch_by_lookup(inst, image, &extras)?;
            return Ok(texel[..count].into());
        }
        let offset = self.texel_offset(inst, image, &extras)?;
        let is_shared = self.is_shared(image.handle.is_coherent, Access::Read, extras.sharing);
        let component = |at: usize| match at < image.format.count.into() {
            true => {
                let texel = self.read(self.texel_place(image, offset, at, is_shared), scalar);
                self.code.flushable(texel)
            }
            false => self.code.constant(texel::absent(at, scalar), scalar),
        };
        Ok((0..count).map(component).collect())
    }

    fn fetch_by_lookup(
        &mut self,
        inst: &Instruction,
        image: Image,
        extras: &Extras,
    ) -> Lowered<Regs> {
        let zero = self.code.number(0, Scalar::I32);
        let (level, mut coordinates) = (extras.level.unwrap_or(zero), [zero; 4]);
        self.code.index(level, image.shape.levels, 0, None);
        let lengths = image.axes().into_iter().zip(self.lengths_at(image, level, Scalar::U32));
        for (axis, (longest, length)) in lengths.enumerate() {
            coordinates[axis] = self.coordinate(inst, axis, extras)?;
            let is_within = self.code.test(Integer::ULess, coordinates[axis], length);
            let beyond = self.code.number(longest.into(), Scalar::I32);
            let checked = self.code.select(is_within, zero, beyond);
            self.code.index(checked, longest, 0, None);
        }
        let lookup = self.lookup(image, extras, Sampler::new(String::new()), Reading::Fetch)?;
        let texel = self.four(self.result(inst)?.0);
        let sample =
            Sample { to: texel[0], lookup, coordinates, level, reference: zero, offset: [zero; 3] };
        self.code.push(Action::Sample(sample.into()));
        Ok(texel)
    }

    /// The length of each axis at `level`, which the image has.
    fn lengths_at(&mut self, image: Image, level: Reg, scalar: Scalar) -> Regs {
        let smaller = image.shape.at_level(u32::MAX);
        let axes = image.axes().into_iter().zip([smaller.width, smaller.height, smaller.depth]);
        let length = |(first, last): (u32, u32)| {
            let first = self.code.number(first.into(), scalar);
            let halved = self.code.integer(Integer::ShiftRight, first, level);
            self.code.with(Integer::UMax, halved, last.into())
        };
        axes.map(length).collect()
    }

    fn lookup(
        &self,
        image: Image,
        extras: &Extras,
        sampler: Sampler,
        reading: Reading,
    ) -> Lowered<Lookup> {
        if self.is_writable(image.id.into()) {
            return lacks("an image that is sampled while it is written");
        }
        self.check_texels(image, extras)?;
        Ok(Lookup { image: image.id, shape: image.shape, format: image.format, sampler, reading })
    }

    fn sample(&mut self, inst: &Instruction) -> Lowered<Regs> {
        let (image, (scalar, components)) = (self.bound_image(inst)?, self.result(inst)?);
        let reading = match inst.op {
            Op::ImageGather => Reading::Gather(self.literal(inst, 2)? as usize),
            Op::ImageDrefGather => Reading::Gather(0),
            _ => Reading::Sample,
        };
        let compares = inst.op.compares_depth();
        let extras = self.extras(inst, 2 + usize::from(compares || inst.op == Op::ImageGather))?;
        let sampler = self.setting.scene[image.handle.sampler.ok_or(Invalid)?].clone();
        if compares != sampler.comparison.is_some() || compares && !image.format.is_depth() {
            return Err(Stop::Misfit(format!(
                "`{}`, which does not compare depths just where a shader does",
                sampler.name
            )));
        }
        let lookup = self.lookup(image, &extras, sampler, reading)?;
        let (origin, zero) = (self.code.number(0, Scalar::F32), self.code.number(0, Scalar::I32));
        let mut given = self.operand(inst, 1)?;
        let mut reference = if compares { self.scalar(inst, 2)? } else { origin };
        let count = image.axes().len() + usize::from(image.shape.kind == ImageKind::CubeArray);
        if PROJECTIVE.contains(&inst.op) {
            let divisor = *given.get(count).ok_or(Invalid)?;
            given = given[..count].iter().map(|&x| self.code.div(x, divisor)).collect();
            reference = self.code.div(reference, divisor);
        }
        let given = given.get(..count).ok_or(Invalid)?;
        let mut texel = self.four(scalar);
        let sample = Sample {
            to: texel[0],
            lookup,
            coordinates: [0, 1, 2, 3].map(|axis| given.get(axis).copied().unwrap_or(origin)),
            level: extras.level.unwrap_or_else(|| self.code.unknown(Scalar::F32)),
            reference,
            offset: [0, 1, 2].map(|axis| extras.offset.get(axis).copied().unwrap_or(zero)),
        };
        self.code.push(Action::Sample(sample.into()));
        texel.truncate(components);
        let mut conditions = Regs::new();
        for level in extras.level.into_iter().chain(extras.slopes) {
            let is_special = self.code.compute(Function::IsSpecial, Scalar::Bool, &[level]);
            conditions.push(self.code.not(is_special));
        }
        if inst.op.has_implicit_level() {
            conditions.push(self.convergence.map_or_else(|| self.converged(false), Ok)?);
        }
        for condition in conditions {
            texel = texel
                .iter()
                .map(|&x| self.code.same(Function::DefinedIf, &[x, condition]))
                .collect();
        }
        Ok(texel)
    }

    /// Four new registers in a row.
    fn four(&mut self, scalar: Scalar) -> Regs {
        (0..4).map(|_| self.code.register(scalar)).collect()
    }

    fn query(&mut self, inst: &Instruction) -> Lowered<Regs> {
        let (image, (scalar, count)) = (self.bound_image(inst)?, self.result(inst)?);
        let only = match inst.op {
            Op::ImageQueryLod => Some(self.code.unknown(scalar)),
            Op::ImageQueryLevels => Some(self.code.number(image.shape.levels.into(), scalar)),
            Op::ImageQuerySamples => Some(self.code.number(image.shape.samples.into(), scalar)),
            _ => None,
        };
        if let Some(only) = only {
            return Ok(Regs::from_elem(only, count));
        }
        let zero = self.code.number(0, Scalar::U32);
        let level = if inst.op == Op::ImageQuerySizeLod { self.scalar(inst, 1)? } else { zero };
        let levels = self.code.number(image.shape.levels.into(), self.code.type_of(level));
        let exists = self.code.test(Integer::ULess, level, levels);
        let mut lengths = self.lengths_at(image, level, scalar);
        if image.shape.kind == ImageKind::CubeArray {
            lengths[2] = self.code.number((image.shape.depth / 6).into(), scalar);
        }
        Ok(lengths
            .into_iter()
            .take(count)
            .map(|it| self.code.same(Function::DefinedIf, &[it, exists]))
            .collect())
    }
}
