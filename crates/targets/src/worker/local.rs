//! The parent's side: a child that is held to limits of time and memory.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;

use isoshade_tools::system::{self, Family};
use isoshade_tools::{Excess, Limits, Log, Tools, Watch, stop};
use tempfile::TempDir;

use super::protocol::{self, END_OF_LOG, Launch, Reply, Request, Start};
use super::{SUBCOMMAND, Transport, Worker, layer};
use crate::{Fault, Stop, gpu};

/// A child of this process.
pub struct Local;

impl Transport for Local {
    fn start(&self, launch: Launch) -> Result<Box<dyn Worker>, Stop> {
        Ok(Box::new(Child::start(launch, |it| Family::of_subcommand(SUBCOMMAND, it))?))
    }
}

#[derive(Debug)]
pub struct Child {
    family: Family,
    /// Dropped after the family, which may be writing there.
    scratch: TempDir,
    requests: Sender<Vec<u8>>,
    replies: Receiver<Result<Reply, Stop>>,
    log: Log,
    is_alive: bool,
}

type Spawn = fn(&BTreeMap<String, String>) -> io::Result<Family>;

impl Child {
    /// Has `spawn` start a worker with the variables that it is given. No thread is started before that.
    pub fn start(launch: Launch, spawn: Spawn) -> Result<Self, Stop> {
        Self::try_start(launch, spawn)
            .map_err(|error| Fault::Environment.because(format!("cannot start a worker: {error}")))
    }

    fn try_start(Launch { environment, is_validated }: Launch, spawn: Spawn) -> io::Result<Self> {
        let scratch = TempDir::with_prefix("isoshade-")?;
        // Otherwise Mesa would not compile a shader that it has seen before.
        let mut all = BTreeMap::from([("MESA_SHADER_CACHE_DISABLE".into(), "true".into())]);
        // Loaders before 1.3.207 know only the second name.
        let drivers = environment.get("VK_DRIVER_FILES").cloned();
        all.extend(environment);
        all.extend(drivers.map(|path| ("VK_ICD_FILENAMES".to_owned(), path)));
        if is_validated {
            all.extend(layer::prepare(scratch.path())?);
        }
        let mut family = spawn(&all)?;
        let pipes = (family.stdin.take(), family.stdout.take(), family.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(log)) = pipes else {
            return Err(io::Error::other("it has no pipes"));
        };

        // Each pipe has a thread, so that no state of the worker can block the caller.
        let (requests, unsent) = mpsc::channel::<Vec<u8>>();
        thread::Builder::new()
            .spawn(move || unsent.iter().try_for_each(|bytes| stdin.write_all(&bytes)))?;
        let start = Start { tools: Tools::installed().clone(), scratch: scratch.path().to_owned() };
        let _ = requests.send(protocol::frame(&start)?);
        let (received, replies) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let mut stdout = BufReader::new(stdout);
            match protocol::await_greeting(&mut stdout) {
                // The program's file has been replaced since this process started.
                Err(why) if why.kind() == io::ErrorKind::InvalidData => {
                    _ = received.send(Err(Fault::Environment.because(why.to_string())));
                }
                _ => {
                    while protocol::receive(&mut stdout).is_ok_and(|it| received.send(it).is_ok()) {
                    }
                }
            }
        })?;
        Ok(Self { family, scratch, requests, replies, log: Log::collect(log)?, is_alive: true })
    }

    /// `reply`, with what the worker has printed if that tells of a failure.
    fn with_log(&self, reply: Result<Reply, Stop>) -> Result<Reply, Stop> {
        if !protocol::needs_log(&reply) {
            return reply;
        }
        let log = self.log.take_up_to(END_OF_LOG);
        match reply {
            Ok(reply) => gpu::failed_validation(log).map_or(Ok(reply), Err),
            Err(stop) => Err(Stop { log: log + &stop.log, ..stop }),
        }
    }

    /// Kills the worker, which has ended or has an `excess`, and says what that means.
    fn end(&mut self, excess: Option<Excess>) -> Stop {
        self.is_alive = false;
        let exit = self.family.kill().map_or("a broken pipe".to_owned(), system::describe_exit);
        let log = self.log.finish();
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
        Stop { fault, message, log }
    }
}

impl Worker for Child {
    fn is_alive(&self) -> bool {
        self.is_alive
    }

    fn ask(&mut self, request: &Request, limits: Limits) -> Result<Reply, Stop> {
        if stop::is_due() {
            return Err(Stop::stopped());
        }
        if let Request::Complaints = request {
            return Ok(Reply::Complaints(layer::complaints(self.scratch.path())));
        }
        self.log.take();
        let bytes = protocol::frame(request)
            .map_err(|error| Fault::Environment.because(error.to_string()))?;
        // If the worker is dead, the wait below finds out.
        let _ = self.requests.send(bytes);
        let mut watch = Watch::start(limits);
        loop {
            match self.replies.recv_timeout(watch.interval()) {
                Ok(reply) => return self.with_log(reply),
                Err(RecvTimeoutError::Disconnected) => return Err(self.end(None)),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Some(excess) = watch.look(&self.family) {
                return Err(self.end(Some(excess)));
            }
        }
    }
}
