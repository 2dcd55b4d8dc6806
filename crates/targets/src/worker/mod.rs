//! The process in which compilers run, so that their deaths are findings and not our own.
//!
//! The parent sends one request for each phase of a test, and so always knows which step or
//! executor a death belongs to.

mod client;
mod device;
mod protocol;
mod server;

pub(super) use client::Worker;
pub(super) use device::Opened;
pub(super) use protocol::{Reply, Request};
pub use server::serve;

/// The hidden subcommand that makes isoshade a worker.
pub const SUBCOMMAND: &str = "worker";
