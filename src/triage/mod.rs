//! Blame and buckets: from a failure to its cause.

mod blame;
mod buckets;
mod essence;
mod known;
mod lab;
mod load;
pub mod log;
mod machine;
mod shrink;

pub use blame::{Dossier, NagaSeats};
pub use buckets::{Causes, Clue};
pub use essence::Essence;
pub use known::Known;
pub use lab::{Failure, Lab};
pub use machine::{Machine, Run, Seat};
pub use shrink::passing_over;
