//! Targets: the pipelines under test. They return outcomes, not verdicts.

mod catalogue;
mod discover;
pub mod gpu;
mod name;
mod outcome;
mod own;
mod runner;
mod sections;
mod session;
mod setup;
pub mod step;
pub mod worker;

pub use catalogue::Catalogue;
pub use discover::Availability;
pub use isoshade_tools::{Limits, Unavailable};
pub use name::{Backend, Driver, Executor, Target};
pub use outcome::{Fault, Outcome, Phase, Product, Stop};
pub use own::{Conditions, OwnDriver, OwnStep};
pub use runner::{Extent, Runner};
pub use sections::{DriverSection, StepSection, TargetSection, positive_duration};
pub use session::Means;
pub use setup::Setup;
pub use step::Step;
