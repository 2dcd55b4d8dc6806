//! A fuzzer's inputs that are WGSL, and what naga is held to on them.

use std::hash::BuildHasher;

use isoshade_choices::Choices;
use isoshade_mutate::program::changed;
use isoshade_scene::{Language, Shader, wgsl};
use isoshade_source::Feature;
use isoshade_targets::compiler::naga;
use rustc_hash::FxBuildHasher;

use super::check::survives;
use super::{Harness, failure};
use crate::investigate::Known;

/// What the built-in naga refuses in the plainest shader.
const LACKING: [Feature; 3] =
    [Feature::Subgroups, Feature::SwizzleAssignment, Feature::StandardUniformLayout];

/// How often a program is changed anew, while the result has no room.
const ATTEMPTS: usize = 8;

/// The program in `bytes` with one change, if that has at most `room` bytes.
pub fn mutated(bytes: &[u8], room: usize, choices: &mut Choices) -> Option<Vec<u8>> {
    let (text, lacks) = (String::from_utf8_lossy(bytes), LACKING.into());
    (0..ATTEMPTS).map(|_| changed(&text, &lacks, choices).into_bytes()).find(|it| it.len() <= room)
}

/// The shader of a valid program, or of one with a certain error; or why `bytes` are neither.
pub fn shader(bytes: &[u8]) -> Result<Shader, String> {
    let text = String::from_utf8_lossy(bytes);
    let read =
        || wgsl::first_shader(&text).or_else(|it| wgsl::invalid_shader(&text).ok_or(it.message));
    wgsl::on_large_stack(read).unwrap_or(Err("isoshade's reader of WGSL has failed".to_owned()))
}

/// The program chooses naga's options too.
pub fn choices_of_options(bytes: &[u8]) -> Choices<'static> {
    Choices::seeded("options", &[FxBuildHasher.hash_one(bytes)])
}

/// Whether `bytes` are a valid program that naga has taken; or what the user is told of its panic.
#[inline] // So that the generic parts of naga are instrumented: see `naga::read`.
pub fn through_naga(bytes: &[u8], known: &Known) -> Result<bool, String> {
    let (source, harness) = (String::from_utf8_lossy(bytes), Harness::NagaWgsl);
    let compile = || {
        let Some(Ok(read)) = survives(harness, known, || naga::read_wgsl(&source))? else {
            return Ok(false);
        };
        let Ok(Ok(shader)) = wgsl::on_large_stack(|| wgsl::first_shader(&source)) else {
            return Ok(false);
        };
        let checks = naga::Checks::draw(&mut choices_of_options(bytes), |_| true);
        for language in std::iter::once(Language::Spv).chain(Language::TEXTS) {
            let write = || naga::write(&read, &shader, shader.source.as_ref(), language, &checks);
            survives(harness, known, write)?;
        }
        Ok(true)
    };
    compile().map_err(|super::check::Failure { signature, detail }| {
        format!("{signature}\n{detail}\n\n{source}\n{}", failure::advice(harness, &signature))
    })
}
