//! wgpu's names for a scene's formats.

use wgpu::{TextureFormat as T, VertexFormat as V};

use super::unsupported;
use crate::scene::Channel::{Float, Sint, Snorm, Uint, Unorm};
use crate::scene::Format;
use crate::target::Stop;

pub fn texture(format: Format) -> Result<T, Stop> {
    let lacking = || unsupported(format!("an image of the format {format}"));
    let [one, two, four] = match format.channel {
        _ if format == Format::BGRA8 => return Ok(T::Bgra8Unorm),
        Unorm(8) => [T::R8Unorm, T::Rg8Unorm, T::Rgba8Unorm],
        Snorm(8) => [T::R8Snorm, T::Rg8Snorm, T::Rgba8Snorm],
        Uint(8) => [T::R8Uint, T::Rg8Uint, T::Rgba8Uint],
        Sint(8) => [T::R8Sint, T::Rg8Sint, T::Rgba8Sint],
        Unorm(16) => [T::R16Unorm, T::Rg16Unorm, T::Rgba16Unorm],
        Snorm(16) => [T::R16Snorm, T::Rg16Snorm, T::Rgba16Snorm],
        Uint(16) => [T::R16Uint, T::Rg16Uint, T::Rgba16Uint],
        Sint(16) => [T::R16Sint, T::Rg16Sint, T::Rgba16Sint],
        Float(16) => [T::R16Float, T::Rg16Float, T::Rgba16Float],
        Uint(32) => [T::R32Uint, T::Rg32Uint, T::Rgba32Uint],
        Sint(32) => [T::R32Sint, T::Rg32Sint, T::Rgba32Sint],
        Float(32) => [T::R32Float, T::Rg32Float, T::Rgba32Float],
        _ => return lacking(),
    };
    by_count(format, [one, two, four]).map_or_else(lacking, Ok)
}

pub fn vertex(format: Format) -> Result<V, Stop> {
    let choices = match format.channel {
        _ if format.bgr => None,
        Unorm(8) => Some([V::Unorm8, V::Unorm8x2, V::Unorm8x4]),
        Snorm(8) => Some([V::Snorm8, V::Snorm8x2, V::Snorm8x4]),
        Uint(32) => Some([V::Uint32, V::Uint32x2, V::Uint32x4]),
        Sint(32) => Some([V::Sint32, V::Sint32x2, V::Sint32x4]),
        Float(32) => Some([V::Float32, V::Float32x2, V::Float32x4]),
        _ => None,
    };
    let found = choices.and_then(|choices| by_count(format, choices));
    found.map_or_else(|| unsupported(format!("a vertex input of the format {format}")), Ok)
}

fn by_count<F>(format: Format, [one, two, four]: [F; 3]) -> Option<F> {
    match format.count {
        1 => Some(one),
        2 => Some(two),
        4 => Some(four),
        _ => None,
    }
}
