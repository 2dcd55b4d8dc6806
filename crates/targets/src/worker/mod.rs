//! The process in which compilers run, so that their deaths are findings and not our own.
//!
//! The parent sends one request for each hop of a test, and so always knows which step or
//! executor a death belongs to.

mod client;
mod protocol;
mod server;
mod transport;

pub(super) use client::Worker;
pub(super) use protocol::{Opened, Reply, Request};
pub use server::serve;
pub use transport::{Connection, Local, Process, Transport};

/// The hidden subcommand that makes isoshade a worker.
pub const SUBCOMMAND: &str = "worker";
