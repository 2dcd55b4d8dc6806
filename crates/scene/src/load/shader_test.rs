//! The `.shader_test` files of piglit and shader-db. Only their GLSL is read.

use std::path::Path;
use std::sync::LazyLock;

use isoshade_tools::pattern;
use regex::Regex;

use super::compilation::Compiled;
use super::front_end::Options;
use super::{Problem, glsl};
use crate::Stage;

/// What glslang makes of each section that is a shader.
pub fn compile(
    text: &str,
    folder: Option<&Path>,
    options: &Options,
) -> Result<Vec<Compiled>, Problem> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"(?m)^\[([^\]\n]*)\].*\n?",
            r"(?m)^GLSL( ES)? *>= *(\d)\.(\d\d)",
            r"(?m)^[ \t]*#[ \t]*version",
        ]
        .map(pattern)
    });
    let [heading, required, version] = &*PATTERNS;
    // piglit gives a shader that states no version the one that the file requires.
    let usual = required.captures(text).map(|it| {
        let profile = if it.get(1).is_some() && &it[2] != "1" { " es" } else { "" };
        format!("#version {}{}{profile}\n", &it[2], &it[3])
    });
    let (mut all, mut headings) = (Vec::new(), heading.captures_iter(text).peekable());
    while let Some(found) = headings.next() {
        let name = found[1].strip_suffix(" shader").unwrap_or_default().replace(' ', "_");
        let Some(&(_, stage)) = Stage::NAMED.iter().find(|it| it.0 == name) else { continue };
        let start = found.get_match().end();
        let body = &text[start..headings.peek().map_or(text.len(), |it| it.get_match().start())];
        let added = usual.as_deref().filter(|_| !version.is_match(body)).unwrap_or_default();
        let before = text[..start].lines().count() - added.lines().count();
        let made = glsl::compile_any(&format!("{added}{body}"), stage, folder, options.clone());
        all.push(made.map_err(|problem| problem.after_lines(before))?);
    }
    if all.is_empty() {
        Err(Problem::Unsupported("a .shader_test with no section of GLSL".to_owned()))
    } else {
        Ok(all)
    }
}
