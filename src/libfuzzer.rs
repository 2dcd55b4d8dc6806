//! The in-process route, in which a coverage-guided fuzzer supplies the choices.

use std::sync::LazyLock;

use crate::campaign::Prepared;
use crate::choice::Choices;
use crate::generate::{Avoid, Settings};
use crate::oracle::{Case, Change};
use crate::scene::{ShaderId, corpus};
use crate::target::step::naga;

/// The references that naga handles, so that a failure is owed to the transformations.
static REFERENCES: LazyLock<Vec<Prepared>> = LazyLock::new(|| {
    let all = corpus::corpus().expect("the corpus is tested");
    let is_handled = |it: &Prepared| {
        it.case.scene.subjects().iter().all(|&id| round_trip(&it.case, id) == Ok(true))
    };
    all.iter().filter_map(|loaded| Prepared::new(loaded).ok()).filter(is_handled).collect()
});

/// Makes the variant of a built-in reference that `bytes` spell out, and puts it through naga's
/// SPIR-V reader, validator and writer. This is the body of a cargo-fuzz target.
///
/// # Panics
///
/// If naga panics, or changes what the variant outputs. That naga refuses it is passed over.
pub fn fuzz_naga(bytes: &[u8]) {
    let mut choices = Choices::from_bytes(bytes);
    let Some(reference) = choices.pick(&REFERENCES) else { return };
    let settings = Settings { avoid: Avoid::naga(), ..Settings::default() };
    let Some((shader, variant)) = reference.variant(&settings, &mut choices) else { return };
    let case = reference.case.variant(shader, variant.module.encode());
    if let Err(how) = round_trip(&case.unwrap_or_else(|halt| panic!("{halt}")), shader) {
        let assembly = crate::spirv::text::disassemble(&variant.module);
        panic!("naga miscompiles this variant of {}: {how}\n{assembly}", reference.name);
    }
}

/// Whether naga took a shader; or how it broke it.
fn round_trip(case: &Case, shader: ShaderId) -> Result<bool, String> {
    let Ok(product) = naga::round_trip(&case.scene[shader].binary) else {
        return Ok(false);
    };
    let Ok(standard) = &case.standard else { return Ok(true) };
    match Change::of(&case.scene, standard, &case.scene.with_binary(shader, product)) {
        Change::Broken { how, .. } => Err(how),
        Change::Kept { .. } | Change::Unknown(_) => Ok(true),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn most_of_the_corpus_is_used_and_no_bytes_mean_no_transformation() {
        let count = crate::scene::corpus::corpus().unwrap().len();
        assert!(super::REFERENCES.len() * 2 > count);
        super::fuzz_naga(&[]);
    }
}
