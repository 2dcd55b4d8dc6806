//! Passes, run to a fixed point.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::race::{Attempt, race};
use crate::{Budget, Reduced};

/// Something to reduce, and the ways to cut it.
pub trait Problem: Sync {
    /// What a cut makes. Two with the same hash are taken to be the same.
    type Draft: Hash;
    /// A draft that is fit to be tested.
    type Candidate: Send + Sync;
    /// Why the search cannot go on.
    type Error: Send;

    /// The cuts that the pass with this number can make in `best`; `None` past the last pass.
    /// The boldest passes should come first.
    fn cuts<'c>(&'c self, pass: usize, best: &'c Self::Candidate) -> Option<Cuts<'c, Self::Draft>>;

    /// The candidate that `draft` is, if it is fit to be tested. This costs nothing of the budget.
    ///
    /// It must refuse what is not smaller than `best`, by any measure that cannot fall for ever.
    ///
    /// # Errors
    ///
    /// An error ends the search.
    fn vet(
        &self,
        draft: Self::Draft,
        best: &Self::Candidate,
    ) -> Result<Option<Self::Candidate>, Self::Error>;
}

type Make<'c, D> = Box<dyn Fn(&[usize]) -> Option<D> + Sync + 'c>;

/// The sites at which a pass can cut, and how it does.
///
/// A site should keep its hash while others are cut: one that has been tried in vain is put off
/// until nothing else helps.
pub struct Cuts<'c, D> {
    keys: Vec<u64>,
    can_combine: bool,
    make: Make<'c, D>,
}

impl<'c, D> Cuts<'c, D> {
    /// Cuts that can be made together. All are tried at once, then halves, and so on to each alone.
    pub fn together<S: Hash + Sync + 'c>(
        sites: Vec<S>,
        cut: impl Fn(&[&S]) -> Option<D> + Sync + 'c,
    ) -> Self {
        let keys = sites.iter().map(key).collect();
        let make =
            move |chosen: &[usize]| cut(&Vec::from_iter(chosen.iter().map(|&at| &sites[at])));
        Self { keys, can_combine: true, make: Box::new(make) }
    }

    /// Cuts that are tried one at a time, in order.
    pub fn singly<S: Hash + Sync + 'c>(
        sites: Vec<S>,
        cut: impl Fn(&S) -> Option<D> + Sync + 'c,
    ) -> Self {
        Self { can_combine: false, ..Self::together(sites, move |sites| cut(sites[0])) }
    }

    /// The same cuts, of something that is a part of a larger draft.
    pub fn map<W>(self, whole: impl Fn(D) -> Option<W> + Sync + 'c) -> Cuts<'c, W>
    where
        D: 'c,
    {
        let Self { keys, can_combine, make } = self;
        Cuts { keys, can_combine, make: Box::new(move |chosen| whole(make(chosen)?)) }
    }
}

fn key(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Into how many pieces a pass divides its sites in the first round. Each round doubles it, so that
/// every pass has made its large cuts before any spends runs on small ones.
const FIRST_PIECES: usize = 4;

/// Cuts `start`, which is taken to fail, until no single cut of any pass leaves it failing.
///
/// Each of `trials` says whether a candidate fails, and runs on a thread of its own. The result
/// does not depend on how many there are. `on_best` gets each candidate that becomes the best, so
/// that a search that is killed can be begun again from there.
///
/// ```
/// use isoshade_reducer::{Budget, Cuts, Problem, reduce};
///
/// struct Letters;
///
/// impl Problem for Letters {
///     type Draft = String;
///     type Candidate = String;
///     type Error = ();
///
///     fn cuts<'c>(&self, pass: usize, best: &'c String) -> Option<Cuts<'c, String>> {
///         let without = |gone: &[&char]| Some(best.replace(|it| gone.contains(&&it), ""));
///         (pass == 0).then(|| Cuts::together(best.chars().collect(), without))
///     }
///
///     fn vet(&self, draft: String, best: &String) -> Result<Option<String>, ()> {
///         Ok((draft.len() < best.len()).then_some(draft))
///     }
/// }
///
/// let trials = &mut [|text: &String| Ok(text.contains('b') && text.contains('g')); 2];
/// let reduced = reduce(&Letters, "debugs".into(), Budget::of(100), trials, |_| Ok(()));
/// assert_eq!(reduced.unwrap().best, "bg");
/// ```
///
/// # Errors
///
/// The first error of the problem, of a trial or of `on_best` ends the search.
pub fn reduce<P: Problem>(
    problem: &P,
    start: P::Candidate,
    budget: Budget,
    trials: &mut [impl FnMut(&P::Candidate) -> Result<bool, P::Error> + Send],
    mut on_best: impl FnMut(&P::Candidate) -> Result<(), P::Error>,
) -> Result<Reduced<P::Candidate>, P::Error> {
    let (tried, put_off) = Default::default();
    let is_spent = trials.is_empty();
    let mut search = Search { problem, budget, trials, tried, put_off, runs: 0, is_spent };
    let (mut best, mut pieces) = (start, FIRST_PIECES);
    // Whether all that is put off was tried on the present best.
    let mut is_current = true;
    while !search.is_spent {
        let (mut has_cut, mut is_thorough) = (false, true);
        let mut cursor = Cursor::start(0);
        while !search.is_spent {
            let Some(cuts) = problem.cuts(cursor.pass, &best) else { break };
            let found = search.advance(&cuts, &best, &mut cursor, pieces, &mut is_thorough)?;
            drop(cuts);
            if let Some(better) = found {
                on_best(&better)?;
                (best, has_cut, is_current) = (better, true, false);
            } else {
                cursor = Cursor::start(cursor.pass + 1);
            }
        }
        if !has_cut && is_thorough {
            if is_current {
                break;
            }
            search.put_off.clear();
            is_current = true;
        }
        pieces = pieces.saturating_mul(2);
    }
    Ok(Reduced { best, runs: search.runs, is_finished: !search.is_spent })
}

/// How far a round has come.
struct Cursor {
    pass: usize,
    /// How many sites are cut at once.
    chunk: usize,
    /// How many sites have been tried at this size of chunk.
    at: usize,
}

impl Cursor {
    fn start(pass: usize) -> Self {
        Self { pass, chunk: usize::MAX, at: 0 }
    }
}

struct Search<'s, P, W> {
    problem: &'s P,
    budget: Budget<'s>,
    trials: &'s mut [W],
    /// The hashes of the drafts that have been tried.
    tried: HashSet<u64>,
    /// The sites that were tried alone in vain, each with its pass.
    put_off: HashSet<(usize, u64)>,
    runs: usize,
    is_spent: bool,
}

