//! GLSL, through glslangValidator.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{Place, Problem};
use crate::scene::Stage;
use crate::spirv::{Binary, Version};
use crate::tool::{self, Program};

/// The extension by which glslang knows each stage.
pub fn extension(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => "vert",
        Stage::Fragment => "frag",
        Stage::Compute => "comp",
    }
}

/// Compiles `source`, looking for what it includes in `folder`.
pub fn compile(
    source: &str,
    stage: Stage,
    version: Version,
    folder: Option<&Path>,
) -> Result<Binary, Problem> {
    let failed =
        |error: std::io::Error| Problem::Environment(format!("cannot run glslang: {error}"));
    let mut command =
        Program::Glslang.command().map_err(|it| Problem::Environment(it.to_string()))?;
    let scratch = tempfile::tempdir().map_err(failed)?;
    let input = format!("shader.{}", extension(stage));
    std::fs::write(scratch.path().join(&input), source).map_err(failed)?;
    command.current_dir(&scratch).args(["--auto-map-locations", "--auto-map-bindings"]);
    command.args(["--target-env", &format!("vulkan1.{}", version.vulkan_minor())]);
    command.args(["--target-env", &format!("spirv{version}"), "-o", "shader.spv", &input]);
    if let Some(folder) = folder {
        let mut option = OsString::from("-I");
        option.push(std::path::absolute(folder.join(".")).map_err(failed)?);
        command.arg(option);
    }
    let finished = tool::run(command).map_err(failed)?;
    match std::fs::read(scratch.path().join("shader.spv")) {
        Ok(bytes) if finished.status.success() => Ok(Binary::from_bytes(&bytes)?),
        _ => Err(first_error(&finished.log)),
    }
}

fn first_error(log: &str) -> Problem {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^ERROR: (?:shader\.\w+:(\d+): )?(.*)").expect("the pattern is fixed")
    });
    let found = ERROR.captures(log);
    let line = found.as_ref().and_then(|found| found.get(1)?.as_str().parse().ok());
    let cause = found.as_ref().map_or(log, |found| &found[2]).trim();
    let place = line.map_or(Place::Whole, |line| Place::Line(line, None));
    Problem::Invalid { place, cause: format!("glslang: {cause}") }
}
