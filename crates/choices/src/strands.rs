//! A fuzzer's bytes as *strands*, each of which spells one part of a shader.
//!
//! A strand ends at a byte's value and not at a length, so a byte that is changed, put in or taken out
//! moves nothing beyond its own strand.

use super::Choices;

/// A byte from this one up ends a strand.
pub const FIRST_SEPARATOR: u8 = 0xf0;

/// The most bytes in a strand that [`mutate`] makes up.
const NEW_LENGTH: usize = 12;

/// The strands of `bytes`. None is empty.
pub fn of(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split(|&byte| byte >= FIRST_SEPARATOR).filter(|it| !it.is_empty()).collect()
}

/// `bytes`, with one strand added, removed, repeated, moved or changed.
pub fn mutate(bytes: &[u8], choices: &mut Choices) -> Vec<u8> {
    let mut all = Vec::from_iter(of(bytes).into_iter().map(<[u8]>::to_vec));
    let byte = |choices: &mut Choices| choices.below(FIRST_SEPARATOR.into()) as u8;
    let fresh = |choices: &mut Choices| {
        Vec::from_iter((0..choices.between(3, NEW_LENGTH)).map(|_| byte(choices)))
    };
    let [at, other] = [(); 2].map(|()| choices.below(all.len()));
    match choices.below(16) {
        // A short input has little to change.
        _ if all.len() < 4 => all.extend((0..choices.between(4, 40)).map(|_| fresh(choices))),
        0..=2 => all.insert(at.max(1), fresh(choices)),
        3 => all.extend((0..choices.between(1, 8)).map(|_| fresh(choices))),
        4 => _ = all.remove(at),
        5 => all.insert(at.max(1), all[other].clone()),
        6 => all.swap(at, other),
        7..=9 => all[at] = fresh(choices),
        10 => all[at].push(byte(choices)),
        // The first strand decides what the whole shader may use.
        11 => all[0] = fresh(choices),
        _ => {
            let place = choices.below(all[at].len());
            all[at][place] = byte(choices);
        }
    }
    all.join(&FIRST_SEPARATOR)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mutation_spares_all_but_two_of_the_strands() {
        let bytes = Vec::from_iter((0..20u8).map(|it| [it, 1, 2])).join(&0xff);
        for seed in 0..200 {
            let mutated = mutate(&bytes, &mut Choices::seeded("mutation", &[seed]));
            let kept = of(&bytes).into_iter().filter(|it| of(&mutated).contains(it));
            assert!(kept.count() >= 19, "{mutated:?}");
        }
    }

    #[test]
    fn a_strand_decides_its_own_choices_and_no_others() {
        let drawn = |bytes: &[u8]| {
            let mut choices = Choices::in_strands(bytes);
            [(); 3].map(|()| {
                let part = [(); 6].map(|()| choices.below(100));
                choices.next_strand();
                part
            })
        };
        let [first, second, third] = drawn(&[1, 2, 3, 0xf0, 4, 5]);
        assert_eq!((&first[..3], &second[..2], third), (&[1, 2, 3][..], &[4, 5][..], [0; 6]));
        let [changed, kept, _] = drawn(&[1, 2, 9, 9, 0xff, 0xf0, 4, 5]);
        assert_eq!((&changed[..4], &changed[4..], kept), (&[1, 2, 9, 9][..], &first[4..], second));
    }
}
