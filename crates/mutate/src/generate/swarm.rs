//! Swarm selection: each variant has its own subset of the kinds, with its own weights.
//!
//! Kinds that would crowd each other out in an even mix then get variants in which they pile up.

use super::Settings;
use crate::transform::{Feature, Kind};
use isoshade_choices::{Choices, Weight};

/// The kinds of one variant.
pub struct Swarm {
    /// Each kind, as often as its weight.
    tickets: Vec<Kind>,
    /// By kind, how often it has failed since it last applied.
    failures: Vec<usize>,
}

impl Swarm {
    /// Some of the kinds `among`.
    pub fn draw(
        among: &[Kind],
        settings: &Settings,
        avoid: &[Feature],
        choices: &mut Choices,
    ) -> Self {
        let only = settings.only.as_deref();
        let mut kinds = only.unwrap_or(among).to_vec();
        kinds.retain(|kind| only.is_none() || among.contains(kind));
        kinds.retain(|kind| kind.needs().is_none_or(|it| !avoid.contains(&it)));
        kinds.retain(|kind| settings.weights.get(kind) != Some(&Weight::NEVER));
        if only.is_none() {
            choices.shuffle(&mut kinds);
            let most = kinds.len() >> choices.below(3);
            kinds.truncate(choices.between((most / 4).max(1), most));
            kinds.retain(|kind| settings.weights.get(kind).is_none_or(|it| it.admits(choices)));
        }
        let mut tickets = Vec::new();
        for kind in kinds {
            let times = kind.share() * settings.weights.get(&kind).map_or(1, |it| it.multiple());
            tickets.extend(std::iter::repeat_n(kind, times * choices.one_of([1, 1, 2, 4])));
        }
        Self { tickets, failures: vec![0; Kind::all().count()] }
    }

    /// Draws a kind for `apply`, which says whether it applied. One that keeps failing is drawn
    /// less, but never given up: other kinds may yet make sites for it.
    pub fn attempt(
        &mut self,
        choices: &mut Choices,
        apply: impl FnOnce(Kind, &mut Choices) -> bool,
    ) {
        let Some(&first) = choices.pick(&self.tickets) else { return };
        let mut kind = first;
        while self.failures[kind as usize] > 4 && choices.chance(3, 4) {
            kind = *choices.pick(&self.tickets).unwrap_or(&first);
        }
        let failures = &mut self.failures[kind as usize];
        *failures = if apply(kind, choices) { 0 } else { *failures + 1 };
    }
}
