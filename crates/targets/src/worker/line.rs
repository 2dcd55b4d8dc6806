//! One end of the connection between the host and an agent. Each end gives signs of life, since a machine
//! that loses its power or its cable closes nothing.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use isoshade_tools::stop;
use serde::de::DeserializeOwned;

use super::protocol;

/// The longest time for which an end sends nothing.
const PULSE: Duration = Duration::from_secs(1);

/// The silence after which the other end is taken to be gone.
pub const SILENCE: Duration = Duration::from_secs(30);

/// Silence is counted in waits of this length, so an end that was suspended does not wake up to it.
const TICK: Duration = Duration::from_millis(100);

/// Why no message has come.
#[derive(Debug)]
pub enum Break {
    /// The connection has ended, or is silent.
    Dropped,
    /// The other end cannot be understood, for this reason.
    Foreign(String),
    /// All work must stop.
    Stopped,
}

impl From<io::Error> for Break {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::InvalidData => Self::Foreign(error.to_string()),
            _ => Self::Dropped,
        }
    }
}

/// What has come in.
#[derive(Debug)]
pub enum Heard<T> {
    Greeting,
    Message(T),
}

/// An end that receives `T`. Dropping it closes the connection.
#[derive(Debug)]
pub struct Line<T> {
    outgoing: Sender<Vec<u8>>,
    incoming: Receiver<io::Result<Heard<T>>>,
    /// Set at each byte that comes in, so that a long message on a slow connection is no silence.
    has_heard: Arc<AtomicBool>,
    reader: thread::JoinHandle<()>,
}

struct Noticing<R>(R, Arc<AtomicBool>);

impl<R: Read> Read for Noticing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|_| self.1.store(true, Ordering::Relaxed))
    }
}

impl<T: DeserializeOwned + Send + 'static> Line<T> {
    /// Sends `opening` before any sign of life. Unless it `is_greeted` already, a greeting is the first thing heard.
    pub fn new(
        (from, is_greeted): (impl Read + Send + 'static, bool),
        (mut to, opening): (impl Write + Send + 'static, Vec<u8>),
    ) -> io::Result<Self> {
        let (outgoing, unsent) = mpsc::channel();
        let (pulse, _) = (protocol::frame(&())?, outgoing.send(opening));
        thread::Builder::new().spawn(move || -> io::Result<()> {
            loop {
                match unsent.recv_timeout(PULSE) {
                    Ok(bytes) => to.write_all(&bytes)?,
                    Err(RecvTimeoutError::Timeout) => to.write_all(&pulse)?,
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                }
            }
        })?;
        let (has_heard, (received, incoming)) = (Arc::default(), mpsc::channel());
        let mut from = BufReader::new(Noticing(from, Arc::clone(&has_heard)));
        let reader = thread::Builder::new().spawn(move || {
            let pass_on =
                |heard: io::Result<Heard<T>>| heard.is_ok() & received.send(heard).is_ok();
            if is_greeted || pass_on(protocol::await_greeting(&mut from).map(|()| Heard::Greeting))
            {
                while pass_on(protocol::receive(&mut from).map(Heard::Message)) {}
            }
        })?;
        Ok(Self { outgoing, incoming, has_heard, reader })
    }

    /// Where the bytes of whole messages are put. If the connection has dropped, [`Self::receive`] finds out.
    pub fn outgoing(&self) -> &Sender<Vec<u8>> {
        &self.outgoing
    }

    pub fn has_ended(&self) -> bool {
        self.reader.is_finished()
    }

    /// Waits for as long as no silence lasts longer than `patience`.
    pub fn receive(&self, patience: Duration) -> Result<Heard<T>, Break> {
        let mut silence = Duration::ZERO;
        while silence < patience {
            match self.incoming.recv_timeout(TICK) {
                Ok(heard) => return Ok(heard?),
                Err(_) if stop::is_due() => return Err(Break::Stopped),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(_) if self.has_heard.swap(false, Ordering::Relaxed) => silence = Duration::ZERO,
                Err(_) => silence += TICK,
            }
        }
        Err(Break::Dropped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connection_that_stays_open_and_silent_has_dropped() {
        let (from, mut other_end) = io::pipe().unwrap();
        let line = Line::<u8>::new((from, true), (io::sink(), Vec::new())).unwrap();
        protocol::send(&mut other_end, &7u8).unwrap();
        assert!(matches!(line.receive(SILENCE), Ok(Heard::Message(7))));
        assert!(matches!(line.receive(2 * TICK), Err(Break::Dropped)));
        assert!(!line.has_ended());
    }
}
