//! The bodies of cargo-fuzz targets.
//!
//! Each function makes the variant of a built-in reference that libFuzzer's bytes spell out, and tests it in this
//! process. Small changes to the bytes make small changes to the variant. Those of [`naga_wgsl`] are WGSL.
//!
//! A failure is a panic, whose message has the few transformations that it needs. One that the list
//! `known` of the nearest `isoshade.toml` names is passed over; the message says what to add there.
//!
//! Each function returns whether its input is worth keeping in libFuzzer's corpus. It is not if the
//! compiler refused the variant, or met a known bug.

mod check;
mod failure;
mod harness;
pub(crate) mod program;
#[cfg(test)]
mod tests;

pub(crate) use check::Candidate;
pub(crate) use harness::{Harness, Test};

use isoshade_choices::{Choices, strands};
use isoshade_scene::Language;
use isoshade_targets::compiler::naga;

/// Mutates the first `size` bytes of `data` by whole transformations, and gives the new size.
/// It suits every target of this module but [`naga_wgsl`].
///
/// ```
/// let mut data = [0; 400];
/// let size = isoshade::libfuzzer::mutate(&mut data, 0, 400, 7);
/// assert!(size > 0 && isoshade::libfuzzer::transformations(&data[..size]));
/// ```
///
/// Give it to libfuzzer-sys's `fuzz_mutator!`.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    in_place(data, size, max_size, seed, |old, room, choices| {
        Some(strands::mutate(old, room, choices))
    })
}

/// The same for WGSL, of which it changes one word, expression, statement or declaration. The result may have an
/// error. What is no program becomes a new one.
///
/// ```
/// let mut data = [0; 20_000];
/// let size = isoshade::libfuzzer::mutate_wgsl(&mut data, 0, 20_000, 7);
/// assert!(String::from_utf8_lossy(&data[..size]).contains("fn "));
/// ```
pub fn mutate_wgsl(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    in_place(data, size, max_size, seed, program::mutated)
}

fn in_place(
    data: &mut [u8],
    size: usize,
    max_size: usize,
    seed: u32,
    mutated: impl Fn(&[u8], usize, &mut Choices) -> Option<Vec<u8>>,
) -> usize {
    let choices = &mut Choices::seeded("mutation", &[seed.into()]);
    let (size, room) = (size.min(data.len()), max_size.min(data.len()));
    let Some(new) = mutated(&data[..size], room, choices) else { return size.min(room) };
    let size = new.len().min(room);
    data[..size].copy_from_slice(&new[..size]);
    size
}

/// Tests a compiler pass from SPIR-V to SPIR-V.
///
/// ```
/// assert!(isoshade::libfuzzer::pass(b"any bytes", |words| words.to_vec()));
/// ```
///
/// The pass may return no words, to refuse a module that it does not support.
///
/// # Panics
///
/// If `pass` panics, writes an invalid module, or changes what a shader outputs.
pub fn pass(bytes: &[u8], pass: impl Fn(&[u32]) -> Vec<u32>) -> bool {
    Harness::Pass.run(bytes, &|it| {
        it.compiles(|shader| {
            Some(pass(shader.binary.words())).filter(|words| !words.is_empty()).map(Into::into)
        })
    })
}

/// Tests naga's SPIR-V reader, its validator and all its writers.
///
/// # Panics
///
/// If naga does.
#[inline] // So that the generic parts of naga are instrumented: see `naga::read`.
pub fn naga_crashes(bytes: &[u8]) -> bool {
    Harness::NagaCrashes.run(bytes, &|it| {
        let shader = &it.shader();
        let Some(Ok(read)) = it.survives(|| naga::read(&shader.binary))? else { return Ok(false) };
        for language in std::iter::once(Language::Spv).chain(Language::TEXTS) {
            it.survives(|| naga::write(&read, shader, None, language, &Default::default()))?;
        }
        Ok(true)
    })
}

/// Tests naga from SPIR-V to SPIR-V.
///
/// # Panics
///
/// If naga panics, writes an invalid module, or changes what a shader outputs.
#[inline] // So that the generic parts of naga are instrumented: see `naga::read`.
pub fn naga_round_trip(bytes: &[u8]) -> bool {
    Harness::NagaRoundTrip
        .run(bytes, &|it| it.compiles(|shader| naga::round_trip(&shader.binary).ok()))
}

/// Tests naga's WGSL reader and its validator on `bytes`, and all its writers if those are a valid program.
///
/// # Panics
///
/// If naga does.
#[inline] // So that the generic parts of naga are instrumented: see `naga::read`.
pub fn naga_wgsl(bytes: &[u8]) -> bool {
    program::through_naga(bytes, harness::known()).unwrap_or_else(|message| panic!("{message}"))
}

/// Tests isoshade's own transformations.
///
/// # Panics
///
/// If they panic, make an invalid module, or change what a shader outputs.
pub fn transformations(bytes: &[u8]) -> bool {
    Harness::Transformations.run(bytes, &|it| it.is_faithful(it.test.is_sampled))
}
