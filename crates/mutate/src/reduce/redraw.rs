//! Drawing the transformations of a short recipe afresh.
//!
//! One often survives only because a later one happens to stand in its code, or is larger than
//! another of its kind that would fail alike.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::sync::OnceLock;

use isoshade_reducer::{Cuts, Problem, reduce};

use super::operations::only_carries;
use super::{Budget, Reduced};
use crate::transform::{Kind, Reference, Transformation};
use isoshade_choices::Choices;
use isoshade_spirv::{Module, Op};

/// A variant this near to its reference is not worth further runs.
const NEAR_ENOUGH: usize = 3;
/// One this far from it is hard to read, and gets [`MOST_RUNS`].
const FAR: usize = 18;
/// How many recipes are run for each instruction that is too many.
const RUNS_EACH: usize = 3;
const MOST_RUNS: usize = 120;
/// How many recipes are drawn for each that may be run.
const DRAWS: usize = 20;
/// How many of the likeliest recipes with the same kinds come before the first of the others.
const HEAD_START: usize = 3;
/// How many times a transformation is drawn before it is left out.
const PATIENCE: usize = 8;

/// How many instructions there are with each opcode, or how many more than elsewhere.
#[derive(Clone, Default)]
struct Tally(BTreeMap<Op, isize>);

impl Tally {
    fn of(module: &Module, less: &Self) -> Self {
        let mut counts: BTreeMap<_, _> = less.0.iter().map(|(&op, count)| (op, -count)).collect();
        module.instructions.iter().for_each(|inst| *counts.entry(inst.op).or_default() += 1);
        counts.retain(|_, count| *count != 0);
        Self(counts)
    }

    /// How many instructions are added and removed.
    fn distance(&self) -> usize {
        self.0.values().map(|count| count.unsigned_abs()).sum()
    }

    /// The opcodes that it adds, but for those of types and constants.
    fn code(&self) -> impl Iterator<Item = Op> {
        let added = self.0.iter().filter(|&(_, &count)| count > 0).map(|(&op, _)| op);
        added.filter(|op| !op.is_type() && !op.is_constant())
    }

    /// Whether it computes with no opcode that `other` does not add. A variant that does is more
    /// likely to fail for another reason.
    fn is_like(&self, other: &Self) -> bool {
        self.code().all(|op| op.is_control_flow() || only_carries(op) || other.0.contains_key(&op))
    }
}

/// A recipe, with what it adds to the reference.
#[derive(Clone)]
struct Drawn {
    recipe: Vec<Transformation>,
    added: Tally,
}

impl Hash for Drawn {
    fn hash<H: Hasher>(&self, state: &mut H) {
        serde_json::to_string(&self.recipe).ok().hash(state);
    }
}

/// Draws recipes for one reference.
pub struct Redraw<'r> {
    reference: &'r Reference,
    original: Tally,
}

impl<'r> Redraw<'r> {
    pub fn new(reference: &'r Reference) -> Self {
        Self { reference, original: Tally::of(&reference.replay(&[]).module, &Tally::default()) }
    }

    fn added(&self, recipe: &[Transformation]) -> Tally {
        Tally::of(&self.reference.replay(recipe).module, &self.original)
    }

    /// How many instructions `recipe` adds and removes.
    pub fn distance(&self, recipe: &[Transformation]) -> usize {
        self.added(recipe).distance()
    }

    /// The recipe nearest to the reference that was found to fail.
    pub fn reduce<E: Send>(
        &self,
        recipe: &[Transformation],
        budget: Budget,
        mut fails: impl FnMut(&[Transformation]) -> Result<bool, E> + Send,
    ) -> Result<Reduced<Vec<Transformation>>, E> {
        let start = (Drawn { recipe: recipe.to_vec(), added: self.added(recipe) }, OnceLock::new());
        let trial = |(drawn, _): &Candidate| fails(&drawn.recipe);
        let reduced = reduce(&Search(self, PhantomData), start, budget, &mut [trial], |_| Ok(()))?;
        Ok(reduced.map(|(drawn, _)| drawn.recipe))
    }

