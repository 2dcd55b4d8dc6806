//! One instruction as others.

pub mod carry_arithmetic;
pub mod commute;
pub mod dynamic_component;
pub mod expand_extended;
pub mod expand_linear_algebra;
pub mod expand_reduction;
pub mod invert_comparison;
pub mod scalar_as_vector;
mod stray;
pub mod stray_result;
pub mod vector_as_scalars;
