//! Images, samplers and derivatives.

use spirv::ImageOperands;

use super::builder::Regs;
use super::layout::{Packing, Part};
use super::pointer::{Pointer, Root};
use super::sharing::{Access, Sharing};
use super::{Invalid, Item, Lowered, Lowerer, Stop, lacks};
use crate::program::{Action, Place, Reg, Sample};
use crate::sampling::Lookup;
use crate::support;
use crate::value::{Function, Integer, Value};
use isoshade_scene::{Format, ImageKind, ImageShape, ResourceId, SamplerId, Stage};
use isoshade_spirv::{Dim, Id, ImageFormat, Instruction, Op, Opcode, Scalar, Type};

/// An image, a sampler, or both.
#[derive(Clone, Copy, Debug)]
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
    /// Those that choose a level of detail, of which there is only one.
    levels: Regs,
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
            _ if ty.multisampled => return lacks("a multisampled image"),
            (Dim::Dim1D | Dim::DimBuffer, false) => ImageKind::D1,
            (Dim::Dim2D, false) => ImageKind::D2,
            (Dim::Dim2D, true) => ImageKind::D2Array,
            (Dim::Dim3D, false) => ImageKind::D3,
            (Dim::DimCube, false) => ImageKind::Cube,
            (dim, arrayed) => {
                return lacks(format!(
                    "{} of {dim:?}",
                    if arrayed { "an arrayed image" } else { "an image" }
                ));
            }
        };
        let resource = &self.setting.scene[id];
        if let Some(what) = support::of_image(resource) {
            return lacks(what);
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
            Some(shape) if shape.kind == kind && shape.texels() > 0 => {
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
                ImageOperands::BIAS | ImageOperands::LOD | ImageOperands::MIN_LOD => {
                    extras.levels.extend(self.regs(inst, place())?)
                }
                ImageOperands::GRAD => extras
                    .levels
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
        if support::suits(image.format.channel, scalar) {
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
        let coordinate = self.regs(inst, 1)?;
        let mut offset = extras.levels.first().map(|&level| self.code.index(level, 1, 0, None));
        let mut stride = image.format.bytes() as u32;
        for (axis, length) in image.axes().into_iter().enumerate() {
            let mut index = *coordinate.get(axis).ok_or(Invalid)?;
            if let Some(&step) = extras.offset.get(axis) {
                index = self.code.integer(Integer::Add, index, step);
            }
            offset = Some(self.code.index(index, length, stride, offset));
            stride = stride.saturating_mul(length);
        }
        offset.ok_or(Invalid)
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
            | Op::ImageGather => self.sample(inst)?,
            Op::ImageQuerySize
            | Op::ImageQuerySizeLod
            | Op::ImageQueryLevels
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
        let offset = self.texel_offset(inst, image, &extras)?;
        let is_shared = self.is_shared(image.handle.is_coherent, Access::Read, extras.sharing);
        let component = |at: usize| match at < image.format.count.into() {
            true => {
                let texel = self.read(self.texel_place(image, offset, at, is_shared), scalar);
                self.code.flushable(texel)
            }
            false => self.code.constant(Lookup::absent(at, scalar), scalar),
        };
        Ok((0..count).map(component).collect())
    }

    fn sample(&mut self, inst: &Instruction) -> Lowered<Regs> {
        let (image, (scalar, _)) = (self.bound_image(inst)?, self.result(inst)?);
        if self.is_writable(image.id.into()) {
            return lacks("an image that is sampled while it is written");
        }
        let gathered =
            if inst.op == Op::ImageGather { Some(self.literal(inst, 2)? as usize) } else { None };
        let extras = self.extras(inst, 2 + usize::from(gathered.is_some()))?;
        self.check_texels(image, &extras)?;
        let mut given = self.operand(inst, 1)?;
        let count = image.axes().len();
        if matches!(inst.op, Op::ImageSampleProjImplicitLod | Op::ImageSampleProjExplicitLod) {
            let divisor = *given.get(count).ok_or(Invalid)?;
            given = given[..count].iter().map(|&x| self.code.div(x, divisor)).collect();
        }
        let given = given.get(..count).ok_or(Invalid)?;
        let (origin, zero) = (self.code.number(0, Scalar::F32), self.code.number(0, Scalar::I32));
        let sampler = self.setting.scene[image.handle.sampler.ok_or(Invalid)?].clone();
        if sampler.comparison.is_some() {
            return lacks("depth comparison");
        }
        let mut texel: Regs = (0..4).map(|_| self.code.register(scalar)).collect();
        let sample = Sample {
            to: texel[0],
            lookup: Lookup {
                image: image.id,
                shape: image.shape,
                format: image.format,
                sampler,
                gathered,
            },
            coordinates: [0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(origin)),
            offset: [0, 1, 2].map(|axis| extras.offset.get(axis).copied().unwrap_or(zero)),
        };
        self.code.push(Action::Sample(sample.into()));
        let mut conditions = Regs::new();
        for level in extras.levels {
            let is_special = self.code.compute(Function::IsSpecial, Scalar::Bool, &[level]);
            conditions.push(self.code.not(is_special));
        }
        if inst.op.has_implicit_level() {
            conditions.push(self.converged(false)?);
        }
        for condition in conditions {
            texel = texel
                .iter()
                .map(|&x| self.code.same(Function::DefinedIf, &[x, condition]))
                .collect();
        }
        Ok(texel)
    }

    fn query(&mut self, inst: &Instruction) -> Lowered<Regs> {
        let (image, (scalar, count)) = (self.bound_image(inst)?, self.result(inst)?);
        let sizes = match inst.op {
            Op::ImageQueryLod => {
                return Ok(Regs::from_elem(self.code.constant(Value::Unknown, scalar), count));
            }
            Op::ImageQueryLevels => vec![1],
            _ => image.axes(),
        };
        let zero = self.code.number(0, Scalar::U32);
        let level = if inst.op == Op::ImageQuerySizeLod { self.scalar(inst, 1)? } else { zero };
        let exists = self.code.test(Integer::Equal, level, zero);
        let size = |size: u32| {
            let size = self.code.number(size.into(), scalar);
            self.code.same(Function::DefinedIf, &[size, exists])
        };
        Ok(sizes.into_iter().take(count).map(size).collect())
    }

    /// Whether control flow is uniform here.
    fn converged(&mut self, is_explicit: bool) -> Lowered<Reg> {
        if self.stage != Stage::Fragment {
            return lacks(format!("derivatives in a {} shader", self.stage));
        }
        let (to, site) = (self.code.register(Scalar::Bool), self.code.program.derivative_sites);
        self.code.program.derivative_sites += 1;
        self.code.push(Action::Converged { to, site, is_explicit });
        Ok(to)
    }

    fn derivative(&mut self, inst: &Instruction) -> Lowered<Option<Regs>> {
        let axes: &[usize] = match inst.op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => &[0],
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => &[1],
            Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse => &[0, 1],
            Op::IsHelperInvocationEXT => {
                let to = self.code.register(Scalar::Bool);
                self.code.reads_input = true;
                self.code.push(Action::IsHelper { to });
                return Ok(Some(Regs::from_slice(&[to])));
            }
            _ => return Ok(None),
        };
        let is_fine = matches!(inst.op, Op::DPdxFine | Op::DPdyFine | Op::FwidthFine);
        let is_uniform = self.converged(true)?;
        let regs = self.map(inst, 0, |code, [from]| {
            let mut along = |axis| {
                let to = code.register(code.type_of(from));
                code.push(Action::Derivative { to, from, axis, is_fine });
                to
            };
            let mut result = along(axes[0]);
            if let [_, other] = *axes {
                let both = [result, along(other)].map(|x| code.same(Function::Abs, &[x]));
                result = code.add(both[0], both[1]);
            }
            let result = code.unbounded(result);
            code.same(Function::KnownIf, &[result, is_uniform])
        })?;
        Ok(Some(regs))
    }
}
