//! The targets, run by libFuzzer on files. They are not instrumented here.

use std::path::Path;
use std::process::Command;

/// Makes the input with a number.
type Input = fn(u8) -> Vec<u8>;

/// Between them, these inputs use every reference.
fn spelling(first: u8) -> Vec<u8> {
    let rest = (1..120u8).map(|at| at.wrapping_mul(at ^ first).wrapping_add(first));
    std::iter::once(first).chain(rest).collect()
}

/// A new program with one change.
fn program(seed: u8) -> Vec<u8> {
    let mut data = vec![0; 20_000];
    let change = |size, seed| isoshade::libfuzzer::mutate_wgsl(&mut data, size, 20_000, seed);
    let size = [seed.into(), u32::from(seed) << 8].into_iter().fold(0, change);
    data[..size].to_vec()
}

/// Runs a target in `folder`. Gives its log, as an error if it fails.
fn run(target: &str, input: Input, folder: &Path) -> Result<String, String> {
    let inputs = tempfile::tempdir().unwrap();
    let mut command = Command::new(target);
    for number in 0..48 {
        let path = inputs.path().join(number.to_string());
        std::fs::write(&path, input(number)).unwrap();
        command.arg(path);
    }
    let output = command.current_dir(folder).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    if output.status.success() { Ok(log) } else { Err(log) }
}

#[test]
fn the_transformations_and_the_example_pass() {
    for target in [env!("CARGO_BIN_EXE_transformations"), env!("CARGO_BIN_EXE_own_pass")] {
        let log = run(target, spelling, tempfile::tempdir().unwrap().path()).unwrap();
        assert_eq!(log.matches("Executed ").count(), 48, "{target}: {log}");
    }
}

#[test]
fn the_naga_targets_pass_once_each_bug_that_they_meet_is_known() {
    let folder = tempfile::tempdir().unwrap();
    let mut config = include_str!("../isoshade.toml").to_owned();
    for (target, input) in [
        (env!("CARGO_BIN_EXE_naga_crashes"), spelling as Input),
        (env!("CARGO_BIN_EXE_naga_round_trip"), spelling),
        (env!("CARGO_BIN_EXE_naga_wgsl"), program),
    ] {
        loop {
            std::fs::write(folder.path().join("isoshade.toml"), &config).unwrap();
            let Err(log) = run(target, input, folder.path()) else { break };
            let entry = log.lines().find(|it| it.starts_with("signature = ")).expect(&log);
            assert!(entry.contains(" in naga: ") && !config.contains(entry), "{log}");
            config += &format!("[[known]]\n{entry}\n");
        }
    }
}

#[test]
fn the_reader_of_wgsl_passes_on_the_corpus() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus");
    let files = Vec::from_iter(
        corpus.read_dir().unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_file()),
    );
    let output = Command::new(env!("CARGO_BIN_EXE_wgsl")).args(&files).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && log.matches("Executed ").count() == files.len(), "{log}");
}

#[test]
fn a_broken_configuration_is_named() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("isoshade.toml"), "knwon = []").unwrap();
    let log = run(env!("CARGO_BIN_EXE_own_pass"), spelling, folder.path()).unwrap_err();
    assert!(log.contains("the nearest is `known`"), "{log}");
}
