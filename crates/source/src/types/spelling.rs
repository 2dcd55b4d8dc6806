//! The names of types, as WGSL has them.

use std::fmt::{self, Display, Formatter};

use super::{Access, Length, Scalar, Space, Type, View};

impl Scalar {
    /// The concrete type that is called `name`.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "bool" => Self::Bool,
            "i32" => Self::I32,
            "u32" => Self::U32,
            "f32" => Self::F32,
            "f16" => Self::F16,
            "i64" => Self::Int(64),
            "u64" => Self::Uint(64),
            "f64" => Self::Float(64),
            _ => return None,
        })
    }

    /// The letters that end a literal of this type.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::I32 => "i",
            Self::U32 => "u",
            Self::F32 => "f",
            Self::F16 => "h",
            Self::Int(_) => "li",
            Self::Uint(_) => "lu",
            Self::Float(_) => "lf",
            _ => "",
        }
    }
}

impl Space {
    pub(crate) fn named(name: &str) -> Option<Self> {
        use Space::*;
        [Function, Private, Workgroup, Uniform, Storage, Immediate]
            .into_iter()
            .find(|it| it.name() == name)
    }

    /// As it is written.
    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Private => "private",
            Self::Workgroup => "workgroup",
            Self::Uniform => "uniform",
            Self::Storage => "storage",
            Self::Immediate => "immediate",
            Self::Handle => "handle",
        }
    }

    /// The access mode where none is written.
    pub fn usual_access(self) -> Access {
        match self {
            Self::Function | Self::Private | Self::Workgroup => Access::ReadWrite,
            _ => Access::Read,
        }
    }
}

impl Access {
    pub(crate) fn named(name: &str) -> Option<Self> {
        [Self::Read, Self::Write, Self::ReadWrite].into_iter().find(|it| it.name() == name)
    }

    /// As it is written.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::ReadWrite => "read_write",
        }
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::AbstractInt => f.write_str("abstract-int"),
            Self::AbstractFloat => f.write_str("abstract-float"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Uint(bits) => write!(f, "u{bits}"),
            Self::Float(bits) => write!(f, "f{bits}"),
        }
    }
}

impl Display for View {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.space.name(), self.store)?;
        if self.space == Space::Storage { write!(f, ", {}", self.access.name()) } else { Ok(()) }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("nothing"),
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Vector(scalar, lanes) => write!(f, "vec{lanes}<{scalar}>"),
            Self::Matrix { scalar, columns, rows } => write!(f, "mat{columns}x{rows}<{scalar}>"),
            Self::Array(element, Length::Runtime) => write!(f, "array<{element}>"),
            Self::Array(element, Length::Fixed(count) | Length::Override(count, _)) => {
                write!(f, "array<{element}, {count}>")
            }
            Self::Struct(it) => f.write_str(&it.name),
            Self::Atomic(scalar) => write!(f, "atomic<{scalar}>"),
            Self::Pointer(view) => write!(f, "ptr<{view}>"),
            Self::Reference(view) => write!(f, "ref<{view}>"),
            Self::Buffer(Length::Runtime) => f.write_str("buffer"),
            Self::Buffer(Length::Fixed(bytes) | Length::Override(bytes, _)) => {
                write!(f, "buffer<{bytes}>")
            }
            Self::Texture(texture) => texture.fmt(f),
            Self::Sampler { compares: false } => f.write_str("sampler"),
            Self::Sampler { compares: true } => f.write_str("sampler_comparison"),
            Self::BindingArray(element, None) => write!(f, "binding_array<{element}>"),
            Self::BindingArray(element, Some(count)) => {
                write!(f, "binding_array<{element}, {count}>")
            }
        }
    }
}
