//! What the unit tests of every crate share.

use std::io::Write;
use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};

/// Says that a test is skipped for want of `what`. In CI that is a failure.
pub fn skip_without(what: &str) {
    assert!(std::env::var_os("CI").is_none(), "{what} is missing; scripts/test installs it");
    eprintln!("skipped: {what} is missing; scripts/test installs it");
}

/// A program on `PATH`; without it, the test is skipped.
pub fn program(name: &str) -> Option<PathBuf> {
    which::which(name).inspect_err(|_| skip_without(name)).ok()
}

/// A path in the folder of other people's test files, which lies beside the checkout if anywhere.
pub fn shared(path: &str) -> Option<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    if !root.exists() {
        // The test harness hides what `eprintln!` prints in a test that passes.
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        _ = writeln!(std::io::stderr(), "skipped in {test}: {} is absent", root.display());
        return None;
    }
    assert!(root.join(path).exists(), "{} has no {path}", root.display());
    Some(root.join(path))
}

/// The files of a shared folder that have `extension`, sorted.
pub fn shared_files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = shared(folder).into_iter().flat_map(|folder| folder.read_dir().unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths
}

/// The text of one shared file, for a test that has found the folder.
pub fn shared_text(path: &str) -> String {
    std::fs::read_to_string(shared(path).expect("the shared folder is needed")).unwrap()
}

/// How many rounds a test makes: `soaking` if `ISOSHADE_SOAK` is set, or else `usual`.
pub fn rounds<T>(usual: T, soaking: T) -> T {
    if std::env::var_os("ISOSHADE_SOAK").is_some() { soaking } else { usual }
}

/// The settings of a property test that tries the same `cases` on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
