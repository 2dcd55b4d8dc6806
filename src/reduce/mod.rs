//! What can be cut from a failing test: from its recipe, its modules and its scene.

mod case;
mod recipe;

pub use case::{Demand, case};
pub use isoshade_reducer::{Budget, Reduced};
pub use recipe::recipe;
