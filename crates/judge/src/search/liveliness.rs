//! The last part of a search. The first inputs that pass a shader's guards tend to be the smallest: with a
//! count of 1, no index ever varies, and no mistake in one would show.

use super::moves::resized;
use super::{BUDGET, FUEL, SUBJECT, Search, cost};
use crate::{Case, Judgement, Options, judge};

/// A scene that shows this share of the planted changes is left as it is.
const SENSITIVE: f64 = 0.8;

/// What this part may cost, beyond what the others have left.
const SHARE: u64 = BUDGET / 2;

impl Search<'_> {
    /// `start`, or a case with other sizes that is as good, in which more values vary, and which shows more.
    pub(super) fn enlivened(&mut self, start: Case) -> Case {
        let moves = resized(&self.members);
        let share = |case: &Case| case.sensitivity()?.share();
        let Some(shown) =
            (!moves.is_empty()).then(|| share(&start)).flatten().filter(|&it| it < SENSITIVE)
        else {
            return start;
        };
        let Some(mut fewest) = self.constants(&start) else { return start };
        let (left, mut best) = (std::mem::replace(&mut self.left, SHARE), start.clone());
        for change in moves.iter().chain(&moves) {
            let scene = change.applied(&best.scene, &self.members);
            if scene == best.scene {
                continue;
            }
            let Some(tried) = self.attempt(scene) else { break };
            if self.worth(&tried.case) >= self.worth(&best)
                && let Some(count) = self.constants(&tried.case).filter(|&it| it < fewest)
            {
                (best, fewest) = (tried.case, count);
            }
        }
        self.left = left;
        if best.scene != start.scene && share(&best) >= Some(shown) {
            Case::new(best.scene)
        } else {
            start
        }
    }

    /// How many of the shader's values never vary in `case`, or are never computed.
    fn constants(&mut self, case: &Case) -> Option<usize> {
        let options =
            Options { scene_fuel: 4 * FUEL, profile: Some(SUBJECT), ..Options::default() };
        let Judgement { profile, fuel_used, .. } = judge(&case.scene, &options).ok()?;
        self.left = self.left.saturating_sub(cost(&case.scene, fuel_used.1));
        let (profile, blocks) = (profile?, self.module.functions().flat_map(|it| it.blocks()));
        let dead = blocks
            .filter(|it| profile.dead_blocks.contains(&it.label))
            .map(|it| it.instructions.len());
        Some(profile.constants.len() + dead.sum::<usize>())
    }
}
