//! The process that a launcher starts. It is the parent of one worker, and holds that to the limits where
//! it runs. So the host is told of a crash, and whatever it is not told is the connection's doing.

use std::io::{self, BufReader, Write};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use isoshade_tools::system::{self, Family};
use isoshade_tools::{Limits, Tools, stop};

use super::line::{Break, Heard, Line, SILENCE};
use super::local::Child;
use super::protocol::{self, Answer, Request};
use super::{SUBCOMMAND, Worker, serve};

/// Answers the host on standard input and output, until it has gone. The process has one thread so far.
pub fn act_as_agent() -> io::Result<()> {
    let (mut from, mut to) = (BufReader::new(system::own_stdin()?), system::take_stdout()?);
    to.write_all(&protocol::greeting())?;
    protocol::await_greeting(&mut from)?;
    let launch = protocol::receive(&mut from)?;
    Tools::default().located(Path::new(".")).install();
    let mut worker = Child::start(launch, |it| Family::of_twin((SUBCOMMAND, serve), it));

    let line = Line::<(Request, Limits)>::new((from, true), (to, Vec::new()))?;
    let (answers, (asked, requests)) = (line.outgoing().clone(), mpsc::channel());
    let asking = thread::Builder::new().spawn(move || {
        requests.iter().try_for_each(|(request, limits)| {
            let reply = worker
                .as_mut()
                .map_err(|stop| stop.clone())
                .and_then(|it| it.ask(&request, limits));
            let is_alive = worker.as_ref().is_ok_and(Child::is_alive);
            // A request that was ended for want of a host has no answer.
            protocol::frame(&Answer { reply, is_alive })
                .map(|bytes| _ = (!stop::is_due()).then(|| answers.send(bytes)))
        })
    })?;
    let end = loop {
        match line.receive(SILENCE) {
            Ok(Heard::Message(request)) => _ = asked.send(request),
            Err(Break::Foreign(why)) => break Err(io::Error::other(why)),
            _ => break Ok(()),
        }
    };
    stop::after(Duration::ZERO);
    drop(asked);
    asking.join().unwrap_or(Ok(())).and(end)
}
