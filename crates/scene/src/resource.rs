//! Buffers, images and samplers.

use serde::{Deserialize, Serialize};

use super::{Comparison, Encoding, Format};

/// An index into [`Scene::resources`](super::Scene::resources).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ResourceId(pub usize);

/// An index into [`Scene::samplers`](super::Scene::samplers).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SamplerId(pub usize);

/// A buffer or an image, with what it holds before the first command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    /// Unique in the scene, and a valid name in an Amber script.
    pub name: String,
    /// Whether it is an image, and of what size.
    pub shape: Shape,
    /// The format of a texel, or of an element of a buffer. A shader may see a buffer otherwise.
    pub format: Format,
    /// Tightly packed. An image's rows run from the top, and its layers or slices follow each other.
    /// Only its first level is here: as in Amber, each further one starts as the first of these bytes.
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
}

/// What kind of resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// A run of bytes.
    Buffer,
    /// An image.
    Image(ImageShape),
}

/// The size of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageShape {
    /// How a shader addresses it.
    pub kind: ImageKind,
    /// In texels.
    pub width: u32,
    /// In texels; 1 for a one-dimensional image.
    pub height: u32,
    /// The number of slices, layers or faces; otherwise 1.
    pub depth: u32,
    /// The number of levels of detail.
    pub levels: u32,
    /// The number of samples in a texel.
    pub samples: u32,
}

/// How a shader addresses an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    /// One dimension.
    D1,
    /// Two dimensions.
    D2,
    /// Layers of two dimensions.
    D2Array,
    /// Three dimensions.
    D3,
    /// Six faces.
    Cube,
    /// Layers of six faces.
    CubeArray,
}

impl ImageShape {
    /// A plain two-dimensional image.
    pub fn flat(width: u32, height: u32) -> Self {
        Self::new(ImageKind::D2, [width, height, 1])
    }

    /// An image with one level of detail and one sample.
    pub fn new(kind: ImageKind, [width, height, depth]: [u32; 3]) -> Self {
        Self { kind, width, height, depth, levels: 1, samples: 1 }
    }

    /// The shape of one level of detail.
    pub fn at_level(self, level: u32) -> Self {
        let halved = |side: u32| side.checked_shr(level).unwrap_or(0).max(1);
        let depth = if self.kind == ImageKind::D3 { halved(self.depth) } else { self.depth };
        Self { width: halved(self.width), height: halved(self.height), depth, levels: 1, ..self }
    }

    /// The number of texels.
    pub fn texels(self) -> usize {
        self.width as usize * self.height as usize * self.depth as usize
    }
}

impl Resource {
    /// An image full of zeros.
    pub fn blank_image(name: String, shape: ImageShape, format: Format) -> Self {
        let data = vec![0; shape.texels() * format.bytes()];
        Self { name, shape: Shape::Image(shape), format, data }
    }

    /// Whether an executor can return its contents. wgpu cannot copy samples, nor every depth.
    pub fn is_readable(&self) -> bool {
        let is_hidden = matches!(
            self.format.encoding,
            Encoding::Depth { bits: 24, .. } | Encoding::Depth { has_stencil: true, .. }
        );
        !is_hidden && self.image().is_none_or(|shape| shape.samples == 1)
    }

    /// The size, if this is an image.
    pub fn image(&self) -> Option<ImageShape> {
        match self.shape {
            Shape::Image(shape) => Some(shape),
            Shape::Buffer => None,
        }
    }
}

/// A sampler with normalised coordinates, which takes the nearest level of detail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sampler {
    /// Unique in the scene, and a valid name in an Amber script.
    pub name: String,
    /// The filter where a texel is larger than a pixel.
    pub mag_filter: Filter,
    /// The filter where a texel is smaller than a pixel.
    pub min_filter: Filter,
    /// What lies outside the image, along each axis.
    pub address: [AddressMode; 3],
    /// The colour of the border.
    pub border: Border,
    /// The least and the greatest level of detail.
    pub lod: [f32; 2],
    /// How a depth is compared, if one is.
    pub comparison: Option<Comparison>,
}

impl Sampler {
    /// Amber's default: nearest filtering, and repeat.
    pub fn new(name: String) -> Self {
        Self {
            name,
            mag_filter: Filter::Nearest,
            min_filter: Filter::Nearest,
            address: [AddressMode::Repeat; 3],
            border: Border { colour: BorderColour::TransparentBlack, is_integer: false },
            lod: [0.0, 1.0],
            comparison: None,
        }
    }
}

/// What [`AddressMode::ClampToBorder`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Border {
    /// The colour.
    pub colour: BorderColour,
    /// Whether it is for an image of integers.
    pub is_integer: bool,
}

/// The colours that a border can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BorderColour {
    TransparentBlack,
    OpaqueBlack,
    OpaqueWhite,
}

/// How texels are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Filter {
    /// The nearest one is taken.
    Nearest,
    /// The neighbours are weighted by distance.
    Linear,
}

/// What lies outside an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AddressMode {
    /// The image again.
    Repeat,
    /// The image again, mirrored every other time.
    MirroredRepeat,
    /// The texel at the edge.
    ClampToEdge,
    /// The sampler's border.
    ClampToBorder,
}
