//! AmberScript, as google/amber's `docs/amber_script.md` specifies it and its parser reads it.

mod keywords;
mod needs;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use read::read;
pub(crate) use read::read_in;
pub use write::{extensions, write};
