//! Pointers, loads and stores.

pub mod access_chain;
pub mod dead_load;
pub mod hide_index;
