//! Collecting what a program prints, in bounded memory.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};

/// The last [`Tail::LIMIT`] bytes that were written to it.
#[derive(Debug, Default)]
pub struct Tail(VecDeque<u8>);

impl Tail {
    /// Enough for a stack trace or a dump of a compiler's state.
    pub const LIMIT: usize = 256 << 10;

    /// Empties it into a string.
    pub fn take(&mut self) -> String {
        String::from_utf8_lossy(&Vec::from(std::mem::take(&mut self.0))).into_owned()
    }
}

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.extend(bytes);
        self.0.drain(..self.0.len().saturating_sub(Self::LIMIT));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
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

/// Runs a program to its end, with nothing on its standard input.
pub fn run(mut command: Command) -> io::Result<Finished> {
    let (mut reader, writer) = io::pipe()?;
    let mut child =
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // The command holds the pipe open.
    drop(command);
    let mut tail = Tail::default();
    io::copy(reader.by_ref(), &mut tail)?;
    Ok(Finished { status: child.wait()?, log: tail.take() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_keeps_only_its_end() {
        let mut tail = Tail::default();
        io::copy(&mut io::repeat(b'x').take(10 * Tail::LIMIT as u64), &mut tail).unwrap();
        tail.write_all(b"the cause").unwrap();
        let kept = tail.take();
        assert_eq!(kept.len(), Tail::LIMIT);
        assert!(kept.ends_with("xthe cause"));
    }
}
