//! What the unit tests of every crate share.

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
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path);
    if !path.exists() {
        eprintln!("skipped: {} is absent", path.display());
    }
    path.exists().then_some(path)
}

/// The files of a shared folder that have `extension`, sorted.
pub fn shared_files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = shared(folder).into_iter().flat_map(|folder| folder.read_dir().unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths
}

/// The same for a test that has nothing else to work on, and is ignored unless it is asked for.
pub fn required_files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = shared_files(folder, extension);
    assert!(!paths.is_empty(), "the shared folder has no {folder}/*.{extension}");
    paths
}

/// The text of one shared file, for such a test.
pub fn required_text(path: &str) -> String {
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
