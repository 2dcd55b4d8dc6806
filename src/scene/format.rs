//! How the components of a texel, a vertex or a buffer's element are stored.

use std::fmt;
use std::str::FromStr;

use half::f16;
use serde::{Deserialize, Serialize};

use crate::spirv::{ImageFormat, Scalar};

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
    pub fn load(self, bytes: &[u8]) -> u64 {
        let mut all = [0; 8];
        all[..self.bytes()].copy_from_slice(&bytes[..self.bytes()]);
        u64::from_le_bytes(all)
    }

    /// The stored value at the start of `bytes`, not divided by [`Self::scale`].
    pub fn read(self, bytes: &[u8]) -> f64 {
        let bits = self.load(bytes);
        match self {
            Self::Unorm(_) | Self::Uint(_) => bits as f64,
            Self::Snorm(n) | Self::Sint(n) => ((bits as i64) << (64 - n) >> (64 - n)) as f64,
            Self::Float(16) => f16::from_bits(bits as u16).to_f64(),
            Self::Float(32) => f32::from_bits(bits as u32).into(),
            Self::Float(_) => f64::from_bits(bits),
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
}

impl Format {
    /// `R8G8B8A8_UNORM`.
    pub const RGBA8: Self = Self::new(Channel::Unorm(8), 4);
    /// `B8G8R8A8_UNORM`, the format of Amber's framebuffers.
    pub const BGRA8: Self = Self { bgr: true, ..Self::RGBA8 };

    /// `count` components, red first.
    pub const fn new(channel: Channel, count: u8) -> Self {
        Self { channel, count, bgr: false }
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

    /// The element that a shader would see as `colour`.
    pub fn encode(self, colour: [f64; 4]) -> Vec<u8> {
        let mut bytes = vec![0; self.bytes()];
        for (at, value) in colour.into_iter().take(self.count.into()).enumerate() {
            self.channel.write(value * self.channel.scale(), &mut bytes[self.offset(at)..]);
        }
        bytes
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for letter in if self.bgr { "BGRA" } else { "RGBA" }.chars().take(self.count.into()) {
            write!(f, "{letter}{}", self.channel.bits())?;
        }
        f.write_str(match self.channel {
            Channel::Unorm(_) => "_UNORM",
            Channel::Snorm(_) => "_SNORM",
            Channel::Uint(_) => "_UINT",
            Channel::Sint(_) => "_SINT",
            Channel::Float(_) => "_SFLOAT",
        })
    }
}

impl FromStr for Format {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        let normalised = [8, 16].into_iter().flat_map(|n| [Channel::Unorm(n), Channel::Snorm(n)]);
        let whole = [8, 16, 32, 64].into_iter().flat_map(|n| [Channel::Uint(n), Channel::Sint(n)]);
        let channels = normalised.chain(whole).chain([16, 32, 64].map(Channel::Float));
        let all = channels.flat_map(|channel| (1..=4).map(move |count| Self::new(channel, count)));
        all.chain([Self::BGRA8]).find(|format| format.to_string() == name).ok_or(())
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
    fn blue_comes_first_in_bgra() {
        let bytes = Format::BGRA8.encode([1.0, 0.2, 0.0, 1.0]);
        assert_eq!(bytes, [0, 51, 255, 255]);
        assert_eq!(Format::BGRA8.read(&bytes).collect::<Vec<_>>(), [255.0, 51.0, 0.0, 255.0]);
    }
}
