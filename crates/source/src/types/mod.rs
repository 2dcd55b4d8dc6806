//! WGSL's types, their layout in memory, and the conversions that need not be written.

mod spelling;
mod texture;

use std::sync::Arc;

pub use texture::{Dimension, TexelFormat, Texture, TextureClass};

use crate::program::Port;
use crate::syntax::{Handle, Name};

/// A boolean or a number. Widths are in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    Bool,
    AbstractInt,
    AbstractFloat,
    Int(u8),
    Uint(u8),
    Float(u8),
}

/// The type of an expression or of a variable's contents.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// That of a call with no result.
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    Matrix {
        scalar: Scalar,
        columns: u8,
        rows: u8,
    },
    Array(Arc<Type>, Length),
    Struct(Arc<Struct>),
    Atomic(Scalar),
    Pointer(Arc<View>),
    Reference(Arc<View>),
    Texture(Texture),
    Sampler {
        compares: bool,
    },
    BindingArray(Arc<Type>, Option<u32>),
    /// Bytes, which are viewed as other types.
    Buffer(Length),
}

/// The number of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u32),
    /// The value of an override, or of an expression of overrides, whose node that is.
    Override(u32, Handle),
    Runtime,
}

/// What a pointer or a reference leads to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct View {
    pub space: Space,
    pub store: Type,
    pub access: Access,
}

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Function,
    Private,
    Workgroup,
    Uniform,
    Storage,
    Immediate,
    /// That of textures and samplers.
    Handle,
}

/// An access mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

/// A structure. Two are the same if their names are.
#[derive(Debug)]
pub struct Struct {
    pub name: Name,
    pub members: Vec<Member>,
    /// Kept, since structures may share members to any depth.
    pub(crate) traits: Traits,
}

/// A member of a structure.
#[derive(Clone, Debug)]
pub struct Member {
    pub name: Name,
    pub ty: Type,
    pub offset: u32,
    /// What it is in an entry point's parameter or result.
    pub(crate) port: Option<Port>,
}

/// What follows from all the parts of a type.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// In bytes. A runtime-sized array counts with one element.
    pub size: u64,
    pub align: u32,
    /// The number of scalars.
    pub scalars: u64,
    /// How deeply composites nest.
    pub depth: u32,
    pub has_bool: bool,
    pub has_atomic: bool,
    pub has_half: bool,
    pub has_runtime_length: bool,
    pub has_override_length: bool,
    /// Whether it is none of the types that memory holds.
    pub is_opaque: bool,
    /// Whether it breaks the rules of the uniform address space without the standard layout.
    pub is_dense: bool,
}

impl Scalar {
    pub const I32: Self = Self::Int(32);
    pub const U32: Self = Self::Uint(32);
    pub const F32: Self = Self::Float(32);
    pub const F16: Self = Self::Float(16);

    /// The types to which an abstract number converts, the most preferred first.
    pub(crate) const CONVERSIONS: [Self; 8] = [
        Self::I32,
        Self::U32,
        Self::Int(64),
        Self::Uint(64),
        Self::AbstractFloat,
        Self::F32,
        Self::F16,
        Self::Float(64),
    ];

    pub fn is_abstract(self) -> bool {
        matches!(self, Self::AbstractInt | Self::AbstractFloat)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::AbstractInt | Self::Int(_) | Self::Uint(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::AbstractFloat | Self::Float(_))
    }

    /// Whether it has negative values.
    pub fn is_signed(self) -> bool {
        !matches!(self, Self::Bool | Self::Uint(_))
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 32,
            Self::AbstractInt | Self::AbstractFloat => 64,
            Self::Int(bits) | Self::Uint(bits) | Self::Float(bits) => bits.into(),
        }
    }

    /// The type that a value takes where it cannot be abstract.
    pub fn concrete(self) -> Self {
        match self {
            Self::AbstractInt => Self::I32,
            Self::AbstractFloat => Self::F32,
            other => other,
        }
    }

    /// Whether a value becomes one of `other` with no conversion written.
    pub fn converts_to(self, other: Self) -> bool {
        self == other
            || self == Self::AbstractInt && other != Self::Bool
            || self == Self::AbstractFloat && other.is_float()
    }

    /// A scalar, or a vector of `lanes` components.
    pub fn times(self, lanes: u8) -> Type {
        if lanes == 1 { Type::Scalar(self) } else { Type::Vector(self, lanes) }
    }
}

impl Type {
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub const I32: Self = Self::Scalar(Scalar::I32);
    pub const U32: Self = Self::Scalar(Scalar::U32);
    pub const F32: Self = Self::Scalar(Scalar::F32);

    /// The component type and the number of components of a scalar or a vector.
    pub fn lanes(&self) -> Option<(Scalar, u8)> {
        match *self {
            Self::Scalar(scalar) => Some((scalar, 1)),
            Self::Vector(scalar, lanes) => Some((scalar, lanes)),
            _ => None,
        }
    }

