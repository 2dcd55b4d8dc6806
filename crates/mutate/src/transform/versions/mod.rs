//! Specialisation constants, and what SPIR-V 1.4 to 1.6 added.

pub mod copy_logical;
pub mod no_wrap;
pub mod raise_version;
pub mod select_composite;
pub mod spec_constant;
pub mod spec_constant_op;
