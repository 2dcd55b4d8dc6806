//! One instruction as others.

pub mod commute;
pub mod invert_comparison;
