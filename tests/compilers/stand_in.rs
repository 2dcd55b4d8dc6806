//! Stand-ins for the programs whose makers' builds are not packaged: `dxc`, and a `tint` with its writers of
//! HLSL and MSL. Each is this program under that name. It refuses an option that the real one does not
//! document, and leaves the work to the tools that scripts/setup has installed.
//!
//! `STAND_IN_TEXT` names a file that `tint` writes in place of its own text.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, exit};
use std::{env, fs};

/// The value of each option, and the input under the empty name.
fn options(valued: &[&str], flags: &[&str]) -> BTreeMap<String, String> {
    let (mut all, mut words) = (BTreeMap::new(), env::args().skip(1));
    while let Some(word) = words.next() {
        match &*word {
            name if valued.contains(&name) => all.insert(word, words.next().unwrap()),
            name if flags.contains(&name) => all.insert(word, String::new()),
            name if name.starts_with('-') => panic!("unknown option {name}"),
            _ => all.insert(String::new(), word),
        };
    }
    all
}

fn run(program: &str, arguments: &[&str]) {
    let kit = concat!(env!("CARGO_MANIFEST_DIR"), "/.drivers");
    let done = Command::new(Path::new(kit).join(program)).args(arguments).output().unwrap();
    if !done.status.success() {
        // Both real programs give an error its place.
        let log = String::from_utf8_lossy(&done.stderr);
        eprintln!("{}", log.replace("error[", "input.hlsl:1:1: error: ["));
        exit(1);
    }
}

fn dxc() {
    let flags = [
        "--version",
        "-spirv",
        "-fspv-target-env=vulkan1.1",
        "-fvk-use-dx-layout",
        "-fvk-use-dx-position-w",
        "-O0",
        "-enable-16bit-types",
    ];
    let given = options(&["-T", "-E", "-HV", "-Fo"], &flags);
    if given.contains_key("--version") {
        return println!("libdxcompiler.so: 1.8 (stand-in)");
    }
    assert!(given.contains_key("-spirv"), "without -spirv it writes DXIL");
    let profile = format!("{}+spirv_1_3", given["-T"]);
    let mut arguments = vec![
        &*given[""],
        "-entry",
        &given["-E"],
        "-profile",
        &profile,
        "-o",
        &given["-Fo"],
        "-target",
        "spirv",
        "-O0",
    ];
    arguments.extend(given.keys().map(String::as_str).filter(|it| it.starts_with("-fvk")));
    run("slang/bin/slangc", &arguments);
}

fn tint() {
    let valued =
        ["--format", "--entry-point", "-o", "--overrides", "--allow-non-uniform-derivatives"];
    let given = options(&valued, &["--help", "--version"]);
    if !given.contains_key("") {
        return println!("a stand-in for Tint\n--format <none|hlsl|msl>");
    }
    let (output, module) = (&given["-o"], format!("{}.spv", given["-o"]));
    if let Ok(file) = env::var("STAND_IN_TEXT") {
        fs::copy(file, output).unwrap();
    } else {
        let own = ["--entry-point", "--overrides", "--allow-non-uniform-derivatives"];
        let kept = given.iter().filter(|it| own.contains(&&**it.0)).flat_map(|it| [&**it.0, it.1]);
        run("tint/bin/tint", &Vec::from_iter(kept.chain([&*given[""], "-o", &module])));
        let writer = match &*given["--format"] {
            "hlsl" => &["--hlsl", "--shader-model", "60", "--hlsl-enable-compat"][..],
            _ => &["--msl", "--msl-version", "30000"],
        };
        run("spirv-cross/bin/spirv-cross", &[writer, &[&module, "--output", output]].concat());
        fs::write(output, with_names(&fs::read_to_string(output).unwrap())).unwrap();
    }
}

/// `msl` with each buffer named as in the WGSL, of which Tint's SPIR-V keeps only the name of a block.
fn with_names(msl: &str) -> String {
    let is_between = |it: char| !it.is_alphanumeric() && it != '_';
    let kernel = msl.lines().find(|it| it.starts_with("kernel ")).unwrap_or_default();
    let words = Vec::from_iter(kernel.split(is_between).filter(|it| !it.is_empty()));
    let names = BTreeMap::from_iter(
        words.windows(2).filter_map(|it| Some((it[1], it[0].split_once("_block")?.0))),
    );
    let renamed = msl.split_inclusive(is_between).map(|piece| {
        let word = piece.trim_end_matches(is_between);
        names.get(word).map_or(piece.to_owned(), |name| format!("{name}_0{}", &piece[word.len()..]))
    });
    renamed.collect()
}

fn main() {
    if env::args().next().unwrap().contains("dxc") { dxc() } else { tint() }
}
