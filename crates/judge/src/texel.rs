//! Texels whose bytes are not simply their numbers: sRGB, scaled and packed ones.

use crate::memory::{Allowed, Contents};
use crate::value::{Float, Value};
use isoshade_scene::{Channel, Encoding, Format, Numeric};
use isoshade_spirv::Scalar;

/// How far off a conversion to or from sRGB may be, in stored levels. Vulkan gives no bound.
const SRGB_LEVELS: f64 = 1.0;

/// Whether a shader may read or write a component of `format` as a `scalar`: both are signed
/// integers, both are unsigned integers, or neither is an integer.
pub fn suits(format: Format, scalar: Scalar) -> bool {
    match format.numeric() {
        Numeric::Sint => matches!(scalar, Scalar::Int(_)),
        Numeric::Uint => matches!(scalar, Scalar::Uint(_)),
        _ => matches!(scalar, Scalar::Float(_)),
    }
}

/// Whether a component takes more than [`Allowed::value`] to read.
pub fn is_encoded(format: Format) -> bool {
    !matches!(format.encoding, Encoding::Plain | Encoding::Depth { .. })
}

/// The value of a component that a format lacks.
pub fn absent(component: usize, scalar: Scalar) -> Value {
    let is_alpha = component == 3;
    match scalar {
        Scalar::Float(_) => Value::Float(Float::verbatim(is_alpha.into())),
        _ => Value::Bits(is_alpha.into()),
    }
}

/// What a shader gets, as a `scalar`, of one component of the element at the byte `start`.
pub fn read(
    contents: &Contents,
    format: Format,
    start: usize,
    component: usize,
    scalar: Scalar,
) -> Value {
    let (channel, is_packed) = (format.channel, matches!(format.encoding, Encoding::Packed(_)));
    if !is_packed && component >= format.count.into() {
        return absent(component, scalar);
    }
    let within = if is_packed { 0 } else { format.offset(component) };
    if !contents.holds(start.saturating_add(within), channel) {
        return Value::Unknown;
    }
    let stored = contents.get(start + within, channel);
    if !is_encoded(format) || format.encoding == Encoding::Srgb && component == 3 {
        return stored.value(channel, scalar);
    }
    let ends = match (stored, stored.bounds(channel)) {
        (Allowed::Undefined, _) => return Value::Undefined,
        (_, Some((lo, hi))) if format.encoding == Encoding::Srgb => {
            [(lo - SRGB_LEVELS).max(0.0), (hi + SRGB_LEVELS).min(channel.scale())]
                .map(|it| it as u64)
        }
        (Allowed::Exact(bits), _) => [bits; 2],
        _ => return Value::Unknown,
    };
    let [lo, hi] = ends.map(|bits| {
        let mut element = [0; 40];
        element[within..within + 8].copy_from_slice(&bits.to_le_bytes());
        format.decode(&element)[component]
    });
    // Drivers widen a short field by repeating its bits.
    let error = match format.encoding {
        Encoding::Packed(packing) => {
            (packing.step(component, lo) / 2.0).min(lo.abs().max(1.0) / 128.0)
        }
        _ => 0.0,
    };
    match scalar {
        Scalar::Float(_) if lo.is_finite() => Value::Float(Float::around(lo, hi, 0.0, error)),
        Scalar::Float(_) => Value::Unknown,
        _ => Value::from_bits(lo as i64 as u64, scalar),
    }
}

/// Whether a component of `format` is stored on the sRGB curve.
pub fn is_curved(format: Format, component: usize) -> bool {
    format.encoding == Encoding::Srgb && component < 3
}

/// What a component of an attachment holds once `value`, of type `scalar`, is written to it.
#[inline(always)]
pub fn written(value: Value, scalar: Scalar, channel: Channel, is_curved: bool) -> Allowed {
    match value {
        Value::Float(x) if is_curved => {
            let curve = |x: f64| {
                if x <= 0.003_130_8 { 12.92 * x } else { 1.055 * libm::pow(x, 1.0 / 2.4) - 0.055 }
            };
            let [lo, hi] = [x.lo, x.hi].map(|it| curve(it.clamp(0.0, 1.0)));
            let curved = Float::around(lo, hi, 0.0, SRGB_LEVELS / 2.0 / channel.scale());
            Allowed::after_writing(Value::Float(curved), scalar, channel)
        }
        _ => Allowed::after_writing(value, scalar, channel),
    }
}
