//! Seeded slices of what a campaign does by the hundred thousand.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;
use crate::spirv::text;
use crate::testing::{seeded, shared_files};
use crate::transform::testing::{FRAGMENT, Fixture, assert_valid};

fn fixture() -> Reference {
    Reference::new(&Fixture::new(FRAGMENT).module).unwrap()
}

fn make(reference: &Reference, transformations: usize, seed: u64) -> Variant {
    let settings = Settings { transformations, ..Settings::default() };
    variant(reference, &settings, &mut Choices::seeded("generate", &[seed]))
}

#[test]
fn variants_are_valid_and_use_every_kind() {
    let (reference, mut unused) = (fixture(), BTreeSet::from_iter(Kind::ALL));
    for seed in 0..60 {
        let variant = make(&reference, 300, seed);
        assert_valid(&variant.module);
        unused.retain(|&&kind| variant.transformations.iter().all(|it| it.kind() != kind));
    }
    assert_eq!(unused, BTreeSet::new());
}

#[test]
fn variants_of_other_peoples_shaders_are_valid() {
    let tint = shared_files("public/tint", "spvasm").into_iter().step_by(4);
    for (path, seed) in shared_files("samples", "spvasm").into_iter().chain(tint).zip(0..) {
        let module = text::assemble(&std::fs::read_to_string(path).unwrap(), None).unwrap();
        assert_valid(&make(&Reference::new(&module).unwrap(), 150, seed).module);
    }
}

#[test]
fn analyses_agree_with_a_fresh_computation_after_every_edit() {
    let reference = fixture();
    for seed in 0..12 {
        let mut draft = reference.draft();
        for transformation in make(&reference, 120, seed).transformations {
            assert!(draft.apply(&transformation));
            draft.check();
        }
    }
}

#[test]
fn the_bound_is_reached_and_never_passed() {
    for bound in [0, 1, 7, 500] {
        assert_eq!(make(&fixture(), bound, 1).transformations.len(), bound);
    }
}

#[test]
fn only_the_named_kinds_are_used() {
    let kinds = [Kind::DeadBlock, Kind::Commute];
    let settings = Settings { only: Some(kinds.to_vec()), ..Settings::default() };
    let variant = variant(&fixture(), &settings, &mut Choices::seeded("only", &[]));
    let used: BTreeSet<_> = variant.transformations.iter().map(Transformation::kind).collect();
    assert_eq!(used, kinds.into());
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_subsequence_replays_to_a_valid_module(seed: u64, kept in 1..8usize) {
        let reference = fixture();
        let mut transformations = make(&reference, 300, seed).transformations;
        let mut choices = Choices::seeded("subsequence", &[seed]);
        transformations.retain(|_| choices.chance(kept, 8));
        assert_valid(&reference.replay(&transformations).module);
    }

    #[test]
    fn generation_ends_with_the_bytes(bytes: Vec<u8>) {
        let settings = Settings { transformations: usize::MAX, ..Settings::default() };
        let variant = variant(&fixture(), &settings, &mut Choices::from_bytes(&bytes));
        prop_assert!(variant.transformations.len() <= bytes.len());
    }
}
