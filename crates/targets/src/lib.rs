//! Targets: the pipelines under test. They return outcomes, not verdicts.

mod catalogue;
pub mod compiler;
mod declared;
mod discover;
mod driver;
pub mod executor;
pub mod gpu;
mod hashes;
mod hop;
mod metal;
mod outcome;
mod place;
pub mod quirks;
mod route;
mod runner;
mod sections;
mod session;
mod setup;
mod step;
pub mod subgroups;
mod target;
pub mod worker;

pub use catalogue::Catalogue;
pub use compiler::Compiler;
pub use discover::Availability;
pub use driver::{Driver, OwnDriver};
pub use executor::{Executor, Work};
pub use hop::{Hop, Part, Role};
pub use outcome::{Fault, Outcome, Product, Stop, Written};
pub use runner::{Runner, translation};
pub use sections::{DriverSection, StepSection, TargetSection, positive_duration};
pub use session::Means;
pub use setup::Setup;
pub use step::{Conditions, Step, StepSettings};
pub use target::Target;
