//! Sending time where new bugs are.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use isoshade_choices::{Choices, Weight};
use isoshade_mutate::generate::Motif;
use isoshade_mutate::program;
use isoshade_mutate::transform::Kind;

/// A score below this is forgotten.
const FAINT: f32 = 0.05;

/// An ingredient whose every test repeats a known bucket is used this many times less.
const AVERSION: f32 = 8.0;

/// Something that a test is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ingredient {
    /// The source of references with this index.
    Source(usize),
    /// The synthesiser.
    Synthesis,
    /// Something that a synthesised reference may use.
    Motif(Motif),
    /// The synthesiser of programs.
    Programs,
    /// Something that a synthesised program may use.
    ProgramMotif(program::Motif),
    /// A kind of transformation.
    Kind(Kind),
    /// The target with this index.
    Target(usize),
}

/// What an ingredient has yielded lately.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Score {
    tests: f32,
    /// Findings that opened a bucket.
    new: f32,
    /// Other findings.
    repeats: f32,
}

impl Score {
    /// The repeats per test.
    fn waste(self) -> f32 {
        // The four stand for what is known of an ingredient before it is tried.
        self.repeats / (self.tests + 4.0)
    }

    /// Above one for new buckets, and below it for repeats, by as much as `aversion` says.
    fn worth(self, aversion: f32) -> f32 {
        (1.0 + self.new.min(3.0)) / (1.0 + aversion * self.waste())
    }

    /// How much more these tests waste than the others of `all`, beyond what chance explains.
    fn excess_in(self, all: Self) -> f32 {
        let others =
            Self { tests: all.tests - self.tests, repeats: all.repeats - self.repeats, ..all };
        let chance = (all.waste() / (self.tests.min(others.tests) + 4.0)).sqrt();
        (self.waste() - others.waste() - chance).max(0.0)
    }
}

/// What each ingredient has yielded lately.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(Ingredient, Score)>", into = "Vec<(Ingredient, Score)>")]
pub struct Yields(BTreeMap<Ingredient, Score>);

/// The ingredients that are used more or less than usual, in their order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Weights(Vec<(Ingredient, Weight)>);

impl Yields {
    /// Counts a test.
    pub fn note_test(&mut self, ingredients: impl IntoIterator<Item = Ingredient>) {
        ingredients.into_iter().for_each(|it| self.0.entry(it).or_default().tests += 1.0);
    }

    /// Counts a finding that these ingredients have led to.
    pub fn note_finding(
        &mut self,
        ingredients: impl IntoIterator<Item = Ingredient>,
        is_new: bool,
    ) {
        for ingredient in ingredients {
            let score = self.0.entry(ingredient).or_default();
            *if is_new { &mut score.new } else { &mut score.repeats } += 1.0;
        }
    }

    /// The weights of the next epoch. Each score then fades to `decay` of itself.
    pub fn end_epoch(&mut self, decay: f32) -> Weights {
        let [synthesis, programs] = [Ingredient::Synthesis, Ingredient::Programs]
            .map(|it| self.0.get(&it).copied().unwrap_or_default());
        let weight = |ingredient, score: Score| {
            Weight::of(match ingredient {
                // Each program has many, so one answers only for what sets its programs apart.
                Ingredient::Motif(_) => 1.0 / (1.0 + AVERSION * score.excess_in(synthesis)),
                Ingredient::ProgramMotif(_) => 1.0 / (1.0 + AVERSION * score.excess_in(programs)),
                // Its repeats are known to be its own doing, and it is one of many in a test.
                Ingredient::Kind(_) => score.worth(4.0 * AVERSION),
                _ => score.worth(AVERSION),
            })
        };
        let weights = self.0.iter().map(|(&it, &score)| (it, weight(it, score)));
        let weights = Weights(weights.filter(|(_, it)| *it != Weight::USUAL).collect());
        self.0.retain(|_, Score { tests, new, repeats }| {
            (*tests, *new, *repeats) = (*tests * decay, *new * decay, *repeats * decay);
            *new + *repeats > FAINT || *tests > 1.0
        });
        weights
    }
}

impl Weights {
    /// The weight of an ingredient.
    pub fn of(&self, ingredient: Ingredient) -> Weight {
        let at = self.0.binary_search_by_key(&ingredient, |(it, _)| *it);
        at.map_or(Weight::USUAL, |at| self.0[at].1)
    }

    /// Those of the ingredients that `pick` names.
    fn among<T: Ord>(&self, pick: fn(Ingredient) -> Option<T>) -> BTreeMap<T, Weight> {
        self.0.iter().filter_map(|&(it, weight)| Some((pick(it)?, weight))).collect()
    }

