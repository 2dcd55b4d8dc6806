//! From a fuzzer's bytes to a synthesised program, and what naga is held to on that.

use isoshade_choices::Choices;
use isoshade_mutate::Mutator;
use isoshade_mutate::generate::Settings;
use isoshade_mutate::program::{Reference, synthesise};
use isoshade_scene::{Language, Scene, ShaderId};
use isoshade_source::Feature;
use isoshade_targets::compiler::naga;

use super::check::survives;
use super::{Harness, failure};
use crate::investigate::Known;

/// What the built-in naga refuses in the plainest shader.
const LACKING: [Feature; 3] =
    [Feature::Subgroups, Feature::SwizzleAssignment, Feature::StandardUniformLayout];

/// The bound of a variant. A program gets a twelfth of it.
const TRANSFORMATIONS: usize = 36;

/// The scene of the program that `bytes` spell out.
pub fn scene(bytes: &[u8]) -> Scene {
    let (lacks, choices) = (LACKING.into(), &mut Choices::in_strands(bytes));
    let scene = synthesise(&Default::default(), &lacks, choices).scene;
    // The strands that the program has left over transform it.
    choices.next_strand();
    let reference = (!choices.is_exhausted()).then(|| Reference::new(&scene[ShaderId(0)]).ok());
    let Some(reference) = reference.flatten() else { return scene };
    let settings = Settings { transformations: TRANSFORMATIONS, lacks, ..Settings::default() };
    scene.with_shader(ShaderId(0), reference.make(&settings, choices).0)
}

/// The last bytes choose naga's options too.
pub fn choices_of_options(bytes: &[u8]) -> Choices<'_> {
    Choices::from_bytes(&bytes[bytes.len().saturating_sub(3)..])
}

/// Whether naga has taken the program of `bytes`; or what the user is told of its panic.
#[inline] // So that the generic parts of naga are instrumented: see `naga::read`.
pub fn through_naga(bytes: &[u8], known: &Known) -> Result<bool, String> {
    let (scene, harness) = (scene(bytes), Harness::NagaWgsl);
    let (shader, text) = (&scene[ShaderId(0)], scene[ShaderId(0)].source.as_ref());
    let source = text.map(|it| it.as_str()).unwrap_or_default();
    let checks = naga::Checks::draw(&mut choices_of_options(bytes), |_| true);
    let compile = || {
        let Some(Ok(read)) = survives(harness, known, || naga::read_wgsl(&source))? else {
            return Ok(false);
        };
        for language in std::iter::once(Language::Spv).chain(Language::TEXTS) {
            survives(harness, known, || naga::write(&read, shader, text, language, &checks))?;
        }
        Ok(true)
    };
    compile().map_err(|super::check::Failure { signature, detail }| {
        format!("{signature}\n{detail}\n\n{source}\n{}", failure::advice(harness, &signature))
    })
}
