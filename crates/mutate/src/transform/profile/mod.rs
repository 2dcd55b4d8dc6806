//! What the judge's profile shows to hold on one scene's inputs, and a compiler cannot know.

pub mod constant_from_observed;
pub mod drop_dead_store;
pub mod fold_observed;
pub mod never_runs;
pub mod opaque_neutral;
