//! Collecting what a program prints, in bounded memory.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::system::{self, Family};
use super::{Excess, Limits, Watch};

/// How long a validator or a front end may take, unless the user says otherwise.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// How long a program that is asked a question may go on once all work must stop. A report that is
/// cut short still needs the versions of its tools.
const GRACE: Duration = Duration::from_secs(1);

/// At most [`Tail::LIMIT`] of the bytes that were written to it: a few of the first, and the last.
#[derive(Debug, Default)]
struct Tail(VecDeque<u8>);

impl Tail {
    /// Enough for a stack trace or a dump of a compiler's state.
    const LIMIT: usize = 256 << 10;

    /// A compiler names its first error, or the place of its crash, before it dumps its state.
    const HEAD: usize = 16 << 10;

    /// Empties it into a string.
    fn take(&mut self) -> String {
        String::from_utf8_lossy(&Vec::from(std::mem::take(&mut self.0))).into_owned()
    }
}

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.extend(bytes);
        if let Some(excess) = self.0.len().checked_sub(Self::LIMIT) {
            self.0.drain(Self::HEAD..Self::HEAD + excess);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The end of what comes out of a pipe, which a thread keeps reading.
#[derive(Debug)]
pub struct Log {
    tail: Arc<Mutex<Tail>>,
    /// Disconnects at the end of the pipe.
    end: Receiver<()>,
}

impl Log {
    /// Starts reading.
    pub fn collect(mut pipe: impl Read + Send + 'static) -> io::Result<Self> {
        let (tail, (ended, end)) = (Arc::new(Mutex::new(Tail::default())), mpsc::channel());
        let shared = Arc::clone(&tail);
        thread::Builder::new().spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                let _ =
                    shared.lock().unwrap_or_else(PoisonError::into_inner).write(&chunk[..length]);
            }
            drop(ended);
        })?;
        Ok(Self { tail, end })
    }

    /// What has come since the last call.
    pub fn take(&self) -> String {
        self.tail.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// The same, once `mark` has come too. The program has printed that already.
    pub fn take_up_to(&self, mark: &str) -> String {
        let (mut text, start) = (self.take(), Instant::now());
        while !text.contains(mark) && start.elapsed() < GRACE {
            thread::sleep(Duration::from_micros(100));
            text += &self.take();
        }
        text.replace(mark, "")
    }

    /// The rest, once the program has ended. A process that it left behind may hold the pipe open.
    pub fn finish(&self) -> String {
        let _ = self.end.recv_timeout(Duration::from_millis(500));
        self.take()
    }
}

/// A program that has ended.
#[derive(Debug)]
pub struct Finished {
    /// How.
    pub status: ExitStatus,
    /// The end of its standard output and standard error, interleaved.
    pub log: String,
}

/// Why a program did not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The program was killed, with all that it started.
    #[error("{excess}")]
    Exceeded {
        /// Why.
        excess: Excess,
        /// What it had printed.
        log: String,
    },
    /// The program could not be started, or waited for.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Runs a program to its end, with nothing on its standard input. This is for a worker, whose parent
/// holds it to the limits.
pub fn run(mut command: Command) -> io::Result<Finished> {
    let (reader, writer) = io::pipe()?;
    let mut child =
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // The command holds the pipe open.
    drop(command);
    let log = Log::collect(reader)?;
    Ok(Finished { status: child.wait()?, log: log.finish() })
}

/// Runs a program on `input`, until it ends, exceeds `limits`, or all work must stop.
pub fn run_within(command: Command, input: Vec<u8>, limits: Limits) -> Result<Finished, RunError> {
    watch(command, input, limits, Duration::ZERO)
}

/// Runs a program that only answers a question, such as `--version`. Limits that were lowered for
/// the work under test do not hold for it.
pub fn ask(command: Command) -> Result<Finished, RunError> {
    let (usual, own) = (Limits::default(), Limits::installed().unwrap_or_default());
    let limits = Limits { time: own.time.max(usual.time), memory: own.memory.max(usual.memory) };
    watch(command, Vec::new(), limits, GRACE)
}

fn watch(
    command: Command,
    input: Vec<u8>,
    limits: Limits,
    grace: Duration,
) -> Result<Finished, RunError> {
    let (mut command, (reader, writer)) = (system::kept(command)?, io::pipe()?);
    command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
    let mut family = Family::spawn(&mut command)?;
    drop(command);
    let log = Log::collect(reader)?;
    if let Some(mut stdin) = family.stdin.take().filter(|_| !input.is_empty()) {
        thread::Builder::new().spawn(move || stdin.write_all(&input))?;
    }
    let (start, mut watch) = (Instant::now(), Watch::start(limits));
    let (mut last_look, mut pause) = (start, Duration::from_micros(20));
    loop {
        // The pipe nearly always ends a moment before the program does.
        if log.end.recv_timeout(watch.interval()) == Err(RecvTimeoutError::Disconnected) {
            thread::sleep(pause);
            pause = watch.interval().min(2 * pause);
        }
        if let Some(status) = family.try_wait()? {
            let finished = Finished { status, log: log.finish() };
            return system::failure_to_start(&finished).map_or(Ok(finished), |it| Err(it.into()));
        }
        if last_look.elapsed() >= watch.interval() {
            last_look = Instant::now();
            let counts = |excess: &Excess| *excess != Excess::Stopped || start.elapsed() >= grace;
            if let Some(excess) = watch.look(&family).filter(counts) {
                family.kill();
                return Err(RunError::Exceeded { excess, log: log.finish() });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn a_program_gets_its_input_and_no_more_than_its_time() {
        let echoed =
            run_within(Command::new("cat"), vec![b'x'; 100_000], Limits::default()).unwrap();
        assert!(echoed.status.success() && echoed.log.len() == 100_000);
        let mut sleep = Command::new("sleep");
        sleep.arg("1000");
        let limits = Limits { time: Duration::from_millis(1), ..Limits::default() };
        let error = run_within(sleep, Vec::new(), limits).unwrap_err();
        assert_eq!(error.to_string(), "it did not end within 1ms");
    }

    #[test]
    fn a_flood_keeps_only_its_ends() {
        let mut tail = Tail::default();
        tail.write_all(b"the place").unwrap();
        io::copy(&mut io::repeat(b'x').take(10 * Tail::LIMIT as u64), &mut tail).unwrap();
        tail.write_all(b"the cause").unwrap();
        let kept = tail.take();
        assert_eq!(kept.len(), Tail::LIMIT);
        assert!(kept.starts_with("the placex") && kept.ends_with("xthe cause"));
    }
}
