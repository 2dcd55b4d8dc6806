//! How the components of a texel, a vertex or a buffer's element are stored.

use std::fmt;

use half::f16;
use serde::{Deserialize, Serialize};

use super::encoding::{Encoding, Numeric};
use isoshade_spirv::{ImageFormat, Scalar, signed};

/// How one component is stored, in little-endian order. Widths are in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Channel {
    /// An unsigned integer that a shader sees as a float from 0 to 1.
    Unorm(u8),
    /// A signed integer that a shader sees as a float from -1 to 1.
    Snorm(u8),
    /// An unsigned integer.
    Uint(u8),
    /// A signed integer.
    Sint(u8),
    /// A float.
    Float(u8),
}

/// A stored value.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Number {
    /// That of any channel but a float.
    Integer(i128),
    /// That of a float.
    Float(f64),
}

impl From<Number> for f64 {
    fn from(number: Number) -> Self {
        match number {
            Number::Integer(whole) => whole as f64,
            Number::Float(float) => float,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(whole) => whole.fmt(f),
            Self::Float(float) => float.fmt(f),
        }
    }
}

impl Channel {
    /// The channel that holds a scalar as it is.
    pub fn of(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool => Self::Uint(32),
            Scalar::Int(bits) => Self::Sint(bits),
            Scalar::Uint(bits) => Self::Uint(bits),
            Scalar::Float(bits) => Self::Float(bits),
        }
    }

    /// The width.
    pub fn bits(self) -> u32 {
        let (Self::Unorm(n) | Self::Snorm(n) | Self::Uint(n) | Self::Sint(n) | Self::Float(n)) =
            self;
        n.into()
    }

    /// The size in memory.
    pub fn bytes(self) -> usize {
        self.bits() as usize / 8
    }

    /// The stored value that stands for 1: 255 in an 8-bit UNORM channel.
    pub fn scale(self) -> f64 {
        match self {
            Self::Unorm(bits) => (u64::MAX >> (64 - bits)) as f64,
            Self::Snorm(bits) => (u64::MAX >> (65 - bits)) as f64,
            _ => 1.0,
        }
    }

    /// The bits at the start of `bytes`.
    #[inline]
    pub fn load(self, bytes: &[u8]) -> u64 {
        let mut all = [0; 8];
        // A copy of a fixed size is one instruction, where any other is a call.
        match self.bytes() {
            1 => all[0] = bytes[0],
            4 => all[..4].copy_from_slice(&bytes[..4]),
            size => all[..size].copy_from_slice(&bytes[..size]),
        }

        u64::from_le_bytes(all)
    }

    /// The stored value at the start of `bytes`, not divided by [`Self::scale`].
    #[inline]
    pub fn read(self, bytes: &[u8]) -> f64 {
        let bits = self.load(bytes);
        match self {
            Self::Unorm(_) | Self::Uint(_) => bits as f64,
            Self::Snorm(n) | Self::Sint(n) => signed(bits, n.into()) as f64,
            Self::Float(16) => f16::from_bits(bits as u16).to_f64(),
            Self::Float(32) => f32::from_bits(bits as u32).into(),
            Self::Float(_) => f64::from_bits(bits),
        }
    }

    /// The stored value at the start of `bytes`, with every bit of an integer.
    pub fn number(self, bytes: &[u8]) -> Number {
        let bits = self.load(bytes);
        match self {
            Self::Unorm(_) | Self::Uint(_) => Number::Integer(bits.into()),
            Self::Snorm(n) | Self::Sint(n) => Number::Integer(signed(bits, n.into()).into()),
            Self::Float(_) => Number::Float(self.read(bytes)),
        }
    }

    /// Stores `number` at the start of `bytes`. An integer wraps.
    pub fn store(self, number: Number, bytes: &mut [u8]) {
        match number {
            Number::Integer(whole) if !matches!(self, Self::Float(_)) => {
                bytes[..self.bytes()].copy_from_slice(&whole.to_le_bytes()[..self.bytes()]);
            }
            _ => self.write(number.into(), bytes),
        }
    }

    /// Stores the nearest value at the start of `bytes`. The inverse of [`Self::read`].
    pub fn write(self, value: f64, bytes: &mut [u8]) {
        let bits = match self {
            Self::Float(16) => f16::from_f64(value).to_bits().into(),
            Self::Float(32) => (value as f32).to_bits().into(),
            Self::Float(_) => value.to_bits(),
            _ => value.round() as i128 as u64,
        };
        bytes[..self.bytes()].copy_from_slice(&bits.to_le_bytes()[..self.bytes()]);
    }
}

/// One to four components of one [`Channel`], written as Vulkan names it: `B8G8R8A8_UNORM`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Format {
    /// How each component is stored.
    pub channel: Channel,
    /// The number of components.
    pub count: u8,
    /// Whether red and blue change places in memory.
    pub bgr: bool,
    /// What the channels stand for.
    pub encoding: Encoding,
}

impl Format {
    /// `R8G8B8A8_UNORM`.
    pub const RGBA8: Self = Self::new(Channel::Unorm(8), 4);
    /// `B8G8R8A8_UNORM`, the format of Amber's framebuffers.
    pub const BGRA8: Self = Self { bgr: true, ..Self::RGBA8 };
    /// `D16_UNORM`, the only depths that wgpu can upload.
    pub const D16: Self = Self {
        encoding: Encoding::Depth { bits: 16, has_stencil: false },
        ..Self::new(Channel::Unorm(16), 1)
    };

    /// `count` components, red first.
    pub const fn new(channel: Channel, count: u8) -> Self {
        Self { channel, count, bgr: false, encoding: Encoding::Plain }
    }

