//! The process in which compilers run, so that their deaths are findings and not our own.
//!
//! The parent sends one request for each hop of a test, and so always knows which step or
//! executor a death belongs to. On another machine that parent is an agent, which answers the host:
//!
//! ```text
//! isoshade ── worker
//!          └─ launcher ┄┄ agent ── worker
//! ```

mod agent;
mod far;
mod launcher;
mod layer;
mod line;
mod local;
mod protocol;
mod server;

use std::fmt::Debug;

use isoshade_tools::Limits;

pub use agent::act_as_agent;
pub use launcher::Launcher;
pub(super) use layer::LAYER;
pub(super) use local::Local;
pub(super) use protocol::{Launch, Opened, Reply, Request};
pub use server::serve;

use crate::Stop;

/// The hidden subcommand that makes isoshade a worker.
pub const SUBCOMMAND: &str = "worker";

/// The hidden subcommand that a [`Launcher`] runs.
pub const AGENT: &str = "agent";

/// A way to reach a worker.
pub(super) trait Transport {
    fn start(&self, launch: Launch) -> Result<Box<dyn Worker>, Stop>;
}

/// A running worker. Dropping it kills it, and all that it started.
pub(super) trait Worker: Debug + Send {
    /// Whether it can take another request.
    fn is_alive(&self) -> bool;

    /// Asks, and waits for the answer or for a limit.
    fn ask(&mut self, request: &Request, limits: Limits) -> Result<Reply, Stop>;

    /// Whether its connection has dropped while it worked on a scene, since the last call.
    fn take_dropped(&mut self) -> bool {
        false
    }
}
