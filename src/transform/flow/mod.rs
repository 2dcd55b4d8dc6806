//! Blocks and selections.

pub mod merge_blocks;
pub mod split_block;
pub mod swap_arms;
