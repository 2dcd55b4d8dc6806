//! wgpu's names for a scene's formats, and what stands in for those that it lacks.

use wgpu::{TextureFormat as T, TextureViewDimension, VertexFormat as V};

use super::unsupported;
use crate::Stop;
use isoshade_scene::Channel::{Float, Sint, Snorm, Uint, Unorm};
use isoshade_scene::{Encoding, Format, ImageKind, Numeric};

/// The formats that are not plain, or not red first.
const NAMED: [(&str, T); 17] = [
    ("B8G8R8A8_UNORM", T::Bgra8Unorm),
    ("B8G8R8A8_SRGB", T::Bgra8UnormSrgb),
    ("R8G8B8A8_SRGB", T::Rgba8UnormSrgb),
    ("A8B8G8R8_UNORM_PACK32", T::Rgba8Unorm),
    ("A8B8G8R8_SNORM_PACK32", T::Rgba8Snorm),
    ("A8B8G8R8_UINT_PACK32", T::Rgba8Uint),
    ("A8B8G8R8_SINT_PACK32", T::Rgba8Sint),
    ("A8B8G8R8_SRGB_PACK32", T::Rgba8UnormSrgb),
    ("A2B10G10R10_UNORM_PACK32", T::Rgb10a2Unorm),
    ("A2B10G10R10_UINT_PACK32", T::Rgb10a2Uint),
    ("B10G11R11_UFLOAT_PACK32", T::Rg11b10Ufloat),
    ("D16_UNORM", T::Depth16Unorm),
    ("X8_D24_UNORM_PACK32", T::Depth24Plus),
    ("D32_SFLOAT", T::Depth32Float),
    ("S8_UINT", T::Stencil8),
    ("D24_UNORM_S8_UINT", T::Depth24PlusStencil8),
    ("D32_SFLOAT_S8_UINT", T::Depth32FloatStencil8),
];

pub fn texture(format: Format) -> Result<T, Stop> {
    let choices = match format.channel {
        _ if format.bgr || format.encoding != Encoding::Plain => None,
        Unorm(8) => Some([T::R8Unorm, T::Rg8Unorm, T::Rgba8Unorm]),
        Snorm(8) => Some([T::R8Snorm, T::Rg8Snorm, T::Rgba8Snorm]),
        Uint(8) => Some([T::R8Uint, T::Rg8Uint, T::Rgba8Uint]),
        Sint(8) => Some([T::R8Sint, T::Rg8Sint, T::Rgba8Sint]),
        Unorm(16) => Some([T::R16Unorm, T::Rg16Unorm, T::Rgba16Unorm]),
        Snorm(16) => Some([T::R16Snorm, T::Rg16Snorm, T::Rgba16Snorm]),
        Uint(16) => Some([T::R16Uint, T::Rg16Uint, T::Rgba16Uint]),
        Sint(16) => Some([T::R16Sint, T::Rg16Sint, T::Rgba16Sint]),
        Float(16) => Some([T::R16Float, T::Rg16Float, T::Rgba16Float]),
        Uint(32) => Some([T::R32Uint, T::Rg32Uint, T::Rgba32Uint]),
        Sint(32) => Some([T::R32Sint, T::Rg32Sint, T::Rgba32Sint]),
        Float(32) => Some([T::R32Float, T::Rg32Float, T::Rgba32Float]),
        _ => None,
    };
    let found = choices.and_then(|choices| by_count(format, choices)).or_else(|| {
        let name = format.to_string();
        NAMED.iter().find(|it| it.0 == name).map(|it| it.1)
    });
    found.map_or_else(|| unsupported(format!("an image of the format {format}")), Ok)
}

pub fn vertex(format: Format) -> Option<V> {
    let choices = match (format.channel, format.count) {
        _ if format.bgr || format.encoding != Encoding::Plain => return None,
        (Uint(32), 3) => return Some(V::Uint32x3),
        (Sint(32), 3) => return Some(V::Sint32x3),
        (Float(32), 3) => return Some(V::Float32x3),
        (Unorm(8), _) => [V::Unorm8, V::Unorm8x2, V::Unorm8x4],
        (Snorm(8), _) => [V::Snorm8, V::Snorm8x2, V::Snorm8x4],
        (Uint(8), _) => [V::Uint8, V::Uint8x2, V::Uint8x4],
        (Sint(8), _) => [V::Sint8, V::Sint8x2, V::Sint8x4],
        (Unorm(16), _) => [V::Unorm16, V::Unorm16x2, V::Unorm16x4],
        (Snorm(16), _) => [V::Snorm16, V::Snorm16x2, V::Snorm16x4],
        (Uint(16), _) => [V::Uint16, V::Uint16x2, V::Uint16x4],
        (Sint(16), _) => [V::Sint16, V::Sint16x2, V::Sint16x4],
        (Float(16), _) => [V::Float16, V::Float16x2, V::Float16x4],
        (Uint(32), _) => [V::Uint32, V::Uint32x2, V::Uint32x4],
        (Sint(32), _) => [V::Sint32, V::Sint32x2, V::Sint32x4],
        (Float(32), _) => [V::Float32, V::Float32x2, V::Float32x4],
        _ => return None,
    };
    by_count(format, choices)
}

fn by_count<F>(format: Format, [one, two, four]: [F; 3]) -> Option<F> {
    match format.count {
        1 => Some(one),
        2 => Some(two),
        4 => Some(four),
        _ => None,
    }
}

/// Whether an image that is only read takes the [`wide`] format instead of its own.
pub fn is_widened(format: Format) -> bool {
    !format.is_depth() && format.channel.bits() <= 32 && texture(format).is_err()
}

/// The format of four 32-bit components that shows a shader the same as `format`.
pub fn wide(format: Format) -> Format {
    let channel = match format.numeric() {
        Numeric::Uint => Uint(32),
        Numeric::Sint => Sint(32),
        _ => Float(32),
    };
    Format::new(channel, 4)
}

/// `elements` of `format`, in the [`wide`] one.
pub fn widen<'b>(format: Format, elements: impl Iterator<Item = &'b [u8]>) -> Vec<u8> {
    let wide = wide(format);
    elements.flat_map(|bytes| wide.encode(format.decode(bytes))).collect()
}

pub fn dimension(kind: ImageKind) -> TextureViewDimension {
    match kind {
        ImageKind::D1 => TextureViewDimension::D1,
        ImageKind::D2 => TextureViewDimension::D2,
        ImageKind::D2Array => TextureViewDimension::D2Array,
        ImageKind::D3 => TextureViewDimension::D3,
        ImageKind::Cube => TextureViewDimension::Cube,
        ImageKind::CubeArray => TextureViewDimension::CubeArray,
    }
}
