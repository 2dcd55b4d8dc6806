//! Each guide of the manual, as one shell script. Stand-ins take the place of what the reader brings: their
//! builds, their board, and the hours.
#![cfg(target_os = "linux")]

use std::os::unix::fs::symlink;
use std::process::Command;

use regex::Regex;

use crate::hardware::unsteady_driver;
use crate::harness::{Ran, Sandbox, has_tools, is_available, ours};

/// isoshade with a few tests in place of a duration. It notes each subcommand with its exit status, and takes
/// findings for no reason to stop.
const SHORTENED: &str = r#"skip= command=$1
for word; do
  shift
  if [ "$word" = --duration ]; then
    set -- "$@" --seed 1 --tests 8 $SHORTLY
    skip=1
  elif [ -n "$skip" ]; then skip=
  else set -- "$@" "$word"; fi
done
case "$*" in *'--tests 0'*) set -- "$@" $SHORTLY ;; esac
"$PROGRAM" "$@"
status=$?
echo "$command $status" >>statuses
[ $status -le 1 ]"#;

/// A sandbox with isoshade's sources, and with a folder in which `scripts/setup` finds its work done.
fn reader() -> Sandbox {
    let sandbox = Sandbox::new();
    symlink(ours(""), sandbox.path("isoshade")).unwrap();
    symlink(ours(".drivers"), sandbox.path("drivers")).unwrap();
    sandbox.write("bin/.keep", "");
    sandbox.write_script("bin/isoshade", SHORTENED);
    // The test of the package builds isoshade, and `scripts/machines` builds it for aarch64.
    for builder in ["bin/cargo", "bin/rustup"] {
        sandbox.write_script(builder, "");
    }
    sandbox
}

/// Runs the guide's `sh` blocks, and writes each other block that names its file. Campaigns get `options` too.
/// Gives each subcommand of isoshade's with its exit status.
fn follow(sandbox: &Sandbox, guide: &str, options: &str) -> String {
    let page = std::fs::read_to_string(ours("docs/guides").join(guide)).unwrap();
    let blocks = Regex::new(r"(?ms)^```(?:sh\n(.*?)|\w+(?:\n#|\n//)? (\S+)\n(.*?))^```").unwrap();
    let script = String::from_iter(blocks.captures_iter(&page).map(|block| match block.get(1) {
        Some(commands) => commands.as_str().to_owned(),
        None => {
            let (file, text) = (&block[2], &block[3]);
            format!("mkdir -p $(dirname {file})\ncat >>{file} <<'END'\n{text}END\n")
        }
    }));
    assert_eq!(blocks.find_iter(&page).count() * 2, page.matches("```").count());
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("bash");
    shell.args(["-ec", &script]).current_dir(sandbox.path(""));
    shell.envs([
        ("PATH", &*path),
        ("PROGRAM", env!("CARGO_BIN_EXE_isoshade")),
        ("SHORTLY", options),
    ]);
    Ran::of(&mut shell).ends_with(0);
    Vec::from_iter(sandbox.text("statuses").lines()).join(", ")
}

/// Writes a `naga` that lowers WGSL with isoshade's reader, after it has run `fault`.
fn put_naga(sandbox: &Sandbox, checkout: &str, fault: &str) {
    sandbox.write(&format!("{checkout}/target/debug/.keep"), "");
    let script = format!(
        r#"case $1 in --version | --help) exec echo 0.0.1-test ;; esac
        for word; do input=$output output=$word; done
        case $output in *.wgsl) input=$output output=$output.spv ;; esac
        {fault}
        exec "$PROGRAM" convert "$input" -o "$output""#
    );
    sandbox.write_script(&format!("{checkout}/target/debug/naga"), &script);
}

#[test]
fn a_maintainer_of_naga_or_tint_gets_a_report_and_a_gate() {
    if !has_tools() || !is_available("tint") {
        return;
    }
    let sandbox = reader();
    let panic = r#"grep -q 'if ' "$input" && { echo "thread 'main' panicked at src/back/block.rs:1:1:
no branch here" >&2; exit 101; }"#;
    put_naga(&sandbox, "wgpu", panic);
    put_naga(&sandbox, "trunk", "");
    for checkout in ["dawn", "dawn-trunk"] {
        sandbox.write(&format!("{checkout}/out/Debug/.keep"), "");
        let script = format!("exec {:?} \"$@\"", ours(".drivers/tint/bin/tint"));
        sandbox.write_script(&format!("{checkout}/out/Debug/tint"), &script);
    }
    let statuses = follow(&sandbox, "webgpu.md", "--no-others --only wrap-in-if");
    assert_eq!(statuses, "targets 0, fuzz 1, fuzz 1, triage 0, verify 0, fuzz 0, fuzz 0");
    assert!(sandbox.text("isoshade.toml").contains("no branch here"));
}

#[test]
fn a_driver_engineer_gets_a_report_here_and_from_a_board() {
    let sandbox = reader();
    let Some(variables) = unsteady_driver(&sandbox, "refuse") else { return };
    let exports = variables.map(|(name, value)| format!("export {name}='{value}'\n")).concat();
    sandbox.write_script("bin/isoshade", &(exports + SHORTENED));
    for machine in [".", "board"] {
        sandbox.write(&format!("{machine}/build/icd.json"), sandbox.read("icd.json"));
    }
    sandbox.write("cross/aarch64-unknown-linux-gnu/release/.keep", "");
    let built = sandbox.path("cross/aarch64-unknown-linux-gnu/release/isoshade");
    symlink(env!("CARGO_BIN_EXE_isoshade"), built).unwrap();
    sandbox.write_script("bin/scp", r#"cp -P "$1" "${2%:}""#);
    sandbox.write_script("bin/ssh", r#"cd "$1" && shift && exec sh -c "exec $*""#);

    let options = "--language spv --no-others --only access-chain --transformations 8";
    let statuses = follow(&sandbox, "drivers.md", options);
    assert_eq!(statuses, "run 0, fuzz 1, triage 0, verify 0, fuzz 1");
    for campaign in ["night", "board-night"] {
        let mut reports = sandbox.path(campaign).join("reports").read_dir().unwrap();
        let module = sandbox.text(reports.next().unwrap().unwrap().path().join("minimal.spvasm"));
        assert!(module.contains("OpInBoundsAccessChain"), "{module}");
    }
}

#[test]
fn an_engines_author_gets_a_report_on_their_shader() {
    if !has_tools() {
        return;
    }
    let sandbox = reader();
    let statuses = follow(&sandbox, "engines.md", "--no-others");
    assert_eq!(statuses, "check 0, run 1, fuzz 1, reduce 0, triage 0, run 0");
    let report = sandbox.report("report");
    assert_eq!([&report["verdict"], &report["blame"]], ["mismatch", "naga"]);
    // Any operator would do in the place of the division.
    assert!(report["signature"].as_str().unwrap().contains("on `break if` with"), "{report}");
}
