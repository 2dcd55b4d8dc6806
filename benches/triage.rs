//! How long `isoshade triage` takes over many logs, and how much memory over a huge one.
//!
//! `cargo bench --bench triage`. Every log is a crash of Tint's with 400 lines of IR in it.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use sysinfo::{Pid, ProcessesToUpdate, System};

const LOGS: usize = 10_000;
const BUGS: usize = 20;
const HUGE_BYTES: usize = 1 << 30;

fn dump(shader: usize) -> String {
    let line =
        |at| format!("    %x_{at}:ptr<function, i32, read_write> = access %s{shader}, {at}u\n");
    (0..400).map(line).collect()
}

/// The text before and after the dump.
fn crash(shader: usize) -> [String; 2] {
    let (file, bug) = ("src/tint/lang/msl/printer.cc", (b'a' + (shader % BUGS) as u8) as char);
    [
        format!("SKIP: FAILED\n\n/w{shader}/{file}:{shader} internal compiler error: $B1: {{\n"),
        format!("}}\n\nunhandled case {bug}\n{}\n", "*".repeat(68)),
    ]
}

fn triage() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_isoshade"));
    command.args(["triage", "--json"]).stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

fn many_logs() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    for shader in 0..LOGS {
        let log = crash(shader).join(&dump(shader));
        std::fs::write(folder.path().join(format!("{shader}.log")), log)?;
    }
    let start = Instant::now();
    let output = triage().arg(folder.path()).env("RAYON_NUM_THREADS", "1").output()?;
    assert_eq!(String::from_utf8_lossy(&output.stdout).lines().count(), BUGS);
    println!("{LOGS} logs, on one thread: {:.1?}", start.elapsed());
    Ok(())
}

fn huge_log() -> std::io::Result<()> {
    let start = Instant::now();
    let mut child = triage().arg("-").stdin(Stdio::piped()).spawn()?;
    let (mut stdin, pid) = (child.stdin.take().expect("it is piped"), Pid::from_u32(child.id()));
    let ([before, after], dump) = (crash(0), dump(0));
    let mut system = System::new().map_err(std::io::Error::other)?;
    stdin.write_all(before.as_bytes())?;
    let mut written = 0;
    for goal in [HUGE_BYTES >> 10, HUGE_BYTES >> 5, HUGE_BYTES] {
        while written < goal {
            stdin.write_all(dump.as_bytes())?;
            written += dump.len();
        }
        system.refresh_processes(ProcessesToUpdate::Some(&[pid]), true);
        let resident = system.process(pid).expect("it is still reading").memory();
        println!("after {} MiB of one log: {} KiB resident", goal >> 20, resident >> 10);
    }
    stdin.write_all(after.as_bytes())?;
    drop(stdin);
    assert!(String::from_utf8_lossy(&child.wait_with_output()?.stdout).contains("unhandled case"));
    println!("all of it: {:.1?}", start.elapsed());
    Ok(())
}

fn main() -> std::io::Result<()> {
    many_logs()?;
    huge_log()
}
