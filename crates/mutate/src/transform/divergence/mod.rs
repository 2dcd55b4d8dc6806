//! Paths and places that differ between neighbouring invocations, and lead to the same result.

pub mod divergent_index;
pub mod divergent_switch;
pub mod duplicate_region;
pub mod take_turns;
pub mod uneven_loop;
