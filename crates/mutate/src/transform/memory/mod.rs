//! Pointers, loads and stores.

pub mod access_chain;
pub mod atomic_after_loop;
pub mod copy_memory;
pub mod copy_pointer;
pub mod dead_load;
pub mod expand_copy;
pub mod hide_index;
pub mod initialise;
pub mod local_to_private;
pub mod overwrite_and_restore;
pub mod private_to_local;
pub mod split_access;
pub mod split_variable;
pub mod through_aggregate;
pub mod through_atomic;
pub mod through_large_type;
pub mod through_variable;
pub mod through_workgroup;
pub mod wrap_variable;
