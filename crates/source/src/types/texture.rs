//! The types of textures.

use std::fmt;

use isoshade_spirv::ImageFormat::{self, *};

use super::{Access, Scalar};

/// The formats of storage textures. Those from `rgba16unorm` on need an extension.
const FORMATS: [(&str, ImageFormat); 40] = [
    ("rgba8unorm", Rgba8),
    ("rgba8snorm", Rgba8Snorm),
    ("rgba8uint", Rgba8ui),
    ("rgba8sint", Rgba8i),
    ("rgba16uint", Rgba16ui),
    ("rgba16sint", Rgba16i),
    ("rgba16float", Rgba16f),
    ("r32uint", R32ui),
    ("r32sint", R32i),
    ("r32float", R32f),
    ("rg32uint", Rg32ui),
    ("rg32sint", Rg32i),
    ("rg32float", Rg32f),
    ("rgba32uint", Rgba32ui),
    ("rgba32sint", Rgba32i),
    ("rgba32float", Rgba32f),
    ("bgra8unorm", Unknown),
    ("rgba16unorm", Rgba16),
    ("rgba16snorm", Rgba16Snorm),
    ("rg8unorm", Rg8),
    ("rg8snorm", Rg8Snorm),
    ("rg8uint", Rg8ui),
    ("rg8sint", Rg8i),
    ("rg16unorm", Rg16),
    ("rg16snorm", Rg16Snorm),
    ("rg16uint", Rg16ui),
    ("rg16sint", Rg16i),
    ("rg16float", Rg16f),
    ("r8unorm", R8),
    ("r8snorm", R8Snorm),
    ("r8uint", R8ui),
    ("r8sint", R8i),
    ("r16unorm", R16),
    ("r16snorm", R16Snorm),
    ("r16uint", R16ui),
    ("r16sint", R16i),
    ("r16float", R16f),
    ("rgb10a2unorm", Rgb10A2),
    ("rgb10a2uint", Rgb10a2ui),
    ("rg11b10ufloat", R11fG11fB10f),
];
/// The number of formats that need no extension.
const CORE_FORMATS: usize = 17;

/// The type of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    pub dimension: Dimension,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub class: TextureClass,
}

/// The shape of a texture, or of each of its layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    D1,
    D2,
    D3,
    Cube,
}

/// What a texture holds, and how it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureClass {
    Sampled(Scalar),
    Depth,
    Storage(TexelFormat, Access),
    External,
}

/// The format of a storage texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TexelFormat(usize);

impl TexelFormat {
    /// The format that is called `name`.
    pub fn named(name: &str) -> Option<Self> {
        FORMATS.iter().position(|it| it.0 == name).map(Self)
    }

    pub(crate) fn in_spirv(self) -> ImageFormat {
        FORMATS[self.0].1
    }

    pub(crate) fn is_core(self) -> bool {
        self.0 < CORE_FORMATS
    }
}

impl Dimension {
    /// The number of coordinates of a point.
    pub fn coordinates(self) -> u8 {
        match self {
            Self::D1 => 1,
            Self::D2 => 2,
            Self::D3 | Self::Cube => 3,
        }
    }

    /// The number of components of a size.
    pub fn extents(self) -> u8 {
        if self == Self::Cube { 2 } else { self.coordinates() }
    }
}

impl Texture {
    /// The type that is called `name`. What a template list gives is yet to be filled in.
    pub fn named(name: &str) -> Option<Self> {
        let (rest, float) = (name.strip_prefix("texture_")?, TextureClass::Sampled(Scalar::F32));
        let (class, shape) = match rest.split_once('_') {
            _ if rest == "external" => (TextureClass::External, "2d"),
            Some(("depth", shape)) => (TextureClass::Depth, shape),
            Some(("storage", shape)) => {
                (TextureClass::Storage(TexelFormat(0), Access::Write), shape)
            }
            _ => (float, rest),
        };
        let is_storage = matches!(class, TextureClass::Storage(..));
        let dimension = match shape {
            "1d" if class != TextureClass::Depth => Dimension::D1,
            "3d" if class != TextureClass::Depth => Dimension::D3,
            "2d" | "2d_array" => Dimension::D2,
            "multisampled_2d" if !is_storage => Dimension::D2,
            "cube" | "cube_array" if !is_storage => Dimension::Cube,
            _ => return None,
        };
        let (is_arrayed, is_multisampled) = (shape.ends_with("array"), shape.starts_with("multi"));
        Some(Self { dimension, is_arrayed, is_multisampled, class })
    }

    /// The type of a texel's components.
    pub fn scalar(self) -> Scalar {
        match self.class {
            TextureClass::Sampled(scalar) => scalar,
            TextureClass::Storage(it, _) if FORMATS[it.0].0.ends_with("uint") => Scalar::U32,
            TextureClass::Storage(it, _) if FORMATS[it.0].0.ends_with("sint") => Scalar::I32,
            _ => Scalar::F32,
        }
    }

    /// Whether it has levels of detail.
    pub fn has_levels(self) -> bool {
        !self.is_multisampled
            && matches!(self.class, TextureClass::Sampled(_) | TextureClass::Depth)
    }
}

impl fmt::Display for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let samples = if self.is_multisampled { "multisampled_" } else { "" };
        let layers = if self.is_arrayed { "_array" } else { "" };
        let shape =
            format!("{samples}{}{layers}", ["1d", "2d", "3d", "cube"][self.dimension as usize]);
        match self.class {
            TextureClass::Sampled(scalar) => write!(f, "texture_{shape}<{scalar}>"),
            TextureClass::Depth => write!(f, "texture_depth_{shape}"),
            TextureClass::Storage(format, access) => {
                write!(f, "texture_storage_{shape}<{}, {}>", FORMATS[format.0].0, access.name())
            }
            TextureClass::External => f.write_str("texture_external"),
        }
    }
}
