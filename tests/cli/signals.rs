//! What signals do, and that no helper outlives isoshade.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::harness::{Sandbox, comes_true, ours, send};

/// A helper that hangs. It leaves behind an orphan with a session and an environment of its own, and
/// both hold the lock on the file `held` until they die.
const HANGS: &str = r#"#!/bin/sh
exec 9>>"${0%/*}/held"
flock -s 9
(env -i setsid sleep 100 &)
touch "${0%/*}/started"
exec sleep 100
"#;

fn sandbox_with_helper(config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("helper", HANGS);
    fs::set_permissions(sandbox.path("helper"), PermissionsExt::from_mode(0o755)).unwrap();
    fs::copy(ours("tests/data/corner.wgsl"), sandbox.path("a.wgsl")).unwrap();
    sandbox.write("a.fx", "text");
    sandbox.write("isoshade.toml", config);
    sandbox
}

fn has_no_helper(sandbox: &Sandbox) -> bool {
    comes_true(|| File::open(sandbox.path("held")).unwrap().try_lock().is_ok())
}

#[test]
fn no_helper_outlives_a_signal() {
    let front_end = "[[front_ends]]\nfiles = '*.fx'\ncommand = './helper {in} {out}'";
    let step = "[steps.own]\ncommand = './helper {in} {out}'";
    let probed = "[steps.own]\ncommand = 'cp {in} {out}'\nversion = './helper'";
    for (config, line) in [
        (front_end, "check a.fx"),
        ("[tools]\nspirv_val = './helper'", "check a.wgsl"),
        ("", "reduce a.wgsl --interesting ./helper --out r"),
        (probed, "run a.wgsl -t own+none"),
        (step, "run a.wgsl -t own+none"),
    ] {
        for signal in ["TERM", "KILL"] {
            let sandbox = sandbox_with_helper(config);
            let mut command = sandbox.command(&format!("{line} --timeout 1h"), &[]);
            command.env("TMPDIR", sandbox.path("")).stdout(Stdio::null()).stderr(Stdio::null());
            let mut child = command.spawn().unwrap();
            assert!(comes_true(|| sandbox.path("started").exists()), "{line}");
            send(signal, child.id());
            assert!(comes_true(|| child.try_wait().unwrap().is_some()), "{line}, {signal}");
            assert!(has_no_helper(&sandbox), "{line}, {signal}");
        }
    }
}

#[test]
fn a_compilers_orphan_ends_with_the_compiler() {
    let sandbox = sandbox_with_helper("[steps.own]\ncommand = './helper {in} {out}'");
    let ran = sandbox.run("run a.wgsl -t own+none --timeout 1s", &[]).ends_with(1);
    assert!(ran.stdout.contains("hang") && has_no_helper(&sandbox), "{ran:?}");
}

#[test]
fn a_signal_that_was_ignored_stays_ignored() {
    let sandbox = Sandbox::new();
    let line = "fuzz {} -t interp --transformations 3 --jobs 1";
    let command = sandbox.command(line, &[&ours("tests/data/corner.wgsl")]);
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"trap '' HUP INT; exec "$@""#, "sh"]).current_dir(sandbox.path(""));
    shell.arg(command.get_program()).args(command.get_args()).env("ISOSHADE_DRIVERS", "");
    let child = shell.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    assert!(comes_true(|| sandbox.path("isoshade-out/campaign.sqlite").exists()));
    for signal in ["HUP", "INT", "TERM"] {
        send(signal, child.id());
        std::thread::sleep(Duration::from_millis(100));
    }
    let said = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(said.contains("SIGTERM: stopping"), "{said}");
}