    /// Some of `recipe`, of which some are drawn afresh. The last is most often at fault, so it
    /// is seldom left out.
    fn draw(&self, recipe: &[Transformation], choices: &mut Choices) -> Option<Drawn> {
        let (mut draft, mut drawn) = (self.reference.draft(), Vec::new());
        let (kept, unchanged) = (choices.between(0, 4), choices.between(0, 3));
        let is_last_kept = choices.chance(7, 8);
        for (at, old) in recipe.iter().enumerate() {
            let is_last = at + 1 == recipe.len();
            if !(if is_last { is_last_kept } else { choices.chance(kept, 4) }) {
                continue;
            }
            if choices.chance(unchanged, 4) && draft.apply(old) {
                drawn.push(old.clone());
                continue;
            }
            let before = drawn.len();
            for kind in stand_ins(old.kind(), is_last, choices) {
                let mut attempts = (0..PATIENCE).map(|_| draft.try_like(old, kind, choices));
                drawn.extend(attempts.find_map(|it| it));
            }
            if is_last && drawn[before..].iter().all(|it| it.kind().family() != old.kind().family())
            {
                return None;
            }
        }
        Some(Drawn { recipe: drawn, added: Tally::of(&draft.to_module(), &self.original) })
    }

    /// Recipes that are smaller than `best` and differ from each other, the smallest first.
    fn rivals(&self, best: &Drawn) -> Vec<Drawn> {
        let distance = best.added.distance();
        let runs = if distance < FAR {
            distance.saturating_sub(NEAR_ENOUGH) * RUNS_EACH
        } else {
            MOST_RUNS
        };
        let seeds =
            (0..runs * DRAWS).map(|it| Choices::seeded("redraw", &[distance as u64, it as u64]));
        let mut all: Vec<_> = seeds.filter_map(|mut it| self.draw(&best.recipe, &mut it)).collect();
        all.retain(|it| {
            !it.recipe.is_empty() && it.added.distance() < distance && it.added.is_like(&best.added)
        });
        all.sort_by_key(|it| (it.added.distance(), it.recipe.len()));

        // Those come first that have the opcodes which the last transformation brings in. Among them,
        // the smallest with each list of kinds is taken before the second of any.
        let earlier = self.added(&best.recipe[..best.recipe.len().saturating_sub(1)]);
        let brought =
            Vec::from_iter(best.added.code().filter(|op| best.added.0.get(op) > earlier.0.get(op)));
        let mut counts = BTreeMap::new();
        let ranks = all.iter().map(|it| {
            let is_alike = brought.iter().all(|op| it.added.0.get(op) > Some(&0));
            let kinds = Vec::from_iter(it.recipe.iter().map(Transformation::kind));
            *counts.entry((is_alike, kinds)).and_modify(|it| *it += 1).or_insert(if is_alike {
                0
            } else {
                HEAD_START
            })
        });
        let mut ranked: Vec<(usize, usize)> = ranks.zip(0..).collect();
        // Of equal ranks, an even spread from small to large is taken.
        ranked.sort_by_key(|&(rank, at)| (rank, at.reverse_bits()));
        ranked.truncate(runs);
        ranked.sort_by_key(|&(_, at)| at);
        ranked.into_iter().map(|(_, at)| all[at].clone()).collect()
    }
}

/// The kinds that are drawn in the place of `kind`. All but the last of a recipe may be there only
/// to give it a place, which a smaller kind may do as well.
fn stand_ins(kind: Kind, is_last: bool, choices: &mut Choices) -> Vec<Kind> {
    match kind {
        Kind::DonateDead | Kind::DonateLive if !is_last && choices.chance(1, 2) => {
            vec![choices.one_of([Kind::ThroughCall, Kind::Outline])]
        }
        Kind::DonateDead | Kind::DonateLive if choices.chance(1, 2) => {
            vec![Kind::DeadBlock, Kind::DonateDead]
        }
        _ if !is_last && choices.chance(1, 4) => {
            vec![Kind::OF_MODULES[choices.below(Kind::OF_MODULES.len())]]
        }
        _ if !is_last && choices.chance(1, 3) => {
            let kin =
                Vec::from_iter(Kind::OF_MODULES.iter().filter(|it| it.family() == kind.family()));
            vec![*kin[choices.below(kin.len())]]
        }
        _ => vec![kind],
    }
}

/// A recipe, and its rivals once they are drawn.
type Candidate = (Drawn, OnceLock<Vec<Drawn>>);

struct Search<'s, E>(&'s Redraw<'s>, PhantomData<fn() -> E>);

impl<E: Send> Problem for Search<'_, E> {
    type Draft = Drawn;
    type Candidate = Candidate;
    type Error = E;

    fn cuts<'c>(&'c self, pass: usize, best: &'c Candidate) -> Option<Cuts<'c, Drawn>> {
        let rivals = (pass == 0).then(|| best.1.get_or_init(|| self.0.rivals(&best.0)))?;
        Some(Cuts::singly(rivals.iter().collect(), |&it| Some(it.clone())))
    }

    fn vet(&self, draft: Drawn, _: &Candidate) -> Result<Option<Candidate>, E> {
        Ok(Some((draft, OnceLock::new())))
    }
}
