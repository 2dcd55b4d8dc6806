//! Cutting a recipe.

use std::collections::BTreeMap;

use isoshade_reducer::{Cuts, Problem, minimise, reduce};

use super::{Budget, Reduced, donation};
use crate::choice::Choices;
use crate::spirv::{Module, Op};
use crate::transform::{self, Kind, Palette, Reference, Transformation};

type Recipe = Vec<Transformation>;

fn select(from: &[Transformation], kept: &[usize]) -> Recipe {
    kept.iter().map(|&at| from[at].clone()).collect()
}

/// Few of `transformations`, each as it was, that still `fail`.
pub fn subsequence<E>(
    transformations: &[Transformation],
    budget: Budget,
    mut fail: impl FnMut(&[Transformation]) -> Result<bool, E>,
) -> Result<Reduced<Recipe>, E> {
    let needs = transform::dependencies(transformations);
    let kept = minimise(&needs, budget, |kept| fail(&select(transformations, kept)))?;
    Ok(kept.map(|kept| select(transformations, &kept)))
}

/// A short recipe, made from `transformations`, whose variant still `fails`.
///
/// First whole transformations go, then the code that they donate is cut, and then those that are
/// left are drawn afresh in the hope of smaller ones. Every one of the result applies, so it can be
/// read as the list of what was done.
pub fn recipe<E: Send>(
    reference: &Reference,
    transformations: &[Transformation],
    budget: Budget,
    mut fails: impl FnMut(&Module) -> Result<bool, E> + Send,
) -> Result<Reduced<Recipe>, E> {
    let mut fails = |recipe: &[Transformation]| fails(&reference.replay(recipe).module);
    let mut whole = subsequence(transformations, budget, &mut fails)?;
    let original = Tally::of(&reference.replay(&[]).module);
    let added =
        |recipe: &[Transformation]| Tally::of(&reference.replay(recipe).module).less(&original);

    for at in 0..whole.best.len() {
        let with = |new: &Transformation| {
            let mut recipe = whole.best.clone();
            recipe[at] = new.clone();
            recipe
        };
        let shrunk =
            donation::shrink(&whole.best[at], budget.less(whole.runs), |it| fails(&with(it)))?;
        let shrunk = shrunk.map(|it| with(&it));
        // Code that is made safe again may have grown.
        if added(&shrunk.best).distance() < added(&whole.best).distance() {
            whole.best = shrunk.best;
        }
        whole.runs += shrunk.runs;
        whole.is_finished &= shrunk.is_finished;
    }

    let start = select(&whole.best, &reference.replay(&whole.best).applied);
    let start = Drawn { added: added(&start), recipe: start };
    let search = Redraw { reference, original: &original, error: std::marker::PhantomData };
    let trial = |drawn: &Drawn| fails(&drawn.recipe);
    let redrawn = reduce(&search, start, budget.less(whole.runs), &mut [trial], |_| Ok(()))?;
    Ok(Reduced {
        best: redrawn.best.recipe,
        runs: whole.runs + redrawn.runs,
        is_finished: whole.is_finished && redrawn.is_finished,
    })
}

/// How many instructions there are with each opcode, or how many more than elsewhere.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Tally(BTreeMap<Op, isize>);

impl Tally {
    fn of(module: &Module) -> Self {
        let mut counts = BTreeMap::new();
        module.instructions.iter().for_each(|inst| *counts.entry(inst.op).or_default() += 1);
        Self(counts)
    }

    fn less(mut self, other: &Self) -> Self {
        other.0.iter().for_each(|(&op, count)| *self.0.entry(op).or_default() -= count);
        self.0.retain(|_, count| *count != 0);
        self
    }

    /// How many instructions are added and removed.
    fn distance(&self) -> usize {
        self.0.values().map(|count| count.unsigned_abs()).sum()
    }

    /// Whether it adds no code with an opcode that `other` does not.
    fn is_like(&self, other: &Self) -> bool {
        let mut added =
            self.0.iter().filter(|(op, count)| **count > 0 && !op.is_type() && !op.is_constant());
        added.all(|(op, _)| other.0.contains_key(op))
    }
}