    /// The one type of all its scalars. The result of `frexp` or `modf` has that of its first member.
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) | Self::Vector(scalar, _) | Self::Matrix { scalar, .. } => {
                Some(*scalar)
            }
            Self::Array(element, _) => element.scalar(),
            Self::Struct(it) if it.splitter().is_some() => it.members[0].ty.scalar(),
            _ => None,
        }
    }

    /// The same shape with another [`Self::scalar`].
    pub fn with_scalar(&self, scalar: Scalar) -> Self {
        match *self {
            _ if self.scalar().is_none_or(|it| it == scalar) => self.clone(),
            Self::Vector(_, lanes) => Self::Vector(scalar, lanes),
            Self::Matrix { columns, rows, .. } => Self::Matrix { scalar, columns, rows },
            Self::Array(ref element, length) => {
                Self::Array(element.with_scalar(scalar).into(), length)
            }
            Self::Struct(ref it) => {
                Self::split(it.splitter() == Some("frexp"), &it.members[0].ty.with_scalar(scalar))
            }
            _ => Self::Scalar(scalar),
        }
    }

    pub fn is_abstract(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_abstract)
    }

    /// The type that a value takes where it cannot be abstract.
    pub fn concrete(&self) -> Self {
        self.scalar().map_or_else(|| self.clone(), |it| self.with_scalar(it.concrete()))
    }

    /// Whether a value becomes one of `other` with no conversion written.
    pub fn converts_to(&self, other: &Self) -> bool {
        self == other
            || (self.scalar().zip(other.scalar()))
                .is_some_and(|(from, to)| from.converts_to(to) && self.with_scalar(to) == *other)
    }

    /// The type of part `index` of a composite.
    pub fn part(&self, index: usize) -> Option<Self> {
        Some(match self {
            Self::Vector(scalar, _) => Self::Scalar(*scalar),
            Self::Matrix { scalar, rows, .. } => Self::Vector(*scalar, *rows),
            Self::Array(element, _) | Self::BindingArray(element, _) => Self::clone(element),
            Self::Struct(it) => it.members.get(index)?.ty.clone(),
            _ => return None,
        })
    }

    /// The number of a composite's parts, unless only a run tells.
    pub fn parts(&self) -> Option<u32> {
        match *self {
            Self::Vector(_, count) | Self::Matrix { columns: count, .. } => Some(count.into()),
            Self::Array(_, Length::Fixed(count) | Length::Override(count, _)) => Some(count),
            Self::BindingArray(_, count) => count,
            Self::Struct(ref it) => Some(it.members.len() as u32),
            _ => None,
        }
    }

    /// The offset and the element of the runtime-sized array that it is, or ends with.
    pub(crate) fn runtime_array(&self) -> Option<(u32, &Self)> {
        match self {
            Self::Array(element, Length::Runtime) => Some((0, element)),
            Self::Struct(it) => {
                it.members.last().and_then(|it| Some((it.offset, it.ty.runtime_array()?.1)))
            }
            _ => None,
        }
    }

    /// What a pointer or a reference leads to.
    pub fn view(&self) -> Option<&View> {
        match self {
            Self::Pointer(view) | Self::Reference(view) => Some(view),
            _ => None,
        }
    }

    /// Whether it is a texture, a sampler or an array of those.
    pub fn is_handle(&self) -> bool {
        matches!(self, Self::Texture(_) | Self::Sampler { .. } | Self::BindingArray(..))
    }

    /// Whether its values can be made, loaded, stored and passed.
    pub fn is_constructible(&self) -> bool {
        let it = self.traits();
        !(it.is_opaque || it.has_atomic || it.has_runtime_length || it.has_override_length)
    }

    /// Whether a buffer can hold it.
    pub fn is_host_shareable(&self) -> bool {
        let it = self.traits();
        !(it.is_opaque || it.has_bool || it.has_override_length)
    }

    /// The distance between the elements of an array of this type.
    pub fn stride(&self) -> u64 {
        self.traits().stride()
    }

    pub fn traits(&self) -> Traits {
        match *self {
            Self::Scalar(scalar) | Self::Atomic(scalar) => Traits {
                size: (scalar.bits() / 8).into(),
                align: scalar.bits() / 8,
                scalars: 1,
                has_bool: scalar == Scalar::Bool,
                has_half: scalar == Scalar::F16,
                has_atomic: matches!(self, Self::Atomic(_)),
                ..Traits::default()
            },
            Self::Vector(scalar, lanes) => {
                let one = Self::Scalar(scalar).traits();
                Traits {
                    align: one.align * u32::from(lanes.next_power_of_two()),
                    ..one.times(lanes.into())
                }
            }
            Self::Matrix { scalar, columns, rows } => {
                Self::Vector(scalar, rows).traits().times(columns.into())
            }
            Self::Array(ref element, length) => {
                let one = element.traits();
                Traits {
                    has_runtime_length: length == Length::Runtime,
                    has_override_length: matches!(length, Length::Override(..)),
                    is_dense: one.is_dense || !one.stride().is_multiple_of(16),
                    ..one.times(self.parts().unwrap_or(1))
                }
            }
            Self::Struct(ref it) => it.traits,
            _ => Traits { is_opaque: true, align: 1, ..Traits::default() },
        }
    }

    /// The result of `frexp`, or else of `modf`, on a value of the type `float`.
    pub(crate) fn split(is_frexp: bool, float: &Self) -> Self {
        let exponent = if float.is_abstract() { Scalar::AbstractInt } else { Scalar::I32 };
        let (function, second) = match is_frexp {
            true => ("frexp", ("exp", float.with_scalar(exponent))),
            false => ("modf", ("whole", float.clone())),
        };
        Self::predeclared(
            format!("__{function}_result_{float}"),
            [("fract", float.clone()), second],
        )
    }

    /// A structure that a built-in function returns.
    pub(crate) fn predeclared(name: String, members: [(&str, Self); 2]) -> Self {
        Self::structure(&name, members.map(|(name, ty)| (name.into(), ty, (None, None))))
    }

    /// A structure. Each member has its name, its type, and the values of its `@align` and `@size`.
    pub fn structure(
        name: &str,
        members: impl IntoIterator<Item = (Name, Self, (Option<u32>, Option<u32>))>,
    ) -> Self {
        let mut all = Struct::new(name.into());
        members.into_iter().for_each(|(name, ty, layout)| all.push(name, ty, layout, None));
        all.seal();
        Self::Struct(all.into())
    }
}

