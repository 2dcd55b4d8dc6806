//! GLSL, through glslangValidator.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::compatibility::without_fixed_functions;
use super::compilation::{Compilation, Compiled, Compiler, OUTPUT};
use super::front_end::Options;
use super::{Place, Problem};
use crate::Stage;
use isoshade_spirv::Version;
use isoshade_spirv::text::TextError;
use isoshade_tools::Program;

/// Compiles GLSL for Vulkan.
pub fn compile(source: &str, stage: Stage, version: Version) -> Result<Compiled, Problem> {
    run(source, stage, version, &Options::default())
}

/// Compiles GLSL that was written for Vulkan, or else for OpenGL.
pub(super) fn compile_any(
    source: &str,
    stage: Stage,
    folder: Option<&Path>,
    mut options: Options,
) -> Result<Compiled, Problem> {
    if let Some(folder) = folder.and_then(|it| std::path::absolute(it.join(".")).ok()) {
        options.include(&folder);
    }
    let mut version = if stage.is_recent() { Version::V1_5 } else { Version::V1_3 };
    let is_refused = |result: &Result<_, _>, why| matches!(result, Err(Problem::Invalid { cause, .. }) if cause.starts_with(REFUSAL) && cause.contains(why));
    let mut result = run(source, stage, version, &options);
    if is_refused(&result, "SPIR-V version") {
        version = Version::V1_6;
        result = run(source, stage, version, &options);
    }
    if is_refused(&result, "") {
        // The relaxed rules gather loose uniforms into a block.
        options.arguments.push("-R".into());
        let modern = modernised(source, stage);
        result = run(&modern, stage, version, &options);
        let plain = Some(without_fixed_functions(&modern, stage)).filter(|it| *it != modern);
        // glslang takes rectangles, which Vulkan lacks.
        if let Some(plain) = plain.filter(|_| is_refused(&result, "") || source.contains("2DRect"))
        {
            result = run(&plain, stage, version, &options);
        }
    }
    result
}

fn run(
    source: &str,
    stage: Stage,
    version: Version,
    options: &Options,
) -> Result<Compiled, Problem> {
    // glslang would stop reading there, and say nothing.
    if let Some(at) = source.find('\0') {
        return Err(TextError::at(source, at, "this is a NUL character".to_owned()).into());
    }
    let mut command =
        Program::Glslang.command().map_err(|it| Problem::Environment(it.to_string()))?;
    let input = format!("input.{}", stage.extension());
    let mut alone = Program::Glslang.as_typed();
    alone.args(["--auto-map-locations", "--auto-map-bindings"]);
    alone.args(["--target-env", &format!("vulkan1.{}", version.vulkan_minor())]);
    alone.args(["--target-env", &format!("spirv{version}"), "-o", OUTPUT, &input]);
    alone.args(&options.arguments);
    let compilation = Compilation {
        compiler: Compiler::Known(Program::Glslang),
        command: isoshade_tools::quote(&alone),
        input: (input.clone(), source.to_owned()),
    };
    let command = |scratch: &Path| {
        std::fs::write(scratch.join(&input), source)?;
        command.current_dir(scratch).args(alone.get_args());
        Ok(command)
    };
    compilation.module(command, options.limits(), first_error)
}

/// How the cause starts when glslang finds fault with the source.
const REFUSAL: &str = "glslang: ";

fn first_error(log: &str) -> Problem {
    static ERROR: LazyLock<Regex> =
        LazyLock::new(|| isoshade_tools::pattern(r"(?m)^ERROR: (?:input\.\w+:(\d+): )?(.*)"));
    let found = ERROR.captures(log);
    let line = found.as_ref().and_then(|found| found.get(1)?.as_str().parse().ok());
    let cause = found.as_ref().map_or(log, |found| &found[2]).trim();
    let place = line.map_or(Place::Whole, |line| Place::Line(line, None));
    Problem::Invalid { place, cause: format!("{REFUSAL}{cause}") }
}

/// `source` in a version that glslang compiles for Vulkan, with `#include` allowed. Lines keep
/// their numbers.
pub(super) fn modernised(source: &str, stage: Stage) -> String {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"(?m)^[ \t]*#[ \t]*version[ \t]+(\d+).*\n?",
            r"\b(?:attribute|varying|sample|texture(?:(?:[23]D|Cube)((?:Proj)?(?:Lod)?))?|gl_FragColor)\b",
            r"(?m)^[ \t]*out\b[^(),]*;|\bgl_FragData\b",
        ]
        .map(isoshade_tools::pattern)
    });
    let [version_line, old_word, own_output] = &*PATTERNS;
    let found = version_line.captures(source);
    let unstated = if source.contains("precision ") { 100 } else { 110 };
    let version = found.as_ref().and_then(|it| it[1].parse().ok()).unwrap_or(unstated);
    let (start, end) = found.map_or((0, 0), |it| (it.get_match().start(), it.get_match().end()));
    let mut head = match version {
        100 | 300 => "#version 310 es",
        ..140 => "#version 450",
        _ => source[start..end].trim_end(),
    }
    .to_owned();
    head += "\n#extension GL_GOOGLE_include_directive : enable\n";
    let body = old_word.replace_all(&source[end..], |word: &Captures| match &word[0] {
        same if version >= 140 || version == 130 && same == "texture" => same.to_owned(),
        "varying" if stage == Stage::Vertex => "out".to_owned(),
        "attribute" | "varying" => "in".to_owned(),
        "gl_FragColor" => "frag_color_".to_owned(),
        // These were not yet taken.
        name @ ("sample" | "texture") => format!("{name}_"),
        _ => format!("texture{}", word.get(1).map_or("", |suffix| suffix.as_str())),
    });
    if body.contains("frag_color_") {
        // The preprocessor may choose between it and an output of the shader's own.
        head += if own_output.is_match(&body) { "" } else { "layout(location = 0) " };
        head += "out mediump vec4 frag_color_;\n";
    }
    // Before version 330, `#line` numbers its own line.
    let next_line =
        source[..end].matches('\n').count() + usize::from(!(140..300).contains(&version));
    format!("{head}#line {next_line}\n{body}")
}
