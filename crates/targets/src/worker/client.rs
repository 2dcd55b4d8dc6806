//! The parent's side: a worker that is held to limits of time and memory.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};

use std::thread;
use std::time::{Duration, Instant};

use super::protocol::{self, Reply, Request};
use crate::{Fault, Limits, Stop, step};
use isoshade_tools::system::{self, Family};
use isoshade_tools::{Log, Tools};

/// How often the memory of a busy worker is looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// A running worker. Dropping it kills it, and all that it started.
#[derive(Debug)]
pub struct Worker {
    family: Family,
    requests: Sender<Vec<u8>>,
    replies: Receiver<Result<Reply, Stop>>,
    log: Log,
    is_alive: bool,
}

impl Worker {
    /// Starts one with these variables added to its environment.
    pub fn spawn(environment: &BTreeMap<String, String>) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg(super::SUBCOMMAND)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // Otherwise Mesa would not compile a shader that it has seen before.
        command.env("MESA_SHADER_CACHE_DISABLE", "true").envs(environment);
        if let Some(path) = environment.get("VK_DRIVER_FILES") {
            // Loaders before 1.3.207 know only the second name.
            command.env("VK_ICD_FILENAMES", path);
        }
        let mut family = Family::spawn(&mut command)?;
        let leader = &mut family.leader;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (leader.stdin.take(), leader.stdout.take(), leader.stderr.take())
        else {
            return Err(io::Error::other("the worker has no pipes"));
        };

        // Each pipe has a thread, so that no state of the worker can block the caller.
        let (requests, unsent) = mpsc::channel::<Vec<u8>>();
        thread::Builder::new()
            .spawn(move || unsent.iter().try_for_each(|bytes| stdin.write_all(&bytes)))?;
        let _ = requests.send(protocol::frame(Tools::installed())?);
        let (received, replies) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let mut stdout = BufReader::new(stdout);
            while protocol::receive(&mut stdout).is_ok_and(|reply| received.send(reply).is_ok()) {}
        })?;
        let log = Log::collect(stderr)?;
        Ok(Self { family, requests, replies, log, is_alive: true })
    }

    /// Whether it can take another request.
    pub fn is_alive(&self) -> bool {
        self.is_alive
    }

    /// Asks, and waits for the answer or for a limit.
    pub fn ask(&mut self, request: &Request, limits: Limits) -> Result<Reply, Stop> {
        self.log.take();
        let bytes = protocol::frame(request)
            .map_err(|error| Fault::Environment.because(error.to_string()))?;
        // If it is dead, the wait below finds out.
        let _ = self.requests.send(bytes);
        // Time is counted in waits, so that a machine that slept does not wake up to a hang.
        let mut left = limits.time;
        loop {
            let start = Instant::now();
            match self.replies.recv_timeout(WATCH_INTERVAL.min(left)) {
                Ok(reply) => {
                    return reply.map_err(|stop| Stop { log: self.log.take() + &stop.log, ..stop });
                }
                Err(RecvTimeoutError::Disconnected) => return Err(self.died()),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if self.family.usage().resident > limits.memory {
                let message = format!("it took more than {} MiB of memory", limits.memory >> 20);
                return Err(self.end(Fault::Crash, message));
            }
            left = left.saturating_sub(start.elapsed().min(2 * WATCH_INTERVAL));
            if left.is_zero() {
                let message =
                    format!("it did not end within {}", humantime::format_duration(limits.time));
                return Err(self.end(Fault::Hang, message));
            }
        }
    }

    fn end(&mut self, fault: Fault, message: String) -> Stop {
        self.is_alive = false;
        self.family.kill();
        Stop { fault, message, log: self.log.finish() }
    }

    fn died(&mut self) -> Stop {
        let exit = self.family.kill().map_or("a broken pipe".to_owned(), system::describe_exit);
        let stop = self.end(Fault::Crash, exit);
        match step::gist(stop.log.split(system::STACK_FOLLOWS).next().unwrap_or_default()) {
            Some(line) => Stop { message: format!("{}: {line}", stop.message), ..stop },
            None => stop,
        }
    }
}
