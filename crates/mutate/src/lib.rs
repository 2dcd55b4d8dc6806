//! Making variants that keep a shader's meaning, synthesising references, and cutting both down.

pub mod generate;
mod mutator;
mod prepared;
pub mod program;
pub mod reduce;
pub mod transform;

pub use mutator::{Mutator, replayer};
pub use prepared::Prepared;
pub mod trigger;
