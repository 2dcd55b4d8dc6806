//! Types, constants, names and decorations.

use isoshade_spirv::{
    Capability, Decoration, Dim, Id, ImageFormat, Instruction, Op, Operand, ids, ids_and_words,
};

use super::Lowerer;
use crate::Value;
use crate::types::{Dimension, Length, Scalar, Texture, TextureClass, Type};

fn in_spirv(scalar: Scalar) -> isoshade_spirv::Scalar {
    match scalar.concrete() {
        Scalar::Int(bits) => isoshade_spirv::Scalar::Int(bits),
        Scalar::Uint(bits) => isoshade_spirv::Scalar::Uint(bits),
        Scalar::Float(bits) => isoshade_spirv::Scalar::Float(bits),
        _ => isoshade_spirv::Scalar::Bool,
    }
}

impl Lowerer<'_> {
    /// The type of a value. Whatever a buffer can hold has its layout, so that it is loaded as it is.
    pub(super) fn ty(&mut self, ty: &Type) -> Id {
        self.ty_with(ty, true)
    }

    /// The same, or else the type without any layout, which workgroup memory must have.
    pub(super) fn ty_with(&mut self, ty: &Type, is_laid_out: bool) -> Id {
        if let Type::Buffer(length) = *ty {
            let words = if let Length::Fixed(bytes) | Length::Override(bytes, _) = length {
                Length::Fixed(bytes / 4)
            } else {
                length
            };
            return self.ty_with(&Type::Array(Type::U32.into(), words), is_laid_out);
        }
        let is_laid_out = is_laid_out && matches!(ty, Type::Array(..) | Type::Struct(_));
        let key = (if ty.is_abstract() { ty.concrete() } else { ty.clone() }, is_laid_out);
        if let Some(&id) = self.types.get(&key) {
            return id;
        }
        let id = self.new_type(&key.0, is_laid_out);
        *self.types.entry(key).or_insert(id)
    }

    fn new_type(&mut self, ty: &Type, is_laid_out: bool) -> Id {
        let part =
            |this: &mut Self, at| this.ty_with(&ty.part(at).unwrap_or(Type::Void), is_laid_out);
        let count = ty.parts();
        let has_layout = is_laid_out && ty.is_host_shareable();
        match ty {
            Type::Scalar(scalar) => {
                self.capabilities.extend(in_spirv(*scalar).capability());
                self.out.vector_type(in_spirv(*scalar), 1)
            }
            Type::Atomic(scalar) => {
                self.capabilities.extend((scalar.bits() == 64).then_some(Capability::Int64Atomics));
                self.ty(&Type::Scalar(*scalar))
            }
            Type::Vector(..) | Type::Matrix { .. } => {
                let op = if ty.lanes().is_some() { Op::TypeVector } else { Op::TypeMatrix };
                let part = part(self, 0);
                self.out.declare_apart(op, None, ids_and_words(&[part], count.as_slice()))
            }
            Type::Array(element, _) | Type::BindingArray(element, _) => {
                let operands = Vec::from_iter(
                    [part(self, 0)].into_iter().chain(count.map(|it| self.uint(it))),
                );
                let op = if count.is_some() { Op::TypeArray } else { Op::TypeRuntimeArray };
                let id = self.out.declare_apart(op, None, ids(&operands));
                if matches!(ty, Type::BindingArray(_, None)) {
                    self.capabilities.insert(Capability::RuntimeDescriptorArray);
                }
                if has_layout {
                    self.decorate(id, None, Decoration::ArrayStride, &[element.stride() as u32]);
                }
                id
            }
            Type::Struct(it) => {
                let members = Vec::from_iter((0..it.members.len()).map(|at| part(self, at)));
                let id = self.out.declare_apart(Op::TypeStruct, None, ids(&members));
                self.name(id, None, &it.name);
                for (at, member) in (0..).zip(&it.members) {
                    self.name(id, Some(at), &member.name);
                    if has_layout {
                        self.lay_out_member((id, at), &member.ty, member.offset);
                    }
                }
                id
            }
            Type::Texture(texture) => self.image_type(*texture),
            Type::Sampler { .. } => self.out.declare(Op::TypeSampler, None, []),
            Type::Void | Type::Buffer(_) | Type::Pointer(_) | Type::Reference(_) => {
                self.out.declare(Op::TypeVoid, None, [])
            }
        }
    }

    pub(super) fn lay_out_member(&mut self, (id, at): (Id, u32), mut ty: &Type, offset: u32) {
        self.decorate(id, Some(at), Decoration::Offset, &[offset]);
        while let Type::Array(element, _) = ty {
            ty = element;
        }
        if let &Type::Matrix { scalar, rows, .. } = ty {
            self.decorate(id, Some(at), Decoration::ColMajor, &[]);
            self.decorate(
                id,
                Some(at),
                Decoration::MatrixStride,
                &[scalar.times(rows).stride() as u32],
            );
        }
    }

    fn image_type(&mut self, texture: Texture) -> Id {
        let format = if let TextureClass::Storage(it, _) = texture.class { Some(it) } else { None };
        let (dim, capability) = match texture.dimension {
            Dimension::D1 if format.is_some() => (Dim::Dim1D, Some(Capability::Image1D)),
            Dimension::D1 => (Dim::Dim1D, Some(Capability::Sampled1D)),
            Dimension::D2 => (Dim::Dim2D, None),
            Dimension::D3 => (Dim::Dim3D, None),
            Dimension::Cube => {
                (Dim::DimCube, texture.is_arrayed.then_some(Capability::SampledCubeArray))
            }
        };
        self.capabilities.extend(capability);
        let stored = format.map_or(ImageFormat::Unknown, |it| it.in_spirv());
        self.capabilities.extend(match stored {
            _ if format.is_none() => &[][..],
            ImageFormat::Unknown => &[
                Capability::StorageImageReadWithoutFormat,
                Capability::StorageImageWriteWithoutFormat,
            ],
            ImageFormat::Rg32f | ImageFormat::Rg32i | ImageFormat::Rg32ui => {
                &[Capability::StorageImageExtendedFormats]
            }
            _ if format.is_some_and(|it| !it.is_core()) => {
                &[Capability::StorageImageExtendedFormats]
            }
            _ => &[],
        });
        let [is_depth, is_arrayed, is_multisampled] =
            [texture.class == TextureClass::Depth, texture.is_arrayed, texture.is_multisampled]
                .map(u32::from);
        let words = [
            dim as u32,
            is_depth,
            is_arrayed,
            is_multisampled,
            1 + u32::from(format.is_some()),
            stored as u32,
        ];
        let component = self.ty(&Type::Scalar(texture.scalar()));
        self.out.declare(Op::TypeImage, None, ids_and_words(&[component], &words))
    }

    fn shared_constant(&mut self, op: Op, ty: Id, operands: Vec<Operand>) -> Id {
        let entry = self.constants.entry((op, ty, operands));
        *entry.or_insert_with_key(|(_, _, operands)| {
            self.out.declare_apart(op, Some(ty), operands.clone())
        })
    }

    /// The zero of the type with this id.
    pub(super) fn null(&mut self, ty: Id) -> Id {
        self.shared_constant(Op::ConstantNull, ty, Vec::new())
    }

    /// The constant that is nearest to `value` in the type `ty`.
    pub(super) fn constant(&mut self, ty: &Type, value: &Value) -> Id {
        let id = self.ty(ty);
        if let Type::Scalar(scalar) = ty {
            let (op, words) = in_spirv(*scalar).constant(value.bits(scalar.concrete()));
            return self.shared_constant(op, id, ids_and_words(&[], &words).collect());
        }
        if ty.lanes().is_none() && !value.any(&|it| it.is_true() || it.float().is_sign_negative()) {
            return self.null(id);
        }
        let part = |at: u32| {
            Operand::Id(
                self.constant(&ty.part(at as usize).unwrap_or(Type::Void), value.part(at as usize)),
            )
        };
        let parts = (0..ty.parts().unwrap_or(0)).map(part).collect();
        self.shared_constant(Op::ConstantComposite, id, parts)
    }

    /// The constant with `number` in each component of a scalar or a vector.
    pub(super) fn number(&mut self, ty: &Type, number: i128) -> Id {
        self.constant(ty, &Value::Int(number))
    }

    pub(super) fn uint(&mut self, number: u32) -> Id {
        self.number(&Type::U32, number.into())
    }

    /// Names `id`, or one of its members.
    pub(super) fn name(&mut self, id: Id, member: Option<u32>, name: &str) {
        let op = if member.is_some() { Op::MemberName } else { Op::Name };
        let name = &name[..name.floor_char_boundary(1024)];
        self.names.push(Instruction::new(
            op,
            ids_and_words(&[id], member.as_slice()).chain(Operand::string(name)),
        ));
    }

    /// Decorates `id`, or one of its members.
    pub(super) fn decorate(
        &mut self,
        id: Id,
        member: Option<u32>,
        kind: Decoration,
        parameters: &[u32],
    ) {
        let op = if member.is_some() { Op::MemberDecorate } else { Op::Decorate };
        let words = [member.as_slice(), &[kind as u32], parameters].concat();
        self.decorations.push(Instruction::new(op, ids_and_words(&[id], &words)));
    }
}
