//! Lists the witnesses of `reports/`, which the binary holds.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=reports");
    let reports = Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("reports");
    let mut rows = Vec::new();
    for entry in fs::read_dir(reports)? {
        let (folder, id) = entry.map(|it| (it.path(), it.file_name()))?;
        let others = fs::read_dir(folder.join("also")).into_iter().flatten().flatten();
        for folder in others.map(|it| it.path()).chain([folder]) {
            let [json, script] = ["report.json", "test.amber"].map(|name| folder.join(name));
            if json.is_file() && script.is_file() {
                rows.push(format!("({id:?}, include_str!({json:?}), include_str!({script:?})),\n"));
            }
        }
    }
    rows.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(out.join("described.rs"), format!("[\n{}]\n", rows.concat()))
}