impl View {
    /// Whether it is of a storage buffer or a storage texture that may be written.
    pub fn is_writable_storage(&self) -> bool {
        match self.store {
            Type::Texture(Texture { class: TextureClass::Storage(_, access), .. }) => {
                access != Access::Read
            }
            _ => self.space == Space::Storage && self.access == Access::ReadWrite,
        }
    }
}

impl Traits {
    fn stride(self) -> u64 {
        self.size.next_multiple_of(self.align.into())
    }

    /// Those of `count` such values in a row. Sizes stop far above any that is valid.
    fn times(self, count: u32) -> Self {
        let product = |it: u64| it.saturating_mul(count.into()).min(1 << 48);
        Self {
            size: product(self.stride()),
            scalars: product(self.scalars),
            depth: self.depth + 1,
            ..self
        }
    }
}

impl Struct {
    pub(crate) fn new(name: Name) -> Self {
        Self { name, members: Vec::new(), traits: Traits { align: 1, ..Traits::default() } }
    }

    /// `frexp` or `modf`, if it is the result of one.
    fn splitter(&self) -> Option<&'static str> {
        let rest = self.name.strip_prefix("__")?;
        ["frexp", "modf"].into_iter().find(|it| rest.starts_with(it))
    }

    /// Adds a member, with the values of its `@align` and `@size`. The size is whole once [`Self::seal`]
    /// has been called.
    pub(crate) fn push(
        &mut self,
        name: Name,
        ty: Type,
        (align, size): (Option<u32>, Option<u32>),
        port: Option<Port>,
    ) {
        let (own, all) = (ty.traits(), &mut self.traits);
        let align = align.unwrap_or(own.align);
        let offset = all.size.next_multiple_of(align.into());
        let is_crowding = self.members.last().is_some_and(|it| match &it.ty {
            Type::Struct(last) => {
                offset - u64::from(it.offset) < last.traits.size.next_multiple_of(16)
            }
            _ => false,
        });
        let is_aggregate = matches!(ty, Type::Array(..) | Type::Struct(_));
        *all = Traits {
            size: offset + size.map_or(own.size, u64::from),
            align: all.align.max(align),
            scalars: all.scalars + own.scalars,
            depth: all.depth.max(own.depth + 1),
            has_bool: all.has_bool || own.has_bool,
            has_atomic: all.has_atomic || own.has_atomic,
            has_half: all.has_half || own.has_half,
            has_runtime_length: own.has_runtime_length,
            is_dense: all.is_dense
                || own.is_dense
                || is_crowding
                || is_aggregate && !offset.is_multiple_of(16),
            ..*all
        };
        self.members.push(Member { name, ty, offset: offset as u32, port });
    }

    /// Pads the structure to its alignment.
    pub(crate) fn seal(&mut self) {
        self.traits.size = self.traits.stride();
    }
}

impl PartialEq for Struct {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Struct {}

impl std::hash::Hash for Struct {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
