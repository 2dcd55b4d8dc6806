//! Workers behind launchers, through a stand-in for `adb`. `machines` has the slow tests, on the real `ssh`,
//! qemu and Wine.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::hardware::unsteady_driver;
use crate::harness::{
    Ran, Sandbox, comes_true, faulty_compiler, has_tools, ours, verdict_and_blame,
};

/// `adb [-s SERIAL] shell [-T] COMMAND...`, as its manual has it: the words are joined by spaces with no
/// quoting, and a shell on the device runs them, with no terminal and with that device's own folder and
/// variables. A device is a folder beside the script, and the file `away` in it takes it off the cable.
const ADB: &str = r#"here=$(cd "${0%/*}" && pwd) serial=phone
[ "$1" = -s ] && serial=$2 && shift 2
[ "$1" = shell ] && shift || exit 1
[ "$1" = -T ] && shift
[ -d "$here/$serial" ] && [ ! -e "$here/$serial/away" ] ||
  { echo "adb: device '$serial' not found" >&2; exit 1; }
cd "$here/$serial" && echo $$ >>connections
printf 'A login script that prints\nand ends no line'
exec env -i PATH=/usr/bin:/bin TMPDIR="$PWD/tmp" sh -c "exec $*""#;

/// Text that a shell would split, expand and run.
pub const HOSTILE: &str = "it's $(touch run) `touch run`; é";

/// A sandbox with `adb`, a device for each of `serials`, and isoshade under the name [`HOSTILE`].
pub fn with_devices(serials: &[&str]) -> Sandbox {
    let sandbox = Sandbox::equipped();
    sandbox.write_script("adb", ADB);
    serials.iter().for_each(|it| fs::create_dir_all(sandbox.path(it).join("tmp")).unwrap());
    symlink(env!("CARGO_BIN_EXE_isoshade"), sandbox.path(HOSTILE)).unwrap();
    sandbox
}

/// The keys that start that isoshade through `launcher`.
pub fn behind(sandbox: &Sandbox, launcher: &str) -> String {
    format!("launcher = {}\nworker = {}\n", json!(launcher), json!(sandbox.path(HOSTILE)))
}

/// Configures the step `it`, which has `faults`, and the target `far`, which is `it+interp` with `keys`.
pub fn configure(sandbox: &Sandbox, faults: &str, keys: &str) {
    let step = format!("[steps.it]\ncommand = {}\n", json!(faulty_compiler(faults)));
    sandbox.write("isoshade.toml", format!("{step}[targets.far]\npipeline = 'it+interp'\n{keys}"));
}

