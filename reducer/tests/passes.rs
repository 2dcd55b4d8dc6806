//! The search, on lists of numbers.

use std::collections::BTreeSet;
use std::sync::Mutex;

use isoshade_reducer::{Budget, Cuts, Problem, Reduced, reduce};

type Numbers = Vec<u32>;

/// Removes numbers, and halves them. A list that begins with 13 is unfit.
struct Shrink;

impl Problem for Shrink {
    type Draft = Numbers;
    type Candidate = Numbers;
    type Error = &'static str;

    fn cuts<'c>(&self, pass: usize, best: &'c Numbers) -> Option<Cuts<'c, Numbers>> {
        let without =
            |gone: &[&u32]| Some(best.iter().filter(|it| !gone.contains(it)).copied().collect());
        let halved =
            |&old: &u32| Some(best.iter().map(|&it| if it == old { it / 2 } else { it }).collect());
        match pass {
            0 => Some(Cuts::together(best.clone(), without)),
            1 => Some(Cuts::singly(best.clone(), halved)),
            _ => None,
        }
    }

    fn vet(&self, draft: Numbers, best: &Numbers) -> Result<Option<Numbers>, &'static str> {
        let size = |numbers: &Numbers| (numbers.len(), numbers.iter().sum::<u32>());
        Ok((size(&draft) < size(best) && draft.first() != Some(&13)).then_some(draft))
    }
}

fn search(
    budget: Budget,
    jobs: usize,
    fails: impl Fn(&Numbers) -> bool + Sync,
) -> Reduced<Numbers> {
    let trials = &mut vec![|it: &Numbers| Ok(fails(it)); jobs];
    reduce(&Shrink, (1..=200).collect(), budget, trials, |_| Ok(())).unwrap()
}

/// It gives a search many ways to go.
fn erratic(numbers: &Numbers) -> bool {
    numbers.contains(&77) && numbers.iter().sum::<u32>() % 3 == 0
}

#[test]
fn no_single_cut_is_left_at_the_end() {
    let Reduced { best, is_finished, .. } = search(Budget::of(10_000), 1, erratic);
    assert!(is_finished && erratic(&best));
    for at in 0..best.len() {
        let (mut without, mut halved) = (best.clone(), best.clone());
        without.remove(at);
        halved[at] /= 2;
        let is_better = |it: Numbers| Shrink.vet(it, &best).unwrap().is_some_and(|it| erratic(&it));
        assert!(!is_better(without) && !is_better(halved), "{best:?}");
    }
}

#[test]
fn a_pass_runs_again_when_another_has_opened_its_way() {
    // 100 can go only when 160 has become 5.
    let fails = |it: &Numbers| match it.contains(&100) {
        true => {
            it.last().is_some_and(|&it| [160, 80, 40, 20, 10, 5, 200].contains(&it))
                && (it.contains(&160) || it.len() == 2)
        }
        false => it == &[5],
    };
    assert_eq!(search(Budget::of(10_000), 1, fails).best, [5]);
}

#[test]
fn no_candidate_is_run_twice_and_no_unfit_one_at_all() {
    let seen = Mutex::new(BTreeSet::new());
    let reduced = search(Budget::of(10_000), 1, |it| {
        assert!(it.first() != Some(&13) && seen.lock().unwrap().insert(it.clone()));
        it.contains(&13) && it.contains(&150)
    });
    assert_eq!(reduced.best, [0, 13, 150]);
    assert_eq!(reduced.runs, seen.into_inner().unwrap().len());
}

#[test]
fn jobs_change_nothing_whatever_the_budget() {
    for runs in [0, 1, 7, 20, 45, 10_000] {
        let alone = search(Budget::of(runs), 1, erratic);
        assert!(alone.runs <= runs && (alone.is_finished || alone.runs == runs));
        for jobs in [2, 5] {
            assert_eq!(search(Budget::of(runs), jobs, erratic), alone);
        }
    }
}

#[test]
fn votes_make_up_for_a_test_that_fails_one_time_in_three() {
    let clock = Mutex::new((0..3).cycle());
    let fails = |it: &Numbers| it.contains(&77) && clock.lock().unwrap().next() == Some(2);
    assert_eq!(search(Budget::of(10_000).with_votes(3), 1, fails).best, [77]);
}

#[test]
fn the_best_so_far_outlives_an_error() {
    let mut saved = Vec::new();
    let fails = |it: &Numbers| if it.len() == 25 { Err("disk full") } else { Ok(it.contains(&1)) };
    let result = reduce(&Shrink, (1..=200).collect(), Budget::of(100), &mut [fails], |best| {
        saved.push(best.len());
        Ok(())
    });
    assert_eq!((result, saved), (Err("disk full"), vec![100, 50]));
}
