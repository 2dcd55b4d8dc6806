//! Code from other shaders, in pieces that are small enough to read in a report.

pub mod donate_dead;
pub mod donate_live;

mod cut;
mod import;
mod piece;
mod tame;

pub use cut::Donors;
pub use piece::Piece;
