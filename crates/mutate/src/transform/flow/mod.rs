//! Blocks and selections.

pub mod flatten_branch;
pub mod merge_blocks;
pub mod select_to_branch;
pub mod skip_block;
pub mod split_block;
pub mod swap_arms;
pub mod wrap_selection;
