//! The order of instructions, blocks and functions.

pub mod hoist;
pub mod permute_phi;
pub mod push_through_phi;
pub mod sink;
pub mod swap_accesses;
pub mod swap_blocks;
pub mod swap_declarations;
pub mod swap_functions;
