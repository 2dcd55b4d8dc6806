//! Transformations: small rewrites that keep a shader's outputs.
//!
//! Each kind has a file in the folder of its family, and a line in [`catalogue`]. [`kit`] holds
//! what kinds are written with.

mod catalogue;
mod draft;
mod facts;
mod handle;
mod kit;
mod recipe;
mod reference;
mod shrink;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;

mod arithmetic;
mod dead;
mod divergence;
mod donation;
mod flow;
mod functions;
mod hints;
mod instructions;
mod loops;
mod memory;
mod order;
mod pressure;
mod profile;
mod synonyms;
mod versions;

pub use catalogue::Kind;
pub use donation::Donors;
pub use draft::Draft;
pub use kit::{Feature, Palette};
pub use recipe::{Recipe, Transformation, dependencies};
pub use reference::Reference;
