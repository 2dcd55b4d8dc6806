//! OpenGL's names for a scene's formats and images.

use glow::*;
use isoshade_scene::{Channel, Encoding, Format, ImageKind, ImageShape};

use crate::Stop;
use crate::gpu::unsupported;

/// How texels or vertices are stored.
#[derive(Clone, Copy)]
pub struct Stored {
    /// That of an image, which has no three components.
    pub internal: u32,
    pub components: u32,
    pub ty: u32,
    pub is_integer: bool,
}

pub fn stored(format: Format) -> Result<Stored, Stop> {
    let (internals, ty) = match format.channel {
        _ if format.encoding != Encoding::Plain => {
            return unsupported(format!("the format {format}"));
        }
        Channel::Unorm(8) => ([R8, RG8, RGBA8], UNSIGNED_BYTE),
        Channel::Unorm(16) => ([R16, RG16, RGBA16], UNSIGNED_SHORT),
        Channel::Snorm(8) => ([R8_SNORM, RG8_SNORM, RGBA8_SNORM], BYTE),
        Channel::Uint(8) => ([R8UI, RG8UI, RGBA8UI], UNSIGNED_BYTE),
        Channel::Uint(16) => ([R16UI, RG16UI, RGBA16UI], UNSIGNED_SHORT),
        Channel::Uint(32) => ([R32UI, RG32UI, RGBA32UI], UNSIGNED_INT),
        Channel::Sint(8) => ([R8I, RG8I, RGBA8I], BYTE),
        Channel::Sint(16) => ([R16I, RG16I, RGBA16I], SHORT),
        Channel::Sint(32) => ([R32I, RG32I, RGBA32I], INT),
        Channel::Float(16) => ([R16F, RG16F, RGBA16F], HALF_FLOAT),
        Channel::Float(32) => ([R32F, RG32F, RGBA32F], FLOAT),
        _ => return unsupported(format!("the format {format}")),
    };
    let (is_integer, at) = (
        matches!(format.channel, Channel::Uint(_) | Channel::Sint(_)),
        usize::from(format.count).min(3) - 1,
    );
    let components = match (is_integer, format.bgr) {
        (false, false) => [RED, RG, RGBA],
        (false, true) => [RED, RG, BGRA],
        (true, false) => [RED_INTEGER, RG_INTEGER, RGBA_INTEGER],
        (true, true) => [RED_INTEGER, RG_INTEGER, BGRA_INTEGER],
    };
    Ok(Stored { internal: internals[at], components: components[at], ty, is_integer })
}

/// What an image of `shape` is bound as.
pub fn target(shape: ImageShape) -> u32 {
    match shape.kind {
        ImageKind::D1 => TEXTURE_1D,
        ImageKind::D2 => TEXTURE_2D,
        ImageKind::D2Array => TEXTURE_2D_ARRAY,
        ImageKind::D3 => TEXTURE_3D,
        ImageKind::Cube => TEXTURE_CUBE_MAP,
        ImageKind::CubeArray => TEXTURE_CUBE_MAP_ARRAY,
    }
}