/// The agents and workers that the sandbox's isoshade has, and the launchers that name it.
pub fn processes(sandbox: &Sandbox) -> Vec<u32> {
    let folder = sandbox.path("").display().to_string();
    let own = |entry: fs::DirEntry| {
        let line = String::from_utf8(fs::read(entry.path().join("cmdline")).ok()?).ok()?;
        let is_own = line.contains(&folder) && line.ends_with("agent\0");
        entry.file_name().to_str()?.parse().ok().filter(|_| is_own)
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(own).collect()
}

pub fn leaves_nothing(sandbox: &Sandbox) -> bool {
    let is_clean = || sandbox.path("phone/tmp").read_dir().unwrap().next().is_none();
    comes_true(|| processes(sandbox).is_empty() && is_clean())
        && ["run", "phone/run"].iter().all(|it| !sandbox.path(it).exists())
}

pub fn fuzz(sandbox: &Sandbox, target: &str, options: &str) -> Command {
    let line = format!(
        "fuzz {{}} -t {target} -o out-{target} --only access-chain,invert-comparison \
         --transformations 3 --seed 1 --no-others --no-adapt --json {options}"
    );
    sandbox.command(&line, &[&ours("tests/data/stripes.frag")])
}

pub fn spawn(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The signature and the smallest module of a campaign's one report.
pub fn only_report(sandbox: &Sandbox, command: &mut Command) -> (Value, String) {
    let summary = Ran::of(command).ends_with(1).json();
    assert_eq!(summary["reports"], 1, "{summary}");
    let folder = Path::new(summary["report_folders"][0].as_str().unwrap());
    (sandbox.report(folder)["signature"].clone(), sandbox.text(folder.join("minimal.spvasm")))
}

fn verdict(sandbox: &Sandbox, options: &str) -> (String, String) {
    let line = format!("run {{}} --json --runs 0 {options}");
    let line = sandbox.run(&line, &[&ours("tests/data/stripes.frag")]).json();
    (verdict_and_blame(&line), line["detail"].as_str().unwrap().to_owned())
}

fn refusal(sandbox: &Sandbox, status: i32) -> String {
    sandbox.run("run {} -t far", &[&ours("tests/data/corner.wgsl")]).ends_with(status).stderr
}

fn connections(sandbox: &Sandbox, serial: &str) -> Vec<u32> {
    let text = fs::read_to_string(sandbox.path(serial).join("connections")).unwrap_or_default();
    text.lines().map(|it| it.parse().unwrap()).collect()
}

#[test]
fn a_fault_behind_a_shell_gets_the_report_that_it_gets_here() {
    let sandbox = with_devices(&["phone"]);
    configure(&sandbox, "abort-on-in-bounds", &behind(&sandbox, "./adb shell"));
    let [here, there] =
        ["it+interp", "far"].map(|it| only_report(&sandbox, &mut fuzz(&sandbox, it, "--tests 6")));
    assert_eq!(here, there);
    assert!(!connections(&sandbox, "phone").is_empty() && leaves_nothing(&sandbox));
    assert_eq!(sandbox.run("verify out-far --json", &[]).json()["state"], "still-failing");
}

#[test]
fn paths_and_variables_stay_text_with_a_shell_and_without() {
    let sandbox = with_devices(&["phone"]);
    sandbox.write_script("cc", r#"printf 'error: %s' "$WORDS"; exit 1"#);
    let loader = which::which("ld.so").unwrap().display().to_string();
    for launcher in ["./adb -s phone shell -T", "env", &loader] {
        // A variable of the loader takes a new program, and any other a fork.
        for more in ["", "env.LD_BIND_NOW = '1'"] {
            let keys =
                format!("{}env.WORDS = {}\n{more}", behind(&sandbox, launcher), json!(HOSTILE));
            let step =
                format!("steps.it.command = [{}, '{{in}}', '{{out}}']", json!(sandbox.path("cc")));
            sandbox.write(
                "isoshade.toml",
                format!("{step}\n[targets.far]\npipeline = 'it+none'\n{keys}"),
            );
            let expected = ("rejected in it".to_owned(), format!("error: {HOSTILE}"));
            assert_eq!(verdict(&sandbox, "-t far"), expected, "{launcher} {more}");
        }
    }
    assert_eq!(verdict(&sandbox, "-t naga+it+interp@far").1, format!("error: {HOSTILE}"));
    assert!(leaves_nothing(&sandbox));
}

#[test]
fn a_far_compiler_is_held_to_the_limits() {
    let sandbox = with_devices(&["phone"]);
    for (faults, options, due, detail) in [
        ("flood", "-t far", "pass", "output_0 has 4 colours"),
        ("hang", "-t far --timeout 1s", "hang in it", "it did not end within 1s"),
        (
            "eat-memory",
            "-t far --memory 300 --timeout 2m",
            "crash in it",
            "it took more than 300 MiB of memory",
        ),
    ] {
        configure(&sandbox, faults, &behind(&sandbox, "./adb shell"));
        assert_eq!(verdict(&sandbox, options), (due.to_owned(), detail.to_owned()));
        assert!(leaves_nothing(&sandbox));
    }
}

#[test]
fn a_far_driver_runs_after_steps_here_and_its_crash_is_no_dropped_connection() {
    let sandbox = with_devices(&["phone"]);
    let Some(variables) = unsteady_driver(&sandbox, "segfault") else { return };
    sandbox.use_example("machines.md", "A driver on a phone");
    let variables = variables.map(|(name, it)| format!("env.{name} = {}\n", json!(it))).concat();
    let example = sandbox.text("isoshade.toml").replace("/data/local/tmp", ".");
    sandbox.write("isoshade.toml", format!("{example}manifest = '../icd.json'\n{variables}"));
    symlink(sandbox.path(HOSTILE), sandbox.path("phone/isoshade")).unwrap();
    // The step's path leads nowhere on the device.
    sandbox.write_script("cc", r#"cp "$1" "$2""#);
    let mut command = fuzz(&sandbox, "cmd+vulkan:phone", "--tests 12");
    command.args(["--compiler", "./cc {in} {out}"]);
    command.env("PATH", format!("{}:{}", sandbox.path("").display(), env!("PATH")));
    let (signature, _) = only_report(&sandbox, &mut command);
    assert!(signature.as_str().unwrap().starts_with("crash in vulkan:phone"), "{signature}");
    assert!(!sandbox.path("out-cmd+vulkan:phone/suspects").exists());
}

#[test]
fn a_far_worker_ends_with_a_host_that_is_killed() {
    let sandbox = with_devices(&["phone"]);
    let lock = File::create(sandbox.path("lock")).unwrap();
    let keys = format!("{}env.FAULTY_LOCK = '{{folder}}/lock'", behind(&sandbox, "./adb shell"));
    configure(&sandbox, "hang", &keys);
    let is_held = || lock.try_lock().map(|()| lock.unlock().unwrap()).is_err();
    let mut host = spawn(&mut fuzz(&sandbox, "far", "--timeout 1h"));
    let has_started = comes_true(is_held);
    host.kill().unwrap();
    host.wait().unwrap();
    assert!(has_started && comes_true(|| !is_held()) && leaves_nothing(&sandbox));
}

/// Configures a compiler that copies its input. Before the runs whose numbers match `runs`, it runs
/// `action` and kills its agent.
fn configure_outages(sandbox: &Sandbox, runs: &str, action: &str, keys: &str) {
    let script = format!(
        r#"echo >>../runs
case $(wc -l <../runs) in {runs}) {action}; kill -KILL "$(tail -n 1 connections)"; exec sleep 100; esac
cp "$1" "$2""#
    );
    sandbox.write_script("cc", &script);
    let step = format!("steps.it.command = [{}, '{{in}}', '{{out}}']", json!(sandbox.path("cc")));
    sandbox
        .write("isoshade.toml", format!("{step}\n[targets.far]\npipeline = 'it+interp'\n{keys}"));
}

/// Runs six tests with one job, and plugs the phone in again whenever the campaign says that it waits.
fn fuzz_and_plug_in(sandbox: &Sandbox) -> Value {
    let mut command = fuzz(sandbox, "far", "--tests 6 --jobs 1");
    command.stdout(Stdio::piped()).stderr(File::create(sandbox.path("said")).unwrap());
    let (mut host, mut waits) = (command.spawn().unwrap(), 0);
    assert!(comes_true(|| {
        let said = sandbox.text("said").matches("waiting for `").count();
        if std::mem::replace(&mut waits, said) < said {
            fs::remove_file(sandbox.path("phone/away")).unwrap();
        }
        host.try_wait().unwrap().is_some()
    }));
    let output = host.wait_with_output().unwrap();
    assert!(output.status.success() && leaves_nothing(sandbox), "{}", sandbox.text("said"));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_drop_or_a_reboot_loses_no_test_and_leaves_a_suspect() {
    for (runs, action, verdicts, suspects) in [
        ("3|4|5|8", ":", json!({ "pass": 6 }), 2),
        ("3", "touch away", json!({ "pass": 6 }), 1),
        // A scene that takes the device down again is not tried a third time.
        ("3|4", "touch away", json!({ "pass": 5, "unsupported": 1 }), 1),
    ] {
        let sandbox = with_devices(&["phone"]);
        configure_outages(&sandbox, runs, action, &behind(&sandbox, "./adb shell"));
        let summary = fuzz_and_plug_in(&sandbox);
        let mut counted = summary["verdicts"]["far"].as_object().unwrap().clone();
        counted.retain(|_, count| *count != 0);
        assert_eq!(Value::from(counted), verdicts, "{runs}: {summary}");
        assert_eq!((&summary["findings"], &summary["suspects"]), (&0.into(), &suspects.into()));
        for suspect in sandbox.path("out-far/suspects").read_dir().unwrap() {
            let script = sandbox.text(suspect.unwrap().path().join("test.amber"));
            assert!(script.contains("The connection dropped while far ran this scene"));
        }
    }
}

#[test]
fn a_device_that_stays_away_ends_the_campaign_unless_another_serves() {
    let sandbox = with_devices(&["phone", "tablet"]);
    let keys = behind(&sandbox, "./adb shell") + "timeout = '1m'";
    configure_outages(&sandbox, "3", "touch away", &keys);
    let line = "fuzz {} -t far --tests 6 --transformations 3 --seed 1 --jobs 1 --no-search --timeout 100ms";
    let ran = sandbox.run(line, &[&ours("tests/data/corner.wgsl")]).ends_with(3);
    assert!(ran.stderr.contains("has not come back: adb: device 'phone' not found"), "{ran:?}");

    let sandbox = with_devices(&["phone", "tablet"]);
    let both = "launchers = ['./adb -s phone shell', './adb -s tablet shell']";
    let keys = behind(&sandbox, "").replace("launcher = \"\"", both);
    configure_outages(&sandbox, "3", "touch away", &keys);
    let summary = Ran::of(&mut fuzz(&sandbox, "far", "--tests 6 --jobs 1")).ends_with(0).json();
    assert_eq!((&summary["verdicts"]["far"]["pass"], &summary["suspects"]), (&6.into(), &1.into()));
}

#[test]
fn like_devices_share_the_jobs_and_unlike_ones_are_refused() {
    let sandbox = with_devices(&["phone", "tablet"]);
    let both = "launchers = ['./adb -s phone shell', './adb -s tablet shell']";
    let keys = behind(&sandbox, "").replace("launcher = \"\"", both);
    // No run but the first ends before each device has had one.
    let script = r#"touch used; mkdir ../first || until [ -e ../phone/used -a -e ../tablet/used ]; do sleep 0.1; done
cp "$1" "$2""#;
    sandbox.write_script("cc", script);
    let step = format!(
        "[steps.it]\ncommand = [{}, '{{in}}', '{{out}}']\nversion = 'cat build'",
        json!(sandbox.path("cc"))
    );
    sandbox
        .write("isoshade.toml", format!("{step}\n[targets.far]\npipeline = 'it+interp'\n{keys}"));
    sandbox.write("phone/build", "1.0");
    sandbox.write("tablet/build", "1.0");
    let summary =
        Ran::of(&mut fuzz(&sandbox, "far", "--tests 4 --jobs 2 --timeout 1m")).ends_with(0).json();
    assert_eq!(summary["verdicts"]["far"]["pass"], 4);

    sandbox.write("tablet/build", "1.1");
    assert!(refusal(&sandbox, 3).contains("its devices are not alike: it is `1.0 ("));
}

#[test]
fn a_launcher_that_starts_no_isoshade_of_this_version_says_why() {
    if !has_tools() {
        return;
    }
    let sandbox = with_devices(&["phone"]);
    sandbox
        .write_script("phone/newer", "echo 'This is isoshade, version 9.0.0'; exec cat >/dev/null");
    for (keys, status, why) in [
        (
            "launcher = './adb shell'\nworker = './newer'",
            3,
            "the other side is isoshade 9.0.0, and this is",
        ),
        ("launcher = './adb shell'\nworker = './gone'", 3, "./gone: not found"),
        ("launcher = './adb -s other shell'", 3, "adb: device 'other' not found"),
        ("launcher = 'no-such-launcher'", 3, "cannot run `no-such-launcher`"),
        ("launcher = ''", 2, "the command is empty"),
        ("worker = 'isoshade'", 2, "[targets.far]: `worker` goes only with `launcher`"),
        ("launcher = 'ssh a'\nworker = '~/isoshade'", 2, "no shell expands it"),
    ] {
        configure(&sandbox, "", keys);
        let said = refusal(&sandbox, status);
        assert!(said.contains(why), "{keys}: {said}");
    }

    sandbox.write("greeting", "This is isoshade, version 9.0.0\n");
    let greeting = File::open(sandbox.path("greeting")).unwrap();
    let ran = Ran::of(sandbox.command("agent", &[]).stdin(greeting)).ends_with(3);
    assert!(ran.stderr.contains("the other side is isoshade 9.0.0"), "{ran:?}");
}
