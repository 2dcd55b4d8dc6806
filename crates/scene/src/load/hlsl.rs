//! HLSL for which no front end is configured, through DXC or else Slang.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use isoshade_tools::{Program, pattern};
use regex::Regex;

use super::compilation::{Compilation, Compiled, Compiler, OUTPUT};
use super::front_end::Options;
use super::{Place, Problem};
use crate::Stage;

const INPUT: &str = "input.hlsl";

/// The stage and the name of the entry point: the function with `numthreads`, or else `main`.
fn entry_point(source: &str) -> (Stage, &str) {
    static MARKS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"\[\s*numthreads[^\]]*\][^(;]*?(\w+)\s*\(", r"(?i):\s*SV_(?:Target|Depth)"].map(pattern)
    });
    match MARKS[0].captures(source).and_then(|it| it.get(1)) {
        Some(name) => (Stage::Compute, name.as_str()),
        None if MARKS[1].is_match(source) => (Stage::Fragment, "main"),
        None => (Stage::Vertex, "main"),
    }
}

/// Compiles `source`, whose includes are looked for in `folder` too.
pub fn compile(
    source: &str,
    folder: Option<&Path>,
    mut options: Options,
) -> Result<Compiled, Problem> {
    let program = if Program::Dxc.command().is_ok() { Program::Dxc } else { Program::Slang };
    let lacking = |missing| {
        Problem::invalid(format!(
            "HLSL needs an entry under [[front_ends]] in isoshade.toml, DXC or Slang: {missing}"
        ))
    };
    let mut command: Command = program.command().map_err(lacking)?;
    let ((stage, entry), mut alone) = (entry_point(source), program.as_typed());
    let profile = ["vs_6_2", "ps_6_2", "cs_6_2"][stage as usize];
    match program {
        Program::Dxc => {
            alone.args(["-spirv", "-fspv-target-env=vulkan1.1", "-T", profile, "-E", entry, "-Fo"])
        }
        _ => alone.args([
            "-target",
            "spirv",
            "-O0",
            "-profile",
            &format!("{profile}+spirv_1_3"),
            "-entry",
            entry,
            "-o",
        ]),
    };
    folder
        .and_then(|it| std::path::absolute(it.join(".")).ok())
        .into_iter()
        .for_each(|it| options.include(&it));
    alone.args([OUTPUT, INPUT]).args(&options.arguments);
    let compilation = Compilation {
        compiler: Compiler::Known(program),
        command: isoshade_tools::quote(&alone),
        input: (INPUT.to_owned(), source.to_owned()),
    };
    let command = |scratch: &Path| {
        std::fs::write(scratch.join(INPUT), source)?;
        command.current_dir(scratch).args(alone.get_args());
        Ok(command)
    };
    compilation.module(command, options.limits(), |log| first_error(program, log))
}

/// DXC has an error on one line with its place. Slang has the place on the next, and says more under the text.
fn first_error(program: Program, log: &str) -> Problem {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?m)^error.*\n *--> input\.hlsl:(\d+):\d+(?:\n.*)+?\^ (.+)|^input\.hlsl:(\d+):\d+: error: (.+)",
        )
    });
    let found = ERROR.captures(log).map(|it| it.extract::<2>().1);
    let line = found.and_then(|[line, _]| line.parse().ok());
    let cause = found
        .map_or_else(|| isoshade_tools::gist(log).unwrap_or_default(), |[_, it]| it.to_owned());
    let place = line.map_or(Place::Whole, |line| Place::Line(line, None));
    Problem::Invalid { place, cause: format!("{}: {cause}", program.name()) }
}
