//! `log2` and `exp2` without branches or tables, so that a loop over lanes vectorises. Each is within 1e-13
//! of the true value, relative to it, which is far below the unit in the last place of a single.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Adding this to a small whole number puts that in the low bits.
const SHIFTER: f64 = (3u64 << 51) as f64;

const BIAS: u64 = 1023;

/// The series of `atanh(x) / x` in `x * x`.
const ATANH: [f64; 8] =
    [1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0, 1.0 / 11.0, 1.0 / 13.0, 1.0 / 15.0];

/// The series of `exp(x)`.
const EXP: [f64; 12] = {
    let (mut all, mut n) = ([1.0; 12], 1);
    while n < all.len() {
        all[n] = all[n - 1] / n as f64;
        n += 1;
    }
    all
};

/// The sum of a series, four terms at a time, which need not wait for each other.
#[inline(always)]
fn polynomial(series: &[f64], x: f64) -> f64 {
    let (square, (fours, _)) = (x * x, series.as_chunks());
    let sums = fours.iter().rev().map(|[a, b, c, d]| (a + b * x) + (c + d * x) * square);
    sums.reduce(|higher, sum| sum + higher * (square * square)).unwrap_or(0.0)
}

/// The logarithm of a positive, normal `x`.
#[inline(always)]
pub fn log2(x: f64) -> f64 {
    // The significand is taken from the root of a half to the root of two.
    let moved = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let significand = f64::from_bits((moved & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let exponent = f64::from_bits(SHIFTER.to_bits() + (moved >> 52)) - (SHIFTER + BIAS as f64);
    let ratio = (significand - 1.0) / (significand + 1.0);
    exponent + 2.0 * LOG2_E * ratio * polynomial(&ATANH, ratio * ratio)
}

/// Two to the power of `x`, which is taken to be within 1,000 of zero.
#[inline(always)]
pub fn exp2(x: f64) -> f64 {
    let x = x.clamp(-1000.0, 1000.0);
    let shifted = x + SHIFTER;
    let rest = (x - (shifted - SHIFTER)) * LN_2;
    polynomial(&EXP, rest) * f64::from_bits(shifted.to_bits().wrapping_add(BIAS) << 52)
}

#[cfg(test)]
mod tests {
    #[test]
    fn both_agree_with_the_library() {
        let is_close = |own: f64, right: f64| (own - right).abs() <= 1e-13 * right.abs();
        for x in (-40_000..40_000).map(|it| f64::from(it) * 0.003_937) {
            let power = libm::exp2(x);
            assert!(is_close(super::exp2(x), power), "exp2({x})");
            assert!(is_close(super::log2(power), libm::log2(power)), "log2({power})");
        }
        assert_eq!([1.0, 0.5, 8.0].map(super::log2), [0.0, -1.0, 3.0]);
    }
}
