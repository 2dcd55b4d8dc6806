//! Whether a failure is the doing of a quirk.

use isoshade_scene::Scene;
use isoshade_targets::quirks::{Candidate, Effect, Sign};
use isoshade_tools::pattern;

use super::{Assessment, Verdict};

/// Whether the quirk, if it is on, makes `failure` `unsupported`. `scenes` are all the forms that
/// the case has had.
pub fn excuses(candidate: &Candidate, failure: &Assessment, scenes: &[&Scene]) -> bool {
    let shows = |sign| match sign {
        Sign::Says(words) => pattern(words).is_match(&failure.log),
        Sign::Has(test) => scenes.iter().flat_map(|it| it.modules()).any(test),
        Sign::LoopsOver(limit) => failure.loop_iterations > limit,
    };
    is_involved(candidate, failure)
        && candidate.quirk.effects.iter().any(|effect| match *effect {
            Effect::ExcusesRefusal(sign) => failure.is_refusal && shows(sign),
            Effect::ExcusesOutput(sign) => failure.verdict == Verdict::Mismatch && shows(sign),
            _ => false,
        })
}

/// Whether the quirk, if it is on, lets the wrong output `failure` stand though the validator has
/// said `why` of a product.
pub fn is_harmless(candidate: &Candidate, failure: &Assessment, why: &str) -> bool {
    let is_it =
        |effect: &Effect| matches!(effect, Effect::HarmlessInvalidity(it) if why.contains(it));
    failure.verdict == Verdict::Mismatch
        && is_involved(candidate, failure)
        && candidate.quirk.effects.iter().any(is_it)
}

fn is_involved(Candidate { part, .. }: &Candidate, failure: &Assessment) -> bool {
    failure.blame.as_ref().is_some_and(|it| it.parts.contains(part) || it.seen_at == Some(*part))
}
