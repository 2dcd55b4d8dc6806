//! Literal numbers. Infinities and NaNs are hexadecimal floats with the largest exponent, so
//! that every bit pattern survives the trip through text.

use crate::{Scalar, signed};

/// The bits of the literal `text`. A signed integer is extended to 64.
pub fn parse(text: &str, ty: Scalar) -> Option<u64> {
    let (is_negative, digits) = match text.strip_prefix('-') {
        Some(digits) => (true, digits),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    };
    let hex = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let bits = ty.bits();
    if let Scalar::Float(_) = ty {
        let magnitude = match (hex, bits) {
            (Some(hex), _) => parse_hex_float(hex, Layout::of(bits))?,
            (None, 16) => {
                let value = half::f16::from_f64(digits.parse().ok()?);
                value.is_finite().then_some(value.to_bits())?.into()
            }
            (None, 32) => digits.parse().ok().filter(|v: &f32| v.is_finite())?.to_bits().into(),
            (None, _) => digits.parse().ok().filter(|v: &f64| v.is_finite())?.to_bits(),
        };
        return Some(magnitude | u64::from(is_negative) << (bits - 1));
    }
    let magnitude = i128::from(match hex {
        Some(hex) => u64::from_str_radix(hex, 16).ok()?,
        None => digits.parse().ok()?,
    });
    let value = if is_negative { -magnitude } else { magnitude };
    let is_signed = matches!(ty, Scalar::Int(_));
    let least = if is_signed { -(1 << (bits - 1)) } else { 0 };
    // In hexadecimal, a signed number may be given by its bit pattern.
    let end = if is_signed && hex.is_none() { 1 << (bits - 1) } else { 1 << bits };
    let value = (least..end).contains(&value).then_some(value as u64)?;
    Some(if is_signed { signed(value, bits) as u64 } else { value })
}

/// The text of a literal.
pub fn print(value: u64, ty: Scalar) -> String {
    match ty {
        Scalar::Int(bits) => signed(value, bits.into()).to_string(),
        Scalar::Bool | Scalar::Uint(_) => value.to_string(),
        Scalar::Float(bits) => {
            let (single, double) = (f32::from_bits(value as u32), f64::from_bits(value));
            let decimal = match bits {
                32 if single.is_normal() || single == 0.0 => format!("{single:?}"),
                64 if double.is_normal() || double == 0.0 => format!("{double:?}"),
                _ => return print_hex_float(value, Layout::of(bits.into())),
            };
            decimal.strip_suffix(".0").unwrap_or(&decimal).to_owned()
        }
    }
}

#[derive(Clone, Copy)]
struct Layout {
    bits: u32,
    fraction_bits: u32,
    bias: i64,
}

impl Layout {
    fn of(bits: u32) -> Self {
        let (fraction_bits, bias) = match bits {
            16 => (10, 15),
            32 => (23, 127),
            _ => (52, 1023),
        };
        Self { bits, fraction_bits, bias }
    }
}

/// Reads what follows `0x`. Digits that do not fit are dropped, as `spirv-as` does.
fn parse_hex_float(text: &str, layout: Layout) -> Option<u64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let Some(top) = mantissa.checked_ilog2() else { return Some(0) };
    let exponent = i64::from(exponent.parse::<i32>().ok()?);
    let biased = exponent - 4 * fraction.len() as i64 + i64::from(top) + layout.bias;
    if biased > 2 * layout.bias + 1 {
        return None;
    }
    let shift = i64::from(127 - layout.fraction_bits) + (1 - biased).max(0);
    let significand = (mantissa << (127 - top)).unbounded_shr(shift.min(128) as u32) as u64;
    // The leading one of a normal number carries into the exponent.
    Some((((biased - 1).max(0) as u64) << layout.fraction_bits) + significand)
}

fn print_hex_float(value: u64, Layout { bits, fraction_bits, bias }: Layout) -> String {
    let sign = if value >> (bits - 1) & 1 == 1 { "-" } else { "" };
    let mask = (1 << fraction_bits) - 1;
    let mut fraction = value & mask;
    let mut exponent = (value >> fraction_bits) as i64 & (2 * bias + 1);
    if exponent == 0 {
        let Some(top) = fraction.checked_ilog2() else { return format!("{sign}0x0p+0") };
        fraction = fraction << (fraction_bits - top) & mask;
        exponent = 1 - i64::from(fraction_bits - top);
    }
    let width = fraction_bits.div_ceil(4) as usize;
    let digits = format!(".{:0width$x}", fraction << (4 * width as u32 - fraction_bits));
    let digits = digits.trim_end_matches('0').trim_end_matches('.');
    format!("{sign}0x1{digits}p{:+}", exponent - bias)
}