/// A recipe, with what it adds to the reference.
#[derive(Clone)]
struct Drawn {
    recipe: Recipe,
    added: Tally,
}

impl std::hash::Hash for Drawn {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        serde_json::to_string(&self.recipe).ok().hash(state);
    }
}

/// A transformation often survives only since a later one happens to stand in its code, or is
/// larger than another of its kind that would fail alike.
struct Redraw<'r, E> {
    reference: &'r Reference,
    original: &'r Tally,
    error: std::marker::PhantomData<fn() -> E>,
}

/// A variant this near to its reference is not worth further runs.
const NEAR_ENOUGH: usize = 3;
/// How many recipes are drawn, and how many of the smallest are run.
const DRAWS: u64 = 96;
const RUNS: usize = 12;
/// How many of those may add the same opcodes. They differ in where, which matters to an output.
const ALIKE: usize = 3;
/// How many times a transformation is drawn before it is left out.
const PATIENCE: usize = 8;

impl<E> Redraw<'_, E> {
    /// Some of `recipe`, in which some are drawn afresh. The last one is most often at fault, and
    /// is left out least.
    fn draw(&self, recipe: &[Transformation], choices: &mut Choices) -> Drawn {
        let (mut draft, mut drawn) = (self.reference.draft(), Vec::new());
        let keep = choices.between(0, 3);
        for (at, old) in recipe.iter().enumerate() {
            if !choices.chance(if at + 1 == recipe.len() { 3 } else { keep }, 4) {
                continue;
            }
            if choices.chance(1, 3) && draft.apply(old) {
                drawn.push(old.clone());
                continue;
            }
            let palette = Palette { avoid: &[], focus: 4, donors: &old.donors() };
            let kinds = match old.kind() {
                Kind::DonateDead | Kind::DonateLive if choices.chance(1, 2) => {
                    &[Kind::DeadBlock, Kind::DonateDead][..]
                }
                kind => &[kind],
            };
            for &kind in kinds {
                drawn.extend((0..PATIENCE).find_map(|_| draft.try_kind(kind, palette, choices)));
            }
        }
        Drawn { recipe: drawn, added: Tally::of(&draft.to_module()).less(self.original) }
    }

    fn smaller_than(&self, best: &Drawn) -> Vec<Drawn> {
        let distance = best.added.distance();
        let seeds = (0..DRAWS).filter(|_| distance > NEAR_ENOUGH);
        let mut all: Vec<_> = seeds
            .map(|it| self.draw(&best.recipe, &mut Choices::seeded("redraw", &[it])))
            .collect();
        let donates = |it: &Drawn| {
            it.recipe.iter().any(|it| matches!(it.kind(), Kind::DonateDead | Kind::DonateLive))
        };
        all.retain(|it| {
            let is_like = if donates(best) { donates(it) } else { it.added.is_like(&best.added) };
            is_like && !it.recipe.is_empty() && it.added.distance() < distance
        });
        // One of each sort comes before the second of any.
        all.sort_by_key(|it| (it.added.distance(), it.recipe.len()));
        let kinds = |it: &Drawn| Vec::from_iter(it.recipe.iter().map(Transformation::kind));
        let mut counts = BTreeMap::new();
        let mut ranked: Vec<_> = all
            .into_iter()
            .map(|it| (*counts.entry(kinds(&it)).and_modify(|it| *it += 1).or_insert(0), it))
            .collect();
        ranked.retain(|&(rank, _)| rank < ALIKE);
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().take(RUNS).map(|(_, it)| it).collect()
    }
}

impl<E: Send> Problem for Redraw<'_, E> {
    type Draft = Drawn;
    type Candidate = Drawn;
    type Error = E;

    fn cuts<'c>(&'c self, pass: usize, best: &'c Drawn) -> Option<Cuts<'c, Drawn>> {
        (pass == 0).then(|| Cuts::singly(self.smaller_than(best), |it| Some(it.clone())))
    }

    fn vet(&self, draft: Drawn, _: &Drawn) -> Result<Option<Drawn>, E> {
        Ok(Some(draft))
    }
}
