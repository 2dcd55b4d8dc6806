//! Formats whose components are not simply their channels.

use serde::{Deserialize, Serialize};

use isoshade_spirv::{ones, signed};

/// What the stored channels of a [`Format`](super::Format) stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Encoding {
    /// Themselves.
    Plain,
    /// Colours on the sRGB curve, and a plain alpha.
    Srgb,
    /// Integers that a shader sees as floats.
    Scaled,
    /// One unsigned channel that holds all the components.
    Packed(Packing),
    /// One channel of depth. A resource's data hold 24 bits of it as a float, and no stencil.
    Depth { bits: u8, has_stencil: bool },
}

/// How the bits of a component stand for a number: the suffix of a format's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uint,
    Sint,
    Uscaled,
    Sscaled,
    Srgb,
    Ufloat,
    Sfloat,
}

impl Numeric {
    pub(super) const NAMES: [(&str, Self); 9] = [
        ("UNORM", Self::Unorm),
        ("SNORM", Self::Snorm),
        ("UINT", Self::Uint),
        ("SINT", Self::Sint),
        ("USCALED", Self::Uscaled),
        ("SSCALED", Self::Sscaled),
        ("SRGB", Self::Srgb),
        ("UFLOAT", Self::Ufloat),
        ("SFLOAT", Self::Sfloat),
    ];

    pub(super) fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// What a shader sees of `component`, whose `width` bits are `bits`. Not for signed floats.
    pub(super) fn value(self, bits: u64, width: u32, component: usize) -> f64 {
        let (most, signed) = (ones(width) as f64, signed(bits, width) as f64);
        match self {
            Self::Srgb if component < 3 => match bits as f64 / most {
                level if level <= 0.04045 => level / 12.92,
                level => libm::pow((level + 0.055) / 1.055, 2.4),
            },
            Self::Unorm | Self::Srgb => bits as f64 / most,
            Self::Snorm => (signed / (most / 2.0).floor()).max(-1.0),
            Self::Uint | Self::Uscaled => bits as f64,
            Self::Sint | Self::Sscaled => signed,
            // Half a float's exponent, with a shorter fraction and no sign.
            Self::Ufloat | Self::Sfloat => {
                half::f16::from_bits((bits << (15 - width)) as u16).into()
            }
        }
    }
}

/// Where the components lie in a packed channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Packing {
    /// The component and the width of each field, from the most significant. Spare ones are empty.
    pub(super) fields: [(u8, u8); 4],
    /// How each stands for a number.
    pub numeric: Numeric,
}

impl Packing {
    /// Each component in `bits`, with what a shader sees of it.
    pub(super) fn unpack(self, mut bits: u64) -> impl Iterator<Item = (usize, f64)> {
        let fields = self.fields.into_iter().rev().filter(|&(_, width)| width > 0);
        fields.map(move |(component, width)| {
            let field = bits & ((1 << width) - 1);
            bits >>= width;
            (component.into(), self.numeric.value(field, width.into(), component.into()))
        })
    }

    /// The largest step between the values of `component` around `value`.
    pub fn step(self, component: usize, value: f64) -> f64 {
        let field = self.fields.iter().find(|it| usize::from(it.0) == component && it.1 > 0);
        let levels = field.map_or(f64::INFINITY, |&(_, width)| f64::from(1u32 << width));
        match self.numeric {
            Numeric::Uint | Numeric::Sint | Numeric::Uscaled | Numeric::Sscaled => 0.0,
            Numeric::Unorm => 1.0 / (levels - 1.0),
            Numeric::Snorm | Numeric::Srgb => 2.3 / (levels - 2.0),
            Numeric::Ufloat | Numeric::Sfloat => value.abs().max(1e-4) * 32.0 / levels,
        }
    }
}
