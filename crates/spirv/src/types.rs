//! What a type declaration says.

use super::{Dim, Id, ImageFormat, Instruction, Op, Scalar, StorageClass};

/// What an `OpTypeImage` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    /// The scalar type of a texel's components.
    pub component: Id,
    /// The dimensionality.
    pub dim: Dim,
    /// Whether it is declared as a depth image. Vulkan ignores this.
    pub depth: bool,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it is multisampled.
    pub multisampled: bool,
    /// Whether it is used without a sampler.
    pub storage: bool,
    /// The format of a storage image.
    pub format: ImageFormat,
}

/// One level of a type. Its parts are named by id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `OpTypeVoid`.
    Void,
    /// A boolean or a number.
    Scalar(Scalar),
    /// A vector of `count` components.
    Vector { component: Id, count: u32 },
    /// A matrix of `count` columns.
    Matrix { column: Id, count: u32 },
    /// An array whose length is the constant `length`.
    Array { element: Id, length: Id },
    /// An array that fills the rest of its buffer.
    RuntimeArray { element: Id },
    /// A structure.
    Struct { members: Vec<Id> },
    /// A pointer.
    Pointer { class: StorageClass, pointee: Id },
    /// The type of a function.
    Function { result: Id, parameters: Vec<Id> },
    /// An image.
    Image(ImageType),
    /// A sampler.
    Sampler,
    /// An image together with its sampler.
    SampledImage { image: Id },
    /// A type that isoshade does not model.
    Other(Op),
}

impl Type {
    /// The type that `inst` declares, if it declares one.
    pub fn declared_by(inst: &Instruction) -> Option<Self> {
        (inst.op.is_type() && inst.id.is_some())
            .then(|| Self::modelled(inst).unwrap_or(Self::Other(inst.op)))
    }

    fn modelled(inst: &Instruction) -> Option<Self> {
        let id = |at| inst.id_at(at);
        let word = |at| inst.word_at(at);
        let bits = |least| match word(0)? {
            bits @ (8 | 16 | 32 | 64) if bits >= least => Some(bits as u8),
            _ => None,
        };
        Some(match inst.op {
            Op::TypeVoid => Self::Void,
            Op::TypeBool => Self::Scalar(Scalar::Bool),
            Op::TypeInt if word(1)? == 0 => Self::Scalar(Scalar::Uint(bits(8)?)),
            Op::TypeInt => Self::Scalar(Scalar::Int(bits(8)?)),
            Op::TypeFloat if word(1).is_none() => Self::Scalar(Scalar::Float(bits(16)?)),
            Op::TypeVector => Self::Vector { component: id(0)?, count: word(1)? },
            Op::TypeMatrix => Self::Matrix { column: id(0)?, count: word(1)? },
            Op::TypeArray => Self::Array { element: id(0)?, length: id(1)? },
            Op::TypeRuntimeArray => Self::RuntimeArray { element: id(0)? },
            Op::TypeStruct => Self::Struct { members: inst.operand_ids().collect() },
            Op::TypePointer => {
                Self::Pointer { class: StorageClass::from_u32(word(0)?)?, pointee: id(1)? }
            }
            Op::TypeFunction => {
                Self::Function { result: id(0)?, parameters: inst.operand_ids().skip(1).collect() }
            }
            Op::TypeImage => Self::Image(ImageType {
                component: id(0)?,
                dim: Dim::from_u32(word(1)?)?,
                depth: word(2)? == 1,
                arrayed: word(3)? == 1,
                multisampled: word(4)? == 1,
                storage: word(5)? == 2,
                format: ImageFormat::from_u32(word(6)?)?,
            }),
            Op::TypeSampler => Self::Sampler,
            Op::TypeSampledImage => Self::SampledImage { image: id(0)? },
            _ => return None,
        })
    }
}
