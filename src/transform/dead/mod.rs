//! Code that never runs.

pub mod dead_block;
pub mod scramble_operand;
