//! A fuzzer's bytes as *strands*, each of which spells some transformations.
//!
//! A strand ends at a byte's value and not at a length, so a byte that is changed, put in or taken out
//! moves nothing beyond its own strand.

use super::Choices;

/// A byte from this one up ends a strand.
pub const FIRST_SEPARATOR: u8 = 0xf0;

/// The fewest and the most bytes in a strand that [`mutate`] makes up.
const NEW_LENGTHS: (usize, usize) = (3, 12);

/// The bytes of room for each strand of an input that is made anew.
const ROOM_EACH: usize = 9;

/// The most strands that are kept where the rest is made anew.
const MOST_KEPT: usize = 40;

type Strand = Vec<u8>;

/// The strands of `bytes`. None is empty.
pub fn of(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split(|&byte| byte >= FIRST_SEPARATOR).filter(|it| !it.is_empty()).collect()
}

/// `bytes` with other strands, for an input of about `room` bytes at most.
///
/// Each of four ways is as likely: all are new; all but the first few; some, here and there; or one changes.
/// With only the last, a fuzzer would see too little that is new, and cover less than random bytes do.
pub fn mutate(bytes: &[u8], room: usize, choices: &mut Choices) -> Vec<u8> {
    let mut all = Vec::from_iter(of(bytes).into_iter().map(<[u8]>::to_vec));
    let kept = match choices.below(4) {
        0 => 0,
        way if way == 1 || all.len() < 4 => 1 + choices.below(all.len().min(MOST_KEPT)),
        2 => {
            let one_in = choices.one_of([2, 4, 8]);
            for strand in &mut all[1..] {
                if choices.chance(1, one_in) {
                    *strand = fresh(choices);
                }
            }
            return all.join(&FIRST_SEPARATOR);
        }
        _ => {
            change_one(&mut all, choices);
            return all.join(&FIRST_SEPARATOR);
        }
    };
    all.truncate(kept);
    let most = room.div_ceil(ROOM_EACH);
    all.resize_with(choices.between(most.div_ceil(2), most).max(all.len()), || fresh(choices));
    all.join(&FIRST_SEPARATOR)
}

fn byte(choices: &mut Choices) -> u8 {
    choices.below(FIRST_SEPARATOR.into()) as u8
}

fn fresh(choices: &mut Choices) -> Strand {
    (0..choices.between(NEW_LENGTHS.0, NEW_LENGTHS.1)).map(|_| byte(choices)).collect()
}

/// Adds, removes, repeats, moves or changes one strand.
fn change_one(all: &mut Vec<Strand>, choices: &mut Choices) {
    let [at, other] = [(); 2].map(|()| choices.below(all.len()));
    match choices.below(16) {
        0..=2 => all.insert(at.max(1), fresh(choices)),
        3 => all.extend((0..choices.between(1, 8)).map(|_| fresh(choices))),
        4 => _ = all.remove(at),
        5 => all.insert(at.max(1), all[other].clone()),
        6 => all.swap(at, other),
        7..=9 => all[at] = fresh(choices),
        10 => all[at].push(byte(choices)),
        // The first strand picks the reference.
        11 => all[0] = fresh(choices),
        _ => {
            let place = choices.below(all[at].len());
            all[at][place] = byte(choices);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn some_mutations_spare_nearly_all_the_strands_and_some_none() {
        let bytes = Vec::from_iter((0..60u8).map(|it| [it, 1, 2])).join(&0xff);
        let kept = |seed| {
            let mutated = mutate(&bytes, 400, &mut Choices::seeded("mutation", &[seed]));
            assert!(of(&mutated).len() > 20, "{mutated:?}");
            of(&bytes).into_iter().filter(|it| of(&mutated).contains(it)).count()
        };
        let kept = Vec::from_iter((0..400).map(kept));
        for quarter in [0..=0, 59..=60] {
            let count = kept.iter().filter(|&it| quarter.contains(it)).count();
            assert!((70..130).contains(&count), "{quarter:?}: {count}");
        }
    }
}