impl<P: Problem, W: FnMut(&P::Candidate) -> Result<bool, P::Error> + Send> Search<'_, P, W> {
    /// The next candidate of a pass that fails. `is_thorough` is cleared if the limit of `pieces`
    /// keeps a site from being tried alone.
    fn advance(
        &mut self,
        cuts: &Cuts<P::Draft>,
        best: &P::Candidate,
        cursor: &mut Cursor,
        pieces: usize,
        is_thorough: &mut bool,
    ) -> Result<Option<P::Candidate>, P::Error> {
        let pass = cursor.pass;
        let is_open = |&site: &usize| !self.put_off.contains(&(pass, cuts.keys[site]));
        let sites: Vec<usize> = (0..cuts.keys.len()).filter(is_open).collect();
        let widest = if cuts.can_combine { sites.len().max(1) } else { 1 };
        cursor.chunk = cursor.chunk.min(widest);
        loop {
            // Those that were tried alone are put off, and so are no longer in the list.
            let skipped = if cursor.chunk == 1 { 0 } else { cursor.at.min(sites.len()) };
            let mut chunks: Vec<_> = sites[skipped..].chunks(cursor.chunk).collect();
            if cursor.chunk == 1 && cursor.at + chunks.len() > pieces {
                chunks.truncate(pieces.saturating_sub(cursor.at));
                *is_thorough = false;
            }
            let (in_vain, found) = self.first_failing(cuts, &chunks, best)?;
            cursor.at += in_vain * cursor.chunk;
            if cursor.chunk == 1 {
                self.put_off.extend(chunks[..in_vain].iter().map(|it| (pass, cuts.keys[it[0]])));
            }
            if found.is_some() || cursor.chunk == 1 || self.is_spent {
                return Ok(found);
            }
            (cursor.chunk, cursor.at) = (cursor.chunk.div_ceil(2), 0);
            if sites.len().div_ceil(cursor.chunk) > pieces {
                *is_thorough = false;
                return Ok(None);
            }
        }
    }

    /// How many of `chunks` are cut in vain, and the failing candidate of the one after them.
    fn first_failing(
        &mut self,
        cuts: &Cuts<P::Draft>,
        chunks: &[&[usize]],
        best: &P::Candidate,
    ) -> Result<(usize, Option<P::Candidate>), P::Error> {
        let (problem, budget, spent) = (self.problem, self.budget, self.runs);
        let (mut keys, mut issued) = (Vec::new(), HashSet::new());
        let drafts = chunks.iter().map(|chunk| {
            let draft = (cuts.make)(chunk).map(|draft| (key(&draft), draft));
            let draft = draft.filter(|(key, _)| !self.tried.contains(key) && issued.insert(*key));
            keys.push(draft.as_ref().map(|&(key, _)| key));
            draft.map(|(_, draft)| draft)
        });
        let may_go_on = |runs| budget.has_room(spent + runs) && !(budget.is_stopped)();
        let attempts = race(drafts, self.trials, may_go_on, |draft, fails| {
            let Some(candidate) = draft.map_or(Ok(None), |draft| problem.vet(draft, best))? else {
                return Ok(Attempt { failing: None, runs: 0 });
            };
            let (is_failing, runs) = budget.vote(|| fails(&candidate))?;
            Ok(Attempt { failing: is_failing.then_some(candidate), runs })
        });
        let mut in_vain = 0;
        for attempt in Vec::from_iter(attempts) {
            if !budget.has_room(self.runs) {
                break;
            }
            let Attempt { failing, runs } = attempt?;
            self.runs += runs;
            self.tried.extend(keys[in_vain]);
            if failing.is_some() {
                return Ok((in_vain, failing));
            }
            in_vain += 1;
        }
        self.is_spent = in_vain < chunks.len();
        Ok((in_vain, None))
    }
}
