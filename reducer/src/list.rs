//! Delta debugging over a list whose items depend on each other.

use std::collections::{BTreeSet, HashMap};

use crate::{Budget, Reduced};

/// Finds a short subsequence of a list that still fails, and returns the indices that it keeps.
///
/// `needs[i]` lists the earlier items without which item `i` has no effect; no candidate has an
/// item without them. The whole list is taken to fail.
///
/// The result is the whole list or a candidate that failed. If the budget lasted, no single item
/// can be taken from it. A failure that takes `k` of `n` items costs about `k · log₂ n` questions.
///
/// # Errors
///
/// The first error of `fails` ends the search.
pub fn minimise<E>(
    needs: &[Vec<usize>],
    budget: Budget,
    fails: impl FnMut(&[usize]) -> Result<bool, E>,
) -> Result<Reduced<Vec<usize>>, E> {
    let best = (0..needs.len()).collect();
    let mut search =
        Search { needs, budget, fails, answers: HashMap::new(), best, runs: 0, is_finished: true };
    search.find_required()?;
    while search.is_finished && search.drop_singly()? {}
    Ok(Reduced { best: search.best, runs: search.runs, is_finished: search.is_finished })
}

struct Search<'n, F> {
    needs: &'n [Vec<usize>],
    budget: Budget<'n>,
    fails: F,
    answers: HashMap<Vec<usize>, bool>,
    /// The shortest list that is known to fail.
    best: Vec<usize>,
    runs: usize,
    is_finished: bool,
}

impl<E, F: FnMut(&[usize]) -> Result<bool, E>> Search<'_, F> {
    fn ask(&mut self, candidate: Vec<usize>) -> Result<bool, E> {
        if candidate == self.best {
            return Ok(true);
        }
        if let Some(&answer) = self.answers.get(&candidate) {
            return Ok(answer);
        }
        self.is_finished &= self.budget.has_room(self.runs) && !(self.budget.is_stopped)();
        if !self.is_finished {
            return Ok(false);
        }
        let (answer, runs) = self.budget.vote(|| (self.fails)(&candidate))?;
        self.runs += runs;
        if answer && candidate.len() < self.best.len() {
            self.best.clone_from(&candidate);
        }
        self.answers.insert(candidate, answer);
        Ok(answer)
    }

    /// Bisects for the shortest prefix that fails. Its last item is required, with all that it
    /// needs; the search goes on before it until the required items fail by themselves.
    fn find_required(&mut self) -> Result<(), E> {
        let mut required = BTreeSet::new();
        // The required items fail together with all those before `end`.
        let mut end = self.needs.len();
        while end > 0 && self.is_finished && !self.ask(required.iter().copied().collect())? {
            let mut passes = 0;
            while end - passes > 1 {
                let middle = passes.midpoint(end);
                if self.ask((0..middle).chain(required.range(middle..).copied()).collect())? {
                    end = middle;
                } else {
                    passes = middle;
                }
            }
            end -= 1;
            let mut pending = vec![end];
            while let Some(item) = pending.pop() {
                if required.insert(item) {
                    pending.extend(self.needs[item].iter().filter(|&&need| need < item));
                }
            }
        }
        Ok(())
    }

    /// Tries the best list without each item and those that need it. True if it got shorter.
    fn drop_singly(&mut self) -> Result<bool, E> {
        let before = self.best.clone();
        for &item in before.iter().rev() {
            let mut gone = BTreeSet::from([item]);
            let mut candidate = self.best.clone();
            candidate.retain(|&other| {
                if self.needs[other].iter().any(|need| gone.contains(need)) {
                    gone.insert(other);
                }
                !gone.contains(&other)
            });
            self.ask(candidate)?;
        }
        Ok(self.best.len() < before.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The result, and every candidate that was asked about.
    fn search(
        needs: &[Vec<usize>],
        budget: usize,
        fails: impl Fn(&[usize]) -> bool,
    ) -> (Vec<usize>, Vec<Vec<usize>>) {
        let mut asked = Vec::new();
        let kept = minimise(needs, Budget::of(budget), |kept| {
            asked.push(kept.to_vec());
            Ok::<_, ()>(fails(kept))
        });
        (kept.unwrap().best, asked)
    }

    fn has_all(wanted: &[usize]) -> impl Fn(&[usize]) -> bool {
        move |kept| wanted.iter().all(|item| kept.contains(item))
    }

    #[test]
    fn every_subset_of_a_short_list_is_found_without_a_repeated_question() {
        for bits in 0..256 {
            let wanted: Vec<usize> = (0..8).filter(|item| bits >> item & 1 == 1).collect();
            let (kept, asked) = search(&vec![Vec::new(); 8], 1000, has_all(&wanted));
            assert_eq!(kept, wanted);
            assert_eq!(asked.iter().collect::<BTreeSet<_>>().len(), asked.len());
        }
    }

    #[test]
    fn three_of_four_hundred_take_few_questions() {
        let (kept, asked) = search(&vec![Vec::new(); 400], 1000, has_all(&[17, 230, 391]));
        assert_eq!(kept, [17, 230, 391]);
        assert!(asked.len() <= 32, "{}", asked.len());
    }

    #[test]
    fn no_candidate_lacks_what_its_items_need() {
        let needs: Vec<Vec<usize>> =
            (0..100).map(|item| Vec::from_iter((item > 9).then_some(item / 3))).collect();
        let (kept, asked) = search(&needs, 1000, has_all(&[50, 95]));
        assert_eq!(kept, [3, 5, 10, 16, 31, 50, 95]);
        assert!(asked.iter().all(|kept| kept.iter().all(|&item| has_all(&needs[item])(kept))));
    }

    #[test]
    fn an_erratic_failure_still_ends_where_no_item_can_go() {
        let fails = |kept: &[usize]| kept.contains(&40) && kept.iter().sum::<usize>() % 3 == 0;
        let (kept, _) = search(&vec![Vec::new(); 60], 10_000, fails);
        assert!(fails(&kept));
        assert!((0..kept.len()).all(|at| !fails(&[&kept[..at], &kept[at + 1..]].concat())));
    }

    #[test]
    fn a_spent_budget_leaves_the_best_so_far() {
        let (kept, asked) = search(&vec![Vec::new(); 64], 3, has_all(&[5]));
        assert_eq!((kept, asked.len()), ((0..16).collect(), 3));
    }

    #[test]
    fn an_error_ends_the_search() {
        assert_eq!(
            minimise(&[vec![], vec![]], Budget::of(9), |_| Err("disk full")),
            Err("disk full")
        );
    }
}
