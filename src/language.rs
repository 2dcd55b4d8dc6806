//! The forms in which an input can reach a target.

use isoshade_scene::load::{LoadError, Loaded, Problem};
use isoshade_scene::{Language, Scene, Shader, wgsl};
use isoshade_targets::Target;
use isoshade_tools::Limits;

/// The languages in which shaders are made, transformed and reduced.
pub const LANGUAGES: [Language; 4] =
    [Language::Spv, Language::Wgsl, Language::Glsl, Language::Hlsl];

/// The languages that `target` gets unless the user names some. A program is printed only for a part that
/// reads nothing else.
pub fn usual_for(target: &Target) -> Vec<Language> {
    let (printed, own): (Vec<_>, Vec<_>) = LANGUAGES
        .into_iter()
        .filter(|&it| target.reads(it))
        .partition(|it| Language::PRINTED.contains(it));
    if own.is_empty() { printed } else { own }
}

/// Has the WGSL of `scene` printed, if that is how `target` usually gets a program.
pub fn print_for(target: &Target, scene: &mut Scene) {
    if let (Language::Wgsl, [language]) = (scene.language(), &usual_for(target)[..]) {
        scene.print_as(*language);
    }
}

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
    if language != Language::Wgsl
        && loaded.input.shaders_mut().iter().any(|it| it.error().is_some())
    {
        return Err(lacking(loaded, &format!("{language} for WGSL that is not valid")));
    }
    let own = loaded.input.shaders_mut().iter_mut().filter(|it| !it.is_partner);
    own.filter_map(|it| it.source.as_mut()).for_each(|it| it.print_as(language));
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
