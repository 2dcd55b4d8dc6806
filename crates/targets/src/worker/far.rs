//! The host's side of a worker behind a launcher. A connection that drops is made again, and so is the request.

use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use isoshade_tools::system::{self, Family};
use isoshade_tools::{Limits, Log, gist, note, stop};

use super::launcher::{Device, Launcher};
use super::line::{Break, Heard, Line, SILENCE};
use super::protocol::{self, Answer, Launch, Reply, Request};
use super::{Transport, Worker};
use crate::{Fault, Stop};

/// How long a launcher may take to start an agent. Wine's first start is slow.
const GREETING_TIME: Duration = Duration::from_secs(120);

/// A device that has gone away has this many times the time limit to come back.
const RETURN_PATIENCE: u32 = 60;

/// The time between two tries to reach a device.
const PAUSE: Duration = Duration::from_millis(250);

/// How long an agent gets to end its worker and itself, before its launcher is killed.
const FAREWELL: Duration = Duration::from_secs(2);

/// A request is given up once its device has gone away this often while at work on it.
const MAX_OUTAGES: u32 = 2;

/// The same for a connection that drops and is back at once.
const MAX_DROPS: u32 = 32;

impl Transport for Launcher {
    fn start(&self, launch: Launch) -> Result<Box<dyn Worker>, Stop> {
        let connection = Connection::to_any(self, None, &launch)?.0;
        let launcher = self.clone();
        Ok(Box::new(Far {
            launcher,
            launch,
            connection,
            opening: None,
            is_alive: true,
            has_dropped: false,
        }))
    }
}

#[derive(Debug)]
struct Far {
    launcher: Launcher,
    launch: Launch,
    connection: Connection,
    /// The request that has opened its device, which a new connection needs too.
    opening: Option<Vec<u8>>,
    is_alive: bool,
    has_dropped: bool,
}

impl Far {
    /// Replaces the connection, and says whether its device was away.
    fn connect_again(&mut self) -> Result<bool, Stop> {
        let mut was_away = false;
        for _ in 0..MAX_DROPS {
            self.connection.close();
            let (connection, had_to_wait) =
                Connection::to_any(&self.launcher, Some(&self.connection.device), &self.launch)?;
            (self.connection, was_away) = (connection, was_away || had_to_wait);
            let Some(opening) = &self.opening else { return Ok(was_away) };
            match self.connection.exchange(opening)?.map(|it| it.reply) {
                Some(Ok(_)) => return Ok(was_away),
                Some(Err(stop)) => return Err(Stop { fault: Fault::Environment, ..stop }),
                None => {}
            }
        }
        Err(self.connection.keeps_dropping())
    }

    fn ask_until_answered(&mut self, request: &Request, limits: Limits) -> Result<Answer, Stop> {
        let bytes = protocol::frame(&(request, limits))
            .map_err(|error| Fault::Environment.because(error.to_string()))?;
        let has_scene = matches!(request, Request::Compile { .. } | Request::Run(_));
        // A connection that has dropped between two requests casts no suspicion on either.
        if self.connection.line.as_ref().is_none_or(Line::has_ended) {
            self.connect_again()?;
        }
        let mut outages = 0;
        for _ in 0..MAX_DROPS {
            if let Some(answer) = self.connection.exchange(&bytes)? {
                if let Request::Open(..) = request {
                    self.opening = Some(bytes);
                }
                return Ok(answer);
            }
            self.has_dropped |= has_scene;
            outages += u32::from(self.connect_again()?);
            if outages == MAX_OUTAGES {
                break;
            }
        }
        Err(match has_scene {
            true => Fault::Unsupported.because("a scene on which the connection drops each time"),
            false => self.connection.keeps_dropping(),
        })
    }
}

impl Worker for Far {
    fn is_alive(&self) -> bool {
        self.is_alive
    }

    fn ask(&mut self, request: &Request, limits: Limits) -> Result<Reply, Stop> {
        if stop::is_due() {
            return Err(Stop::stopped());
        }
        let answer = self.ask_until_answered(request, limits);
        self.is_alive = answer.as_ref().is_ok_and(|it| it.is_alive);
        answer?.reply
    }

    fn take_dropped(&mut self) -> bool {
        std::mem::take(&mut self.has_dropped)
    }
}

/// A running launcher, and the agent behind it. It has no keeper, which would end the daemons that `adb`,
/// `ssh` and Wine share among their connections.
#[derive(Debug)]
struct Connection {
    device: Arc<Device>,
    /// There is none once it is closed.
    line: Option<Line<Answer>>,
    launcher: Family,
    log: Log,
}

