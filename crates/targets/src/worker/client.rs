//! The parent's side: a worker that is held to limits of time and memory.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;

use isoshade_tools::{Excess, Limits, Log, Tools, Watch, stop, system};

use super::protocol::{self, Reply, Request};
use super::transport::{Connection, Process, Transport};
use crate::{Fault, Stop};

/// A running worker. Dropping it kills it, and all that it started.
#[derive(Debug)]
pub struct Worker {
    process: Box<dyn Process>,
    requests: Sender<Vec<u8>>,
    replies: Receiver<Result<Reply, Stop>>,
    log: Log,
    is_alive: bool,
}

impl Worker {
    /// Starts a worker with these variables added to its environment.
    pub fn start(
        transport: &dyn Transport,
        environment: &BTreeMap<String, String>,
    ) -> io::Result<Self> {
        // Otherwise Mesa would not compile a shader that it has seen before.
        let mut all = BTreeMap::from([("MESA_SHADER_CACHE_DISABLE".into(), "true".into())]);
        all.extend(environment.clone());
        // Loaders before 1.3.207 know only the second name.
        let drivers = environment.get("VK_DRIVER_FILES");
        all.extend(drivers.map(|path| ("VK_ICD_FILENAMES".to_owned(), path.clone())));
        let Connection { requests: mut stdin, replies: stdout, log, process } =
            transport.connect(&all)?;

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
        Ok(Self { process, requests, replies, log: Log::collect(log)?, is_alive: true })
    }

    /// Whether it can take another request.
    pub fn is_alive(&self) -> bool {
        self.is_alive
    }

    /// Asks, and waits for the answer or for a limit.
    pub fn ask(&mut self, request: &Request, limits: Limits) -> Result<Reply, Stop> {
        if stop::is_due() {
            return Err(Fault::Stopped.because(Excess::Stopped.to_string()));
        }
        self.log.take();
        let bytes = protocol::frame(request)
            .map_err(|error| Fault::Environment.because(error.to_string()))?;
        // If the worker is dead, the wait below finds out.
        let _ = self.requests.send(bytes);
        let mut watch = Watch::start(limits);
        let excess = loop {
            match self.replies.recv_timeout(watch.interval()) {
                Ok(reply) => {
                    return reply.map_err(|stop| Stop { log: self.log.take() + &stop.log, ..stop });
                }
                Err(RecvTimeoutError::Disconnected) => break None,
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Some(excess) = self.process.excess(&mut watch) {
                break Some(excess);
            }
        };

        self.is_alive = false;
        let (exit, log) = (self.process.end(), self.log.finish());
        let (fault, message) = match excess {
            Some(it @ Excess::Time(_)) => (Fault::Hang, it.to_string()),
            Some(it @ Excess::Memory(_)) => (Fault::Crash, it.to_string()),
            Some(it @ Excess::Stopped) => (Fault::Stopped, it.to_string()),
            // A scheduler signals every process of a job.
            None if stop::is_due() => (Fault::Stopped, exit),
            None => {
                match isoshade_tools::gist(log.split(system::STACK_FOLLOWS).next().unwrap_or("")) {
                    Some(line) => (Fault::Crash, format!("{exit}: {line}")),
                    None => (Fault::Crash, exit),
                }
            }
        };
        Err(Stop { fault, message, log })
    }
}
