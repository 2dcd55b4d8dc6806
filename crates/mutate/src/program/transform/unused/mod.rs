//! Code that never runs, or whose results nothing needs.

pub mod dead_assignment;
pub mod dead_copy;
pub mod dead_function;
pub mod dead_jump;
pub mod dead_operand;
pub mod dead_tail;
pub mod live_loop;
pub mod save_and_restore;
pub mod unused_value;
