//! Arithmetic at the edges, where constant folders and peephole rules break.

pub mod biased_comparison;
pub mod bit_field;
pub mod bit_scan;
pub mod bitwise_arithmetic;
pub mod boolean_as_number;
pub mod exact_float;
pub mod extreme_bound;
pub mod flip_signedness;
pub mod known_answer;
pub mod long_multiplication;
pub mod mask_and_merge;
pub mod neutral_float;
pub mod quotient_remainder;
pub mod shift_and_restore;
pub mod sign_and_magnitude;
pub mod split_constant;
pub mod through_width;
pub mod weaken_strength;
mod working;
pub mod wrap_around;
