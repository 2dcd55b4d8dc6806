//! What can be cut from a failing test: from its recipe, its modules and its scene.
//!
//! `docs/reduction.md` has the method and the figures.

mod case;
mod donation;
mod fitness;
mod module;
mod operations;
mod recipe;
mod redraw;
mod scene;
mod size;
#[cfg(any(test, feature = "internals"))]
pub mod study;

#[cfg(test)]
mod tests;

pub use case::{Reproducer, case};
pub use fitness::{Demand, Vetting};
pub use isoshade_reducer::{Budget, Reduced};
pub use recipe::{recipe, subsequence};
