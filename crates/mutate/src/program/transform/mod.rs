//! The transformations of programs.
//!
//! Each kind has a file in the folder of its family, and a line in the catalogue of
//! [`crate::transform`]. [`kit`] holds what kinds are written with.

mod kit;

pub mod assignments;
pub mod calls;
pub mod composites;
pub mod control;
pub mod declarations;
pub mod evaluation;
pub mod identities;
pub mod planted;
pub mod spelling;
pub mod unused;

pub use kit::Rewrite;