    /// The format that a storage image declares, unless it is `Unknown` or packed.
    pub fn of_image(format: ImageFormat) -> Option<Self> {
        let name = format!("{format:?}");
        let (components, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let (bits, kind) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
        let channel = match kind {
            "" => Channel::Unorm,
            "Snorm" => Channel::Snorm,
            "ui" => Channel::Uint,
            "i" => Channel::Sint,
            "f" => Channel::Float,
            _ => return None,
        };
        Some(Self::new(channel(bits.parse().ok()?), components.len() as u8))
    }

    /// The size of one element.
    pub fn bytes(self) -> usize {
        self.channel.bytes() * usize::from(self.count)
    }

    /// Where a component starts within an element. Red is component 0, whatever the order.
    pub fn offset(self, component: usize) -> usize {
        let place = if self.bgr && component < 3 { 2 - component } else { component };
        place * self.channel.bytes()
    }

    /// The stored values of the element at the start of `bytes`, red first.
    pub fn read(self, bytes: &[u8]) -> impl Iterator<Item = f64> {
        (0..self.count.into()).map(move |at| self.channel.read(&bytes[self.offset(at)..]))
    }

    /// How its components stand for numbers.
    pub fn numeric(self) -> Numeric {
        match (self.encoding, self.channel) {
            (Encoding::Packed(packing), _) => packing.numeric,
            (Encoding::Srgb, _) => Numeric::Srgb,
            (Encoding::Scaled, Channel::Uint(_)) => Numeric::Uscaled,
            (Encoding::Scaled, _) => Numeric::Sscaled,
            (_, Channel::Unorm(_)) => Numeric::Unorm,
            (_, Channel::Snorm(_)) => Numeric::Snorm,
            (_, Channel::Uint(_)) => Numeric::Uint,
            (_, Channel::Sint(_)) => Numeric::Sint,
            (_, Channel::Float(_)) => Numeric::Sfloat,
        }
    }

    /// Whether it is that of a depth or stencil attachment.
    pub fn is_depth(self) -> bool {
        matches!(self.encoding, Encoding::Depth { .. })
    }

    /// What a shader sees of the element at the start of `bytes`.
    pub fn decode(self, bytes: &[u8]) -> [f64; 4] {
        let mut colour = [0.0, 0.0, 0.0, 1.0];
        if let Encoding::Packed(packing) = self.encoding {
            packing.unpack(self.channel.load(bytes)).for_each(|(at, value)| colour[at] = value);
            return colour;
        }
        for (at, value) in colour.iter_mut().enumerate().take(self.count.into()) {
            let bytes = &bytes[self.offset(at)..];
            *value = match self.numeric() {
                Numeric::Sfloat => self.channel.read(bytes),
                numeric => numeric.value(self.channel.load(bytes), self.channel.bits(), at),
            };
        }
        colour
    }

    /// The element of a plain format that a shader would see as `colour`.
    pub fn encode(self, colour: [f64; 4]) -> Vec<u8> {
        let mut bytes = vec![0; self.bytes()];
        for (at, value) in colour.into_iter().take(self.count.into()).enumerate() {
            self.channel.write(value * self.channel.scale(), &mut bytes[self.offset(at)..]);
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_vulkans() {
        assert_eq!("B8G8R8A8_UNORM".parse(), Ok(Format::BGRA8));
        assert_eq!("R32G32_SFLOAT".parse(), Ok(Format::new(Channel::Float(32), 2)));
        assert_eq!("R8_SFLOAT".parse::<Format>(), Err(()));
    }

    #[test]
    fn storage_formats_are_read_from_their_names() {
        let name = |format| Format::of_image(format).map(|format| format.to_string());
        assert_eq!(name(ImageFormat::Rgba8).unwrap(), "R8G8B8A8_UNORM");
        assert_eq!(name(ImageFormat::Rg16Snorm).unwrap(), "R16G16_SNORM");
        assert_eq!(name(ImageFormat::R32ui).unwrap(), "R32_UINT");
        assert_eq!(name(ImageFormat::Rgb10A2), None);
        assert_eq!(name(ImageFormat::R11fG11fB10f), None);
        assert_eq!(name(ImageFormat::Unknown), None);
    }

    #[test]
    fn every_encoding_is_decoded() {
        let decoded =
            |name: &str, bits: u32| name.parse::<Format>().unwrap().decode(&bits.to_le_bytes());
        assert_eq!(decoded("A2B10G10R10_UINT_PACK32", 0x4030_0801), [1.0, 2.0, 3.0, 1.0]);
        assert_eq!(decoded("A2R10G10B10_SNORM_PACK32", 0xa007_fc00), [-1.0, 1.0, 0.0, -1.0]);
        assert_eq!(decoded("B10G11R11_UFLOAT_PACK32", 0x7820_0380), [0.5, 2.0, 1.0, 1.0]);
        assert_eq!(decoded("R5G6B5_UNORM_PACK16", 0x07e0), [0.0, 1.0, 0.0, 1.0]);
        assert_eq!(decoded("B8G8R8_SSCALED", 0x00fe_0201), [-2.0, 2.0, 1.0, 1.0]);
        let [red, .., alpha] = decoded("R8G8B8A8_SRGB", 0x3300_00bc);
        assert!((red - 0.5029).abs() < 1e-4 && alpha == 0.2);
    }

    #[test]
    fn blue_comes_first_in_bgra() {
        let bytes = Format::BGRA8.encode([1.0, 0.2, 0.0, 1.0]);
        assert_eq!(bytes, [0, 51, 255, 255]);
        assert_eq!(Format::BGRA8.read(&bytes).collect::<Vec<_>>(), [255.0, 51.0, 0.0, 255.0]);
    }
}
