//! Seeded slices of what a campaign does by the hundred thousand.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::soak::{Subject, Tally};
use super::*;
use crate::testing::seeded;
use crate::transform::testing::{FRAGMENT, Fixture};

fn fixture() -> Reference {
    Reference::new(&Fixture::new(FRAGMENT).module).unwrap()
}

fn make(reference: &Reference, transformations: usize, seed: u64) -> Variant {
    let settings = Settings { transformations, ..Settings::default() };
    variant(reference, &settings, &mut Choices::seeded("generate", &[seed]))
}

fn assert_sound(subjects: &[Subject], seeds: u64, tally: &mut Tally) {
    for subject in subjects {
        (0..seeds).for_each(|seed| subject.test(&subject.recipe(200, seed), tally));
    }
    assert!(tally.faults.is_empty(), "{}", tally.faults.join("\n\n"));
}

#[test]
fn variants_of_our_shaders_are_valid_and_equivalent_and_use_every_kind() {
    let mut tally = Tally::default();
    assert_sound(&Subject::fixtures(), 50, &mut tally);
    assert_sound(&Subject::corpus(), 1, &mut tally);
    assert_eq!(tally.kinds, Kind::ALL.iter().copied().collect());
    assert!(tally.kept() >= 0.99, "{tally:?}");
}

#[test]
fn variants_of_other_peoples_shaders_are_valid_and_equivalent() {
    assert_sound(&Subject::shared(4), 1, &mut Tally::default());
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
    fn any_subsequence_replays_to_a_valid_and_equivalent_module(seed: u64, kept in 1..8usize) {
        static FIXTURES: LazyLock<Vec<Subject>> = LazyLock::new(Subject::fixtures);
        let mut choices = Choices::seeded("subsequence", &[seed]);
        let subject = choices.pick(&FIXTURES).unwrap();
        let (mut transformations, mut tally) = (subject.recipe(300, seed), Tally::default());
        transformations.retain(|_| choices.chance(kept, 8));
        subject.test(&transformations, &mut tally);
        prop_assert!(tally.faults.is_empty(), "{}", tally.faults[0]);
        prop_assert_eq!(tally.judged, 1);
    }

    #[test]
    fn generation_ends_with_the_bytes(bytes: Vec<u8>) {
        let settings = Settings { transformations: usize::MAX, ..Settings::default() };
        let variant = variant(&fixture(), &settings, &mut Choices::from_bytes(&bytes));
        prop_assert!(variant.transformations.len() <= bytes.len());
    }
}
