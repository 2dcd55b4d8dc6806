//! Calls and parameters.

pub mod constant_to_parameter;
pub mod inline;
pub mod merge_returns;
pub mod outline;
pub mod pack_parameters;
pub mod parameter_to_global;
pub mod permute_parameters;
pub mod through_call;
pub mod wrap_kill;
