//! Literals.

use super::convert::cast;
use crate::error::{ensure, refuse};
use crate::syntax::Handle;
use crate::types::{Scalar, Type};
use crate::{Phase, Result, Term, Value};

/// The types that have a suffix. The longer suffixes come first.
const SUFFIXED: [Scalar; 7] = [
    Scalar::Int(64),
    Scalar::Uint(64),
    Scalar::Float(64),
    Scalar::I32,
    Scalar::U32,
    Scalar::F32,
    Scalar::F16,
];

/// The term of the literal `text`.
pub fn literal(at: Handle, text: &str) -> Result<Term> {
    let exact = |scalar, value| Term::exact(at, Type::Scalar(scalar), Phase::Constant, value);
    if let Ok(truth) = text.parse() {
        return Ok(exact(Scalar::Bool, Value::Bool(truth)));
    }
    let hexadecimal = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let digits = hexadecimal.unwrap_or(text);
    // An `f` is a digit of a hexadecimal number, up to its exponent.
    let takes_float_suffix = hexadecimal.is_none() || digits.contains(['p', 'P']);
    let suffixed = SUFFIXED.into_iter().filter(|it| takes_float_suffix || !it.is_float());
    let suffix = suffixed.filter_map(|it| Some((digits.strip_suffix(it.suffix())?, it))).next();
    let (digits, scalar) = suffix.map_or((digits, None), |(digits, it)| (digits, Some(it)));
    let radix = if hexadecimal.is_some() { 16 } else { 10 };
    let is_whole = !digits.is_empty() && digits.chars().all(|it| it.is_digit(radix));
    let has_leading_zero = is_whole && radix == 10 && digits.len() > 1 && digits.starts_with('0');
    ensure!(!has_leading_zero, at, "a whole number cannot start with 0");
    let term = match scalar {
        _ if is_whole && scalar.is_none_or(Scalar::is_integer) => {
            let most = if scalar == Some(Scalar::Uint(64)) { u64::MAX } else { i64::MAX as u64 };
            match u64::from_str_radix(digits, radix).ok().filter(|&it| it <= most) {
                Some(value) => exact(Scalar::AbstractInt, Value::Int(value.into())),
                None => refuse!(at, "the literal `{text:.40}` is too large"),
            }
        }
        Some(scalar) if scalar.is_integer() => refuse!(at, "`{text:.40}` is not a number"),
        _ => match if radix == 16 { hexadecimal_float(digits) } else { digits.parse().ok() } {
            Some(_) if is_just_too_large(text) => {
                exact(Scalar::AbstractFloat, Value::Float(f32::MAX.into()))
            }
            Some(value) if f64::is_finite(value) => {
                exact(Scalar::AbstractFloat, Value::Float(value))
            }
            Some(_) => refuse!(at, "the literal `{text:.40}` is too large"),
            None => refuse!(at, "`{text:.40}` is not a number"),
        },
    };
    let Some(scalar) = scalar else { return Ok(term) };
    let written = term.value.clone();
    let term = cast(at, term, &Type::Scalar(scalar));
    ensure!(term.error.is_none(), at, "the literal `{text:.40}` is too large");
    let is_held = radix == 10 || term.value == written;
    ensure!(is_held, at, "{scalar} cannot hold the literal `{text:.40}` exactly");
    Ok(term)
}

/// Whether a literal is a little above the greatest `f32`, as the shortest decimal of that is. WGSL lets a
/// compiler round it down or refuse it.
pub fn is_just_too_large(text: &str) -> bool {
    let value = text.strip_suffix('f').unwrap_or(text).parse::<f64>();
    text.len() > 9 && value.is_ok_and(|it| it > f32::MAX.into() && (it as f32).is_finite())
}

/// The value of digits, perhaps with a point and an exponent. Digits past the 28th are dropped.
fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (mut significand, mut exponent) =
        (0u128, i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64);
    for digit in whole.chars().chain(fraction.chars()).map(|it| it.to_digit(16)) {
        match significand >> 108 {
            0 => significand = significand << 4 | u128::from(digit?),
            _ => exponent = exponent.saturating_add(digit.map(|_| 4)?),
        }
    }
    let value = libm::ldexp(significand as f64, exponent.clamp(-9999, 9999) as i32);
    (whole.len() + fraction.len() > 0).then_some(value)
}
