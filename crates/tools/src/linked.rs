//! The shared libraries behind a program, so that a rebuilt one is noticed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The libraries that `program` is linked to under `environment`, where `ldd` tells.
pub fn needed_by(program: &Path, environment: &BTreeMap<String, String>) -> Vec<PathBuf> {
    let mut ldd = Command::new("ldd");
    ldd.arg(program).envs(environment);
    let listing = crate::ask(ldd).map(|it| it.log).unwrap_or_default();
    libraries(listing.lines().filter_map(|it| Some(it.split_once(" => ")?.1.rsplit_once(" (")?.0)))
}

/// The libraries that a running process has loaded, where `/proc` tells.
pub fn loaded_by(process: u32) -> Vec<PathBuf> {
    let maps = std::fs::read_to_string(format!("/proc/{process}/maps")).unwrap_or_default();
    let files = maps.lines().filter_map(|line| Some(&line[line.find('/')?..]));
    libraries(files.filter(|path| path.contains(".so") || path.ends_with(".node")))
}

/// `paths`, each once, without the runtime of C and C++, which differs between the nodes of a cluster.
fn libraries<'p>(paths: impl Iterator<Item = &'p str>) -> Vec<PathBuf> {
    let runtime = [
        "ld-",
        "ld.",
        "libc.",
        "libm.",
        "libdl.",
        "librt.",
        "libpthread.",
        "libgcc_s.",
        "libstdc++.",
    ];
    let is_runtime = |path: &&str| {
        let name = path.rsplit('/').next().unwrap_or_default();
        runtime.iter().any(|start| name.starts_with(start))
    };
    let paths =
        paths.filter(|path| !is_runtime(path)).filter_map(|it| std::fs::canonicalize(it).ok());
    BTreeSet::from_iter(paths).into_iter().collect()
}