impl Connection {
    /// A connection to one of the devices of `launcher`, and whether the first that was tried has not answered.
    /// That is `last`, if there is one. Only a device that has answered before is waited for.
    fn to_any(
        launcher: &Launcher,
        last: Option<&Arc<Device>>,
        launch: &Launch,
    ) -> Result<(Self, bool), Stop> {
        let time = Limits::installed().unwrap_or_default().time.saturating_mul(RETURN_PATIENCE);
        let (start, mut failure) = (Instant::now(), None);
        let mut devices = Vec::from_iter(last.cloned());
        loop {
            devices.extend(launcher.in_order());
            for device in devices.drain(..) {
                let tried = Self::to(&device, launch)?;
                match (device.has_answered() & device.enter(tried.is_ok()), &tried) {
                    (true, Ok(_)) => note(&format!("{device} answers again")),
                    (true, Err(why)) => note(&format!("waiting for {device}: {why}")),
                    (false, _) => {}
                }
                match tried {
                    Ok(connection) => return Ok((connection, failure.is_some())),
                    Err(why) if !device.has_answered() => {
                        return Err(Fault::Environment.because(format!(
                            "{device} starts no isoshade: {why}; `worker` is isoshade's path behind a launcher"
                        )));
                    }
                    Err(why) => failure = Some(format!("{device} has not come back: {why}")),
                }
            }
            if start.elapsed() > time {
                return Err(Fault::Environment.because(failure.unwrap_or_default()));
            }
            std::thread::sleep(PAUSE);
        }
    }

    /// A connection to `device`, or what its launcher has said instead.
    fn to(device: &Arc<Device>, launch: &Launch) -> Result<Result<Self, String>, Stop> {
        let mut this = Self::spawn(device, launch)
            .map_err(|error| Fault::Environment.because(format!("cannot run {device}: {error}")))?;
        Ok(match this.receive(GREETING_TIME)? {
            Some(_) => Ok(this),
            None => Err(this.last_words()),
        })
    }

    fn spawn(device: &Arc<Device>, launch: &Launch) -> io::Result<Self> {
        let (mut command, (log, printed)) = (device.command()?, io::pipe()?);
        let mut launcher =
            Family::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(printed))?;
        let pipes = launcher.stdout.take().zip(launcher.stdin.take());
        let (from, to) = pipes.ok_or_else(|| io::Error::other("it has no pipes"))?;
        let opening = [protocol::greeting(), protocol::frame(launch)?].concat();
        let (line, log) = (Some(Line::new((from, false), (to, opening))?), Log::collect(log)?);
        device.workers.fetch_add(1, Ordering::Relaxed);
        Ok(Self { device: Arc::clone(device), line, launcher, log })
    }

    /// The next thing that the agent says, unless the connection drops.
    fn receive(&self, patience: Duration) -> Result<Option<Heard<Answer>>, Stop> {
        match self.line.as_ref().map_or(Err(Break::Dropped), |it| it.receive(patience)) {
            Ok(heard) => Ok(Some(heard)),
            Err(Break::Dropped) if !stop::is_due() => Ok(None),
            Err(Break::Dropped | Break::Stopped) => Err(Stop::stopped()),
            Err(Break::Foreign(why)) => {
                Err(Fault::Environment.because(format!("behind {}, {why}", self.device)))
            }
        }
    }

    /// The answer to the bytes of a request, unless the connection drops.
    fn exchange(&self, request: &[u8]) -> Result<Option<Answer>, Stop> {
        self.line.iter().for_each(|it| _ = it.outgoing().send(request.to_vec()));
        Ok(match self.receive(SILENCE)? {
            Some(Heard::Message(answer)) => Some(answer),
            _ => None,
        })
    }

    /// Ends the agent's standard input, at which it ends its worker and itself. Gives the launcher's status.
    fn close(&mut self) -> Option<std::process::ExitStatus> {
        if self.line.take().is_some() {
            self.device.workers.fetch_sub(1, Ordering::Relaxed);
        }
        let start = Instant::now();
        while matches!(self.launcher.try_wait(), Ok(None)) && start.elapsed() < FAREWELL {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.launcher.kill()
    }

    fn last_words(&mut self) -> String {
        let exit = self.close().map(system::describe_exit);
        gist(&self.log.finish()).or(exit).unwrap_or_else(|| "it says nothing".to_owned())
    }

    fn keeps_dropping(&mut self) -> Stop {
        let said = self.last_words();
        Fault::Environment
            .because(format!("the connection of {} keeps dropping: {said}", self.device))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}
