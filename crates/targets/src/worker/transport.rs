//! The ways to reach a worker.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

use isoshade_tools::system::{self, Family};
use isoshade_tools::{Excess, Watch};

/// A way to start a worker and to talk to it.
pub trait Transport {
    /// Starts a worker with these variables added to its environment.
    fn connect(&self, environment: &BTreeMap<String, String>) -> io::Result<Connection>;
}

/// A worker that has started.
pub struct Connection {
    /// Its standard input.
    pub requests: Box<dyn Write + Send>,
    /// Its standard output.
    pub replies: Box<dyn Read + Send>,
    /// Its standard error.
    pub log: Box<dyn Read + Send>,
    /// The worker itself.
    pub process: Box<dyn Process>,
}

/// A worker and all that it has started. Dropping it kills them.
pub trait Process: Debug + Send {
    /// Says why the worker must be ended, if it must.
    fn excess(&self, watch: &mut Watch) -> Option<Excess>;

    /// Kills it, and says how it has ended.
    fn end(&mut self) -> String;
}

/// A child of this process.
pub struct Local;

impl Transport for Local {
    fn connect(&self, environment: &BTreeMap<String, String>) -> io::Result<Connection> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(super::SUBCOMMAND).envs(environment);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut family = Family::spawn(&mut command)?;
        let leader = &mut family.leader;
        match (leader.stdin.take(), leader.stdout.take(), leader.stderr.take()) {
            (Some(requests), Some(replies), Some(log)) => Ok(Connection {
                requests: Box::new(requests),
                replies: Box::new(replies),
                log: Box::new(log),
                process: Box::new(family),
            }),
            _ => Err(io::Error::other("the worker has no pipes")),
        }
    }
}

impl Process for Family {
    fn excess(&self, watch: &mut Watch) -> Option<Excess> {
        watch.look(self)
    }

    fn end(&mut self) -> String {
        self.kill().map_or("a broken pipe".to_owned(), system::describe_exit)
    }
}
