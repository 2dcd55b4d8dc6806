//! Targets: the pipelines under test. They return outcomes, not verdicts.

mod discover;
pub mod gpu;
mod name;
mod outcome;
mod runner;
pub mod step;
pub mod worker;

pub use discover::{Availability, software_adapters, survey};
pub use name::{Backend, Driver, Executor, Step, Target};
pub use outcome::{Fault, Outcome, Phase, Stop, Unavailable};
pub use runner::{Extent, Limits, Runner, Setup};