    /// Those of the kinds of transformation.
    pub fn kinds(&self) -> BTreeMap<Kind, Weight> {
        self.among(|it| if let Ingredient::Kind(kind) = it { Some(kind) } else { None })
    }

    /// Those of the motifs of modules.
    pub fn motifs(&self) -> BTreeMap<Motif, Weight> {
        self.among(|it| if let Ingredient::Motif(motif) = it { Some(motif) } else { None })
    }

    /// Those of the motifs of programs.
    pub fn program_motifs(&self) -> BTreeMap<program::Motif, Weight> {
        self.among(|it| if let Ingredient::ProgramMotif(motif) = it { Some(motif) } else { None })
    }

    /// Draws one of `count` sources, or none for the synthesiser, which has a `share` of the draws.
    pub fn draw_source(
        &self,
        count: usize,
        share: (usize, usize),
        choices: &mut Choices,
    ) -> Option<usize> {
        let sources = self.0.iter().filter(|(it, _)| *it <= Ingredient::Synthesis);
        let top = sources.map(|(_, weight)| *weight).fold(Weight::USUAL, Weight::max);
        loop {
            let source = (!choices.chance(share.0, share.1)).then(|| choices.below(count));
            if self.of(Ingredient::of(source)).admits_under(top, choices) {
                return source;
            }
        }
    }

    /// Leaves out each of `targets` as often as it is behind the best of them.
    pub fn thin(&self, targets: &mut Vec<usize>, choices: &mut Choices) {
        let weight = |&target: &usize| self.of(Ingredient::Target(target));
        let top = targets.iter().map(weight).max().unwrap_or(Weight::USUAL);
        targets.retain(|target| weight(target).admits_under(top, choices));
    }
}

impl Ingredient {
    /// What the pages call it, if it is a kind or a construct.
    pub fn name(self) -> Option<String> {
        let word = |motif: serde_json::Value| motif.as_str().unwrap_or_default().to_owned();
        match self {
            Self::Kind(kind) => Some(kind.name().to_owned()),
            Self::Motif(it) => Some(format!("{} in SPIR-V", word(serde_json::json!(it)))),
            Self::ProgramMotif(it) => Some(format!("{} in programs", word(serde_json::json!(it)))),
            _ => None,
        }
    }

    /// That of a reference from this source, or of a synthesised one.
    pub fn of(source: Option<usize>) -> Self {
        source.map_or(Self::Synthesis, Self::Source)
    }
}

impl From<Vec<(Ingredient, Score)>> for Yields {
    fn from(scores: Vec<(Ingredient, Score)>) -> Self {
        Self(scores.into_iter().collect())
    }
}

impl From<Yields> for Vec<(Ingredient, Score)> {
    fn from(yields: Yields) -> Self {
        yields.0.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_finds_new_buckets_is_drawn_more_and_what_repeats_less_until_it_is_forgotten() {
        let mut yields = Yields::default();
        let both = |index| [Ingredient::Source(index), Ingredient::Target(index)];
        for _ in 0..100 {
            (0..3).for_each(|index| yields.note_test(both(index)));
            yields.note_finding(both(2), false);
        }
        yields.note_finding(both(0), true);
        let (weights, mut choices) = (yields.end_epoch(0.75), Choices::seeded("weights", &[]));
        let (mut drawn, mut run) = ([0; 3], [0; 3]);
        for _ in 0..2500 {
            drawn[weights.draw_source(3, (0, 1), &mut choices).unwrap()] += 1;
            let mut targets = vec![0, 1, 2];
            weights.thin(&mut targets, &mut choices);
            targets.into_iter().for_each(|target| run[target] += 1);
        }
        let is_near = |counts: [i32; 3], expected: [i32; 3]| {
            counts.iter().zip(expected).all(|(count, expected)| (count - expected).abs() < 75)
        };
        assert!(
            is_near(drawn, [1600, 800, 100]) && is_near(run, [2500, 1250, 156]),
            "{drawn:?} {run:?}"
        );
        (0..40).for_each(|_| _ = yields.end_epoch(0.75));
        assert!(yields.0.is_empty() && yields.end_epoch(0.75).0.is_empty());
    }

    #[test]
    fn only_the_motif_that_brings_the_repeats_is_drawn_less() {
        let mut yields = Yields::default();
        for test in 0..120 {
            let motifs = [(test % 4 == 0, Motif::Kills), (test % 3 == 0, Motif::Loops)];
            let on = motifs.into_iter().filter(|it| it.0).map(|it| Ingredient::Motif(it.1));
            let used = Vec::from_iter(on.chain([Ingredient::Synthesis]));
            yields.note_test(used.clone());
            if test % 4 == 0 {
                yields.note_finding(used, false);
            }
        }
        assert_eq!(yields.end_epoch(0.75).motifs(), [(Motif::Kills, Weight::of(0.125))].into());
    }
}
