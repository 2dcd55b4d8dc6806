//! The real `ssh`, an aarch64 worker under qemu, and the Windows program under Wine. `scripts/machines`
//! builds and installs what these need, and runs them.
#![cfg(target_os = "linux")]

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, comes_true, ours, send};
use crate::launchers::{
    behind, configure, fuzz, leaves_nothing, only_report, processes, spawn, with_devices,
};

/// A server on the loopback address, which takes only the sandbox's key. `ssh -F ssh_config board` reaches it.
struct Sshd(Child);

impl Sshd {
    fn start(sandbox: &Sandbox) -> Self {
        for key in ["host_key", "user_key"] {
            let mut keygen = Command::new("ssh-keygen");
            Ran::of(keygen.args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(sandbox.path(key)))
                .ends_with(0);
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let folder = sandbox.path("").display().to_string();
        let server = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey \"{folder}host_key\"\nPidFile none\nStrictModes no\n\
             AuthorizedKeysFile \"{folder}user_key.pub\"\nAuthenticationMethods publickey\n\
             SetEnv \"TMPDIR={folder}phone/tmp\"\n"
        );
        let client = format!(
            "Host board\nHostName 127.0.0.1\nPort {port}\nIdentityFile user_key\nIdentitiesOnly yes\n\
             UserKnownHostsFile known_hosts\nBatchMode yes\n"
        );
        sandbox.write("sshd_config", server);
        sandbox.write("ssh_config", client);
        sandbox
            .write("known_hosts", format!("[127.0.0.1]:{port} {}", sandbox.text("host_key.pub")));
        let mut sshd = Command::new("/usr/sbin/sshd");
        let this = Self(sshd.args(["-D", "-f"]).arg(sandbox.path("sshd_config")).spawn().unwrap());
        assert!(comes_true(|| TcpStream::connect(("127.0.0.1", port)).is_ok()));
        this
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

const SSH: &str = "ssh -F ssh_config board";

fn summary_of(host: Child, status: i32) -> Value {
    let output = host.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
#[ignore = "scripts/machines runs it"]
fn a_fault_behind_ssh_gets_the_report_that_it_gets_here() {
    let sandbox = with_devices(&["phone"]);
    let _server = Sshd::start(&sandbox);
    for fault in ["abort-on-in-bounds", "drop-not"] {
        configure(&sandbox, fault, &behind(&sandbox, SSH));
        let [here, there] = ["it+interp", "far"].map(|target| {
            let _ = fs::remove_dir_all(sandbox.path(format!("out-{target}")));
            only_report(&sandbox, &mut fuzz(&sandbox, target, "--tests 12 --jobs 1"))
        });
        assert_eq!(here, there);
    }
    assert!(leaves_nothing(&sandbox));
}

/// Kills the launcher that `host` has at work, and waits for the next, `count` times.
fn kill_connections(sandbox: &Sandbox, host: &Child, count: usize) {
    let is_launcher = |id: &u32| {
        let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
        status.contains(&format!("PPid:\t{}\n", host.id()))
    };
    let mut killed = Vec::new();
    for _ in 0..count {
        let mut next = None;
        assert!(comes_true(|| {
            next =
                processes(sandbox).into_iter().find(|it| is_launcher(it) && !killed.contains(it));
            next.is_some()
        }));
        // Some are killed before they have connected, and the others at work.
        std::thread::sleep(std::time::Duration::from_millis(killed.len() as u64 * 50));
        send("KILL", next.unwrap());
        killed.extend(next);
    }
}

#[test]
#[ignore = "scripts/machines runs it"]
fn twenty_killed_connections_lose_no_test() {
    let sandbox = with_devices(&["phone"]);
    let _server = Sshd::start(&sandbox);
    configure(&sandbox, "dawdle", &behind(&sandbox, SSH));
    let host = spawn(&mut fuzz(&sandbox, "far", "--tests 60 --jobs 2"));
    assert!(comes_true(|| sandbox.path("out-far/campaign.sqlite").exists()));
    kill_connections(&sandbox, &host, 20);
    let summary = summary_of(host, 0);
    let counts = [&summary["tests"], &summary["verdicts"]["far"]["pass"], &summary["findings"]];
    assert_eq!(counts, [60, 60, 0], "{summary}");
    assert!(summary["suspects"] != 0 && summary["unconfirmed"] == 0, "{summary}");
    assert!(leaves_nothing(&sandbox));
}

#[test]
#[ignore = "scripts/machines runs it"]
fn a_connection_that_falls_silent_is_given_up_at_both_ends() {
    let sandbox = with_devices(&["phone"]);
    let _server = Sshd::start(&sandbox);
    configure(&sandbox, "dawdle", &behind(&sandbox, SSH));
    for stops_the_host in [false, true] {
        let _ = fs::remove_dir_all(sandbox.path("out-far"));
        let host = spawn(&mut fuzz(&sandbox, "far", "--tests 6 --jobs 1"));
        let has_input = |it: fs::DirEntry| it.path().join("input.spv").exists();
        assert!(comes_true(|| sandbox
            .path("phone/tmp")
            .read_dir()
            .unwrap()
            .flatten()
            .any(has_input)));
        let is_ssh = |id: &u32| fs::read(format!("/proc/{id}/comm")).is_ok_and(|it| it == b"ssh\n");
        let ssh = processes(&sandbox).into_iter().find(is_ssh).unwrap();
        send("STOP", if stops_the_host { host.id() } else { ssh });
        if stops_the_host {
            assert!(leaves_nothing(&sandbox));
            send("CONT", host.id());
        }
        assert_eq!(summary_of(host, 0)["verdicts"]["far"]["pass"], 6);
        assert!(leaves_nothing(&sandbox));
    }
}

#[test]
#[ignore = "scripts/machines runs it"]
fn an_aarch64_worker_runs_scenes_and_compiles_them() {
    let sandbox = Sandbox::equipped();
    sandbox.use_example("machines.md", "A cross-built driver");
    let links = [
        ("sysroot", "aarch64-root"),
        ("isoshade-aarch64", "aarch64-unknown-linux-gnu/debug/isoshade"),
    ];
    for (name, built) in links {
        std::os::unix::fs::symlink(ours("target/machines").join(built), sandbox.path(name))
            .unwrap();
    }
    let scenes = ["tests/data/corner.wgsl", "corpus/murmur_hash.wgsl"].map(ours);
    let line = "run {} {} -t vulkan:arm -t naga+vulkan:arm -t arm-naga --json --timeout 5m";
    let lines = sandbox.run(line, &[&scenes[0], &scenes[1]]).ends_with(0).lines();
    assert_eq!(lines.len(), 6);
    assert!(
        lines.iter().all(|it| it["verdict"] == "pass" && it["outputs_checked"] == true),
        "{lines:?}"
    );
}

/// A sandbox that holds the Windows programs.
fn for_wine() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["isoshade.exe", "examples/faulty_compiler.exe", "bcryptprimitives.dll"] {
        let built = ours("target/machines/x86_64-pc-windows-gnu/debug").join(name);
        fs::copy(built, sandbox.path(Path::new(name).file_name().unwrap())).unwrap();
    }
    fs::copy(ours("corpus/crc32.spvasm"), sandbox.path("a.spvasm")).unwrap();
    sandbox
}

fn on_wine(sandbox: &Sandbox, line: &str, faults: &str) -> Command {
    let mut command = Command::new("wine");
    command
        .arg("isoshade.exe")
        .args(line.split(' '))
        .current_dir(sandbox.path(""))
        .stdin(Stdio::null());
    command.args([
        "--json",
        "--compiler",
        &format!(r".\faulty_compiler.exe {{in}} {{out}} {faults}"),
    ]);
    command
}

fn has_compiler_running(sandbox: &Sandbox) -> bool {
    let is_it = |it: fs::DirEntry| {
        fs::read_link(it.path().join("cwd")).is_ok_and(|it| it == sandbox.path(""))
            && fs::read(it.path().join("comm")).is_ok_and(|it| it.starts_with(b"faulty_"))
    };
    fs::read_dir("/proc").unwrap().flatten().any(is_it)
}

const ON_WINE: &str = "fuzz a.spvasm -t cmd+interp -o out --only access-chain --transformations 3 --seed 1 --no-others --no-adapt";

#[test]
#[ignore = "scripts/machines runs it"]
fn under_wine_a_crash_is_reported_and_verified() {
    let sandbox = for_wine();
    let fault = "abort-on-in-bounds";
    let summary =
        Ran::of(&mut on_wine(&sandbox, &format!("{ON_WINE} --tests 8"), fault)).ends_with(1).json();
    let folder = summary["report_folders"][0].as_str().unwrap().replace('\\', "/");
    let signature = &sandbox.report(folder)["signature"];
    assert!(signature.as_str().unwrap().contains("is plain"), "{signature}");
    for (faults, state) in [(fault, "still-failing"), ("", "fixed")] {
        assert_eq!(Ran::of(&mut on_wine(&sandbox, "verify out", faults)).json()["state"], state);
    }
}

#[test]
#[ignore = "scripts/machines runs it"]
fn under_wine_a_hung_compiler_is_killed() {
    let sandbox = for_wine();
    let line = format!("{ON_WINE} --tests 1 --jobs 1 --timeout 2s --duration 40s");
    let summary = Ran::of(&mut on_wine(&sandbox, &line, "if-large hang")).json();
    assert!(summary["report_folders"][0].as_str().unwrap().contains("hang-cmd"), "{summary}");
    assert!(comes_true(|| !has_compiler_running(&sandbox)));
}

#[test]
#[ignore = "scripts/machines runs it"]
fn under_wine_ctrl_c_saves_the_campaign_and_it_is_resumed() {
    let sandbox = for_wine();
    let line = format!("{ON_WINE} --tests 20 --jobs 1");
    let host = spawn(&mut on_wine(&sandbox, &line, "dawdle"));
    assert!(comes_true(|| has_compiler_running(&sandbox)));
    std::thread::sleep(std::time::Duration::from_secs(8));
    send("INT", host.id());
    let summary = summary_of(host, 0);
    assert!((1..20).contains(&summary["tests"].as_u64().unwrap()), "{summary}");
    assert!(comes_true(|| !has_compiler_running(&sandbox)));

    let ran = Ran::of(&mut on_wine(&sandbox, &line, "dawdle")).ends_with(0);
    assert!(ran.stderr.contains("resuming after"), "{ran:?}");
    assert_eq!(ran.json()["verdicts"]["cmd+interp"]["pass"], 20);
}

#[test]
#[ignore = "scripts/machines runs it"]
fn wine_is_a_launcher_too() {
    let sandbox = for_wine();
    let step = format!(
        "steps.it.command = {}",
        json!([r".\faulty_compiler.exe", "{in}", "{out}", "hang"])
    );
    let target = "[targets.far]\npipeline = 'it+interp'\nlauncher = 'wine'\nworker = '{folder}/isoshade.exe'";
    sandbox.write("isoshade.toml", format!("{step}\n{target}"));
    let lines = sandbox
        .run("run a.spvasm -t far -t naga+interp@far --timeout 3s --runs 0 --json", &[])
        .lines();
    assert_eq!([&lines[0]["verdict"], &lines[1]["verdict"]], ["hang", "pass"], "{lines:?}");
    assert!(comes_true(|| !has_compiler_running(&sandbox)));
}
