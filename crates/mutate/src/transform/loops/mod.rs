//! Loops and switches.

pub mod accumulate;
pub mod branch_to_switch;
pub mod deep_break;
pub mod fall_through;
pub mod peel_loop;
pub mod rotate_loop;
pub mod shift_switch;
pub mod unroll_loop;
pub mod wrap_loop;
pub mod wrap_switch;
