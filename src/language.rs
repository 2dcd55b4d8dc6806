//! The forms in which an input can reach a target.

use isoshade_scene::load::{LoadError, Loaded, Problem};
use isoshade_scene::{Language, Shader, wgsl};
use isoshade_tools::Limits;

/// The languages in which shaders are made, transformed and reduced.
pub const LANGUAGES: [Language; 2] = [Language::Spv, Language::Wgsl];

/// `loaded` in one of [`LANGUAGES`]. What is not written in WGSL is translated by naga, and then means what
/// that text means.
pub fn in_language(mut loaded: Loaded, language: Language) -> Result<Loaded, LoadError> {
    if language == Language::Spv {
        return match loaded.input.shaders_mut().iter().any(|it| it.error().is_some()) {
            true => Err(lacking(loaded, "SPIR-V for WGSL that is not valid")),
            false => Ok(loaded.without_sources()),
        };
    }
    for shader in
        loaded.input.shaders_mut().iter_mut().filter(|it| !it.is_partner && it.source.is_none())
    {
        match translated(shader) {
            Some(new) => *shader = new,
            None => return Err(lacking(loaded, "a translation to WGSL, which naga does not give")),
        }
    }
    Ok(loaded)
}

fn translated(shader: &Shader) -> Option<Shader> {
    let text = isoshade_targets::translation(shader, Limits::installed().unwrap_or_default());
    let text = text.filter(|it| it.language == Language::Wgsl)?;
    let renamed = Shader { entry: text.entry.clone(), ..shader.clone() };
    wgsl::on_large_stack(|| renamed.with_text(&text.as_str()).ok()).ok()?
}

fn lacking(loaded: Loaded, what: &str) -> LoadError {
    LoadError { file: loaded.name, problem: Problem::Unsupported(what.to_owned()) }
}
