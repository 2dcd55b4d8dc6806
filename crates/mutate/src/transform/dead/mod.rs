//! Code that never runs.

pub mod dead_block;
pub mod dead_break;
pub mod dead_call;
pub mod dead_continue;
pub mod dead_exit;
pub mod dead_store;
mod jump;
pub mod scramble_operand;
pub mod unreachable_code;
pub mod unreachable_edge;
