//! Seeded slices of what a campaign does by the hundred thousand.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::soak::{Subject, Tally};
use super::*;
use crate::transform::testing::{FRAGMENT, Fixture};
use isoshade_testing::{rounds, seeded};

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
    assert_eq!(tally.kinds, Kind::OF_MODULES.iter().copied().collect());
    assert_eq!(tally.judged, tally.variants);
    assert_eq!(tally.constrained[1], tally.constrained[0], "an output has become unconstrained");
}

#[test]
fn analyses_agree_with_a_fresh_computation_after_every_edit() {
    let reference = fixture();
    for seed in 0..rounds(3, 12) {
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
    #![proptest_config(seeded(rounds(16, 60)))]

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

/// Gives one operand or result type in each of a few instructions another id, or drops operands.
fn damage(module: &mut Module, choices: &mut Choices) {
    for _ in 0..choices.between(1, 4) {
        let (at, id) =
            (choices.below(module.instructions.len()), choices.below(module.bound as usize));
        let inst = &mut module.instructions[at];
        let (own, count) = (inst.id, inst.ids_mut().count());
        let chosen = inst.ids_mut().nth(choices.below(count + 1));
        match chosen {
            Some(old) if Some(*old) != own => old.0 = id as u32,
            _ => _ = inst.operands.pop(),
        }
    }
}

#[test]
fn no_damaged_module_makes_a_kind_panic() {
    let (sound, mut transformed) = (Fixture::new(FRAGMENT).module, 0);
    let count = rounds(300, 1500);
    for seed in 0..count {
        let mut module = sound.clone();
        damage(&mut module, &mut Choices::seeded("damage", &[seed]));
        if let Ok(reference) = Reference::new(&module) {
            transformed += u64::from(!make(&reference, 100, seed).transformations.is_empty());
        }
    }
    assert!(transformed > count / 3, "only {transformed} were transformed");
}

#[test]
fn no_edited_recipe_makes_a_kind_panic() {
    let numbers = regex::Regex::new(r"\d+").unwrap();
    let (subjects, mut applied) = (Subject::fixtures(), 0);
    let count = rounds(40, 150);
    for seed in 0..count {
        let mut choices = Choices::seeded("edit", &[seed]);
        let subject = choices.pick(&subjects).unwrap();
        let edit = |transformation: &Transformation| {
            let json = serde_json::to_string(transformation).unwrap();
            let json =
                numbers.replace_all(&json, |found: &regex::Captures| match choices.below(24) {
                    0 => choices.one_of([255, 65_535, u64::from(u32::MAX), u64::MAX]).to_string(),
                    1 => choices.below(6).to_string(),
                    2 => choices.below(160).to_string(),
                    _ => found[0].to_owned(),
                });
            serde_json::from_str(&json).ok()
        };
        let edited: Vec<Transformation> =
            subject.recipe(200, seed).iter().filter_map(edit).collect();
        applied += subject.reference.replay(&edited).applied.len();
    }
    assert!(applied as u64 > 20 * count, "only {applied} were applied");
}

#[test]
fn what_a_target_lacks_is_left_out() {
    let only = Some(vec![Kind::CarryArithmetic, Kind::Commute]);
    let settings = Settings {
        only,
        avoid: Avoid::without(&[isoshade_spirv::Feature::CarryArithmetic]),
        ..Settings::default()
    };
    let variant = variant(&fixture(), &settings, &mut Choices::seeded("avoid", &[]));
    let used: BTreeSet<_> = variant.transformations.iter().map(Transformation::kind).collect();
    assert_eq!(used, [Kind::Commute].into());
}
